#pragma once

#include <variant>

#include "kernels/buffer.hpp"
#include "smoothcut/data.hpp"

namespace smoothcut {

CsrBuffer upload(Backend& backend, const SparseMatrix& matrix);

/// The feature matrix X on the device, sparse or dense, whichever multiplies faster there.
class Features {
 public:
  Features(Backend& backend, const std::variant<SparseMatrix, DenseMatrix>& matrix);
  Features(Backend& backend, MatrixBuffer dense)
      : backend_(backend), rows_(dense.view().rows), cols_(dense.view().cols), dense_(std::move(dense)) {}

  int64_t rows() const { return rows_; }
  int64_t cols() const { return cols_; }

  /// The work of a product with one column, in dense multiply-adds.
  double product_cost() const {
    return is_sparse() ? backend_.traits().gemm_advantage * static_cast<double>(sparse_.view().entries)
                       : static_cast<double>(rows_ * cols_);
  }

  /// out = X in
  void multiply(ConstMatrix in, Matrix out, Precision precision = Precision::full) const;
  /// out = X^T in
  void multiply_transposed(ConstMatrix in, Matrix out, Precision precision = Precision::full) const;
  /// out = as many columns of X as it has, from `first` on
  void copy_columns(int64_t first, Matrix out) const;
  MatrixBuffer dense_copy() const;
  /// Only for features that were made from a dense buffer.
  ConstMatrix dense() const { return dense_; }

 private:
  bool is_sparse() const { return sparse_.view().offsets != nullptr; }

  Backend& backend_;
  int64_t rows_;
  int64_t cols_;
  CsrBuffer sparse_;
  CsrBuffer transposed_;
  MatrixBuffer dense_;
};

}  // namespace smoothcut
