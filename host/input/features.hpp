// Feature preparation, on the host.
#pragma once

#include <variant>

#include "smoothcut/cluster.hpp"

namespace smoothcut {

/// Of features after the full preparation.
struct FeatureStatistics {
  bool are_words = false;
  bool are_neighbours = false;  ///< They only stand in for a graph that has none.
  std::vector<double> sums;     ///< For each column, as are the next two.
  std::vector<double> uses;
  std::vector<double> variances;
  std::vector<float> row_sums;  ///< Only for words.
  std::vector<bool> described;  ///< Whether a node had any feature that is not zero.
};

struct PreparedFeatures {
  std::variant<SparseMatrix, DenseMatrix> matrix;  ///< Sparse rows are sorted, with no zeros and no repeats.
  double unit = 1;                                 ///< With `scale`, the factor that gives the user's values back.
  FeatureStatistics statistics;
};

/// `none` keeps the values, and `binary` only whether they are zero. `scale` multiplies all by one factor. `full` also
/// frees each column of its unit: word-like features (non-negative, and mostly zero) by tf-idf with rows of equal
/// length, others by standardising. The result does not depend on whether the input was stored sparse or dense.
PreparedFeatures prepare(const FeatureView& features, Preparation preparation, InputCounts& counts);

SparseMatrix transpose(const SparseMatrix& matrix);

}  // namespace smoothcut
