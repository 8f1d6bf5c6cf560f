// Feature preparation, on the device. docs/columns.md says what becomes of each kind of column.
#pragma once

#include "host/features/recipe.hpp"
#include "smoothcut/cluster.hpp"

namespace smoothcut {

/// Of features after the full preparation.
struct FeatureStatistics {
  bool are_words = false;
  bool are_neighbours = false;  ///< They only stand in for a graph that has none.
  std::vector<double> sums;     ///< For each column, as are the next two.
  std::vector<double> variances;
  std::vector<double> uses;  ///< Only for words, as is the next.
  std::vector<double> row_sums;
};

/// After the full preparation, each block has about the same total variance, and a text's rows have about that
/// squared length. Dense features are centred, except texts. Of sparse ones, only nearly full columns are.
struct PreparedFeatures {
  Features matrix;
  Recipe recipe;            ///< It lists the blocks.
  Buffer<float> described;  ///< 1 for a node that has features, and 0 for one that has none, whose row is all zeros.
  FeatureStatistics statistics;
};

/// `none` keeps the values, and `binary` only whether they are zero. `scale` multiplies all by one factor. `full`
/// treats each block by its kind. Neither the recipe nor its result depends on whether the input was stored sparse or
/// dense.
Recipe fit_preparation(Backend& backend, const FeatureView& features, Preparation preparation);

/// Of any rows with the columns that the recipe was fitted on. With `streamed`, dense features stay where they are,
/// and must outlive the result.
PreparedFeatures apply_preparation(Backend& backend, Recipe recipe, const FeatureView& features, InputCounts& counts,
                                   bool streamed = false);

/// Both, with one copy to the device.
PreparedFeatures prepare(Backend& backend, const FeatureView& features, Preparation preparation, InputCounts& counts,
                         bool streamed = false);

struct FeatureShape {
  int64_t rows = 0;
  int64_t cols = 0;
  int64_t nonzeros = 0;
  bool stored_sparse = false;
  int64_t upload_bytes = 0;  ///< Of the caller's arrays, if the device must copy them whole.
  bool streamed = false;
};

struct PreparationBytes {
  double held = 0;     ///< By the result.
  double passing = 0;  ///< Besides, while it is made.
};

PreparationBytes preparation_bytes(const Backend& backend, const FeatureShape& shape);

}  // namespace smoothcut
