// Feature preparation, on the device.
#pragma once

#include "host/nodes/features.hpp"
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
  std::vector<bool> described;  ///< Whether a node had any feature that is not zero.
};

struct PreparedFeatures {
  Features matrix;
  double unit = 1;  ///< With `scale`, the factor that gives the user's values back.
  FeatureStatistics statistics;
};

/// A matrix that is mostly zero is held sparse and any other dense, however it came.
inline bool is_mostly_zero(int64_t nonzeros, int64_t rows, int64_t cols) { return nonzeros < rows * cols / 2; }

/// `none` keeps the values, and `binary` only whether they are zero. `scale` multiplies all by one factor. `full` also
/// frees each column of its unit: word-like features (non-negative, and mostly zero) by tf-idf with rows of equal
/// length, others by standardising. The result does not depend on whether the input was stored sparse or dense.
/// With `streamed`, dense features stay where they are, and must outlive the result.
PreparedFeatures prepare(Backend& backend, const FeatureView& features, Preparation preparation, InputCounts& counts,
                         bool streamed = false);

}  // namespace smoothcut
