#pragma once

#include <optional>

#include "host/nodes/resident.hpp"

namespace smoothcut {

/// A shift and a scale for each column, and the rest of an ops::ColumnMap.
struct ColumnMapping {
  ColumnMapping(Backend& backend, std::span<const double> column_shifts, std::span<const double> column_scales)
      : shifts(backend, column_shifts), scales(backend, column_scales), map{shifts.data(), scales.data()} {}

  Buffer<double> shifts;
  Buffer<double> scales;
  ops::ColumnMap map;
};

/// Whether a sparse matrix multiplies faster on this device when it is held dense, and has the room to be.
bool is_better_dense(const Backend& backend, int64_t rows, int64_t cols, int64_t entries);

/// The feature matrix X: on the device, sparse or dense, or streamed to it from the caller's array.
class Features {
 public:
  /// Its rows must be sorted.
  Features(Backend& backend, CsrBuffer sparse, CsrBuffer transpose);
  Features(Backend& backend, MatrixBuffer dense)
      : backend_(backend), rows_(dense.view().rows), cols_(dense.view().cols), dense_(std::move(dense)) {}
  /// If `streamed`, every use maps the source anew, a block at a time.
  Features(Backend& backend, const DenseView& source, ColumnMapping mapping, bool streamed);

  int64_t rows() const { return rows_; }
  int64_t cols() const { return cols_; }
  bool is_sparse() const { return sparse_.view().offsets != nullptr; }

  /// The work of a product with one column, in dense multiply-adds.
  double product_cost() const {
    return is_sparse() ? backend_.traits().gemm_advantage * static_cast<double>(sparse_.view().entries)
                       : static_cast<double>(rows_ * cols_);
  }

  /// out = X in
  void multiply(ConstMatrix in, Matrix out, Precision precision = Precision::full) const;
  /// out = X^T in
  void multiply_transposed(ConstMatrix in, Matrix out, Precision precision = Precision::full) const;
  /// out = X^T X, over every `step`th row
  void gram(Matrix out, int64_t step = 1) const;
  /// out = as many columns of X as it has, from `first` on
  void copy_columns(int64_t first, Matrix out) const;
  MatrixBuffer dense_copy() const;
  /// The rows must ascend.
  MatrixBuffer gather(std::span<const int32_t> rows) const;
  void for_each_block(const BlockVisitor& visit) const;

  /// From now on each row is less its batch's row of `offsets`; -1 is no batch. It can be done once. A sparse or
  /// streamed matrix stays as it is, and every use of it subtracts them anew.
  void subtract_offsets(const DenseView& offsets, std::span<const int32_t> batches);

 private:
  struct Offsets {
    MatrixBuffer rows;
    Buffer<int32_t> batches;
    CsrBuffer members;  // Batches x nodes, only beside a sparse matrix.
  };
  // For the part of X that starts at this row and column.
  void subtract_pending(int64_t row, int64_t col, Matrix part) const;
  // A matrix that is on the device is one piece.
  void for_each_dense_piece(const BlockVisitor& visit) const;

  Backend& backend_;
  int64_t rows_;
  int64_t cols_;
  CsrBuffer sparse_;
  CsrBuffer transposed_;
  MatrixBuffer dense_;
  DenseView source_;
  std::optional<ColumnMapping> mapping_;  // Only while streaming.
  std::optional<Offsets> pending_;
};

}  // namespace smoothcut
