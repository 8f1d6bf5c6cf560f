// Feature preparation, on the host.
#pragma once

#include <variant>

#include "smoothcut/cluster.hpp"

namespace smoothcut {

struct PreparedFeatures {
  std::variant<SparseMatrix, DenseMatrix> matrix;  ///< Sparse rows are sorted, with no zeros and no repeats.
  double unit = 1;                                 ///< With `scale`, the factor that gives the user's values back.
};

/// `none` keeps the values. `scale` multiplies all by one factor. `full` also weighs columns: word-like features
/// (non-negative, and mostly zero) by tf-idf, with rows of equal length, and any others by standardising them.
/// The result does not depend on whether the input was stored sparse or dense.
PreparedFeatures prepare(const FeatureView& features, Preparation preparation, InputCounts& counts);

SparseMatrix transpose(const SparseMatrix& matrix);

}  // namespace smoothcut
