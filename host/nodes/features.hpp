#pragma once

#include <limits>
#include <optional>

#include "host/nodes/resident.hpp"
#include "host/nodes/share.hpp"

namespace smoothcut {

/// How each column is mapped, as kernels/ops/preparation.hpp says.
struct ColumnRules {
  explicit ColumnRules(int64_t cols = 0)
      : lows(cols, std::numeric_limits<float>::lowest()),
        highs(cols, std::numeric_limits<float>::max()),
        shifts(cols),
        scales(cols, 1) {}

  std::vector<ops::Curve> curves;  ///< Empty, or one for each column.
  std::vector<float> lows;
  std::vector<float> highs;
  std::vector<double> shifts;
  std::vector<double> scales;
};

/// Those rules on the device, with what they need to know of each row.
class ColumnMapping {
 public:
  /// `described` is 0 for a row that is to be all zeros, and otherwise 1. `row_factors` may be empty.
  ColumnMapping(Backend& backend, const ColumnRules& rules, const Buffer<float>& described,
                const Buffer<float>& row_factors);

  ops::Curves curves() const;
  ops::ColumnMap map() const { return {lows_.data(), highs_.data(), shifts_.data(), scales_.data()}; }
  const float* described() const { return described_.data(); }

  /// The rows from `first` on, after their curves: in `scratch` or, if there are no curves, where they are.
  ConstMatrix bend(int64_t first, ConstMatrix rows, Matrix scratch) const;
  void apply(int64_t first, ConstMatrix rows, Matrix out) const;

 private:
  Backend& backend_;
  Buffer<ops::Curve> curves_;
  Buffer<float> lows_;
  Buffer<float> highs_;
  Buffer<double> shifts_;
  Buffer<double> scales_;
  Buffer<float> described_;
  Buffer<float> row_factors_;
};

/// Whether a sparse matrix multiplies faster on this device when it is held dense, and has the room to be.
bool is_better_dense(const Backend& backend, int64_t rows, int64_t cols, int64_t entries);

/// The feature matrix X: on the device, sparse or dense, or streamed to it from the caller's array.
class Features {
 public:
  /// Its rows must be sorted.
  Features(const Share& share, CsrBuffer sparse, CsrBuffer transpose);
  Features(const Share& share, MatrixBuffer dense) : Features(share, dense.view().cols) { dense_ = std::move(dense); }
  Features(Backend& backend, MatrixBuffer dense) : Features(Share(backend, dense.view().rows), dense.view().cols) {
    dense_ = std::move(dense);
  }
  /// If `streamed`, every use maps the source anew, a block at a time.
  Features(const Share& share, const DenseView& source, ColumnMapping mapping, bool streamed);

  const Share& share() const { return share_; }
  /// Those that this process holds.
  int64_t rows() const { return rows_; }
  int64_t nodes() const { return share_.total(); }
  int64_t cols() const { return cols_; }
  bool is_sparse() const { return sparse_.view().offsets != nullptr; }
  /// Whether its products neither allocate nor upload, and so can be recorded.
  bool is_resident() const { return !mapping_ && !pending_; }
  /// If it is sparse: its entries, before any offsets.
  const Csr& entries() const { return sparse_.view(); }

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
  /// The nodes must ascend. Every rank gets all their rows.
  MatrixBuffer gather(std::span<const int32_t> nodes) const;
  /// The same for rows that this process holds.
  MatrixBuffer gather_own(std::span<const int32_t> rows) const;
  void for_each_block(const BlockVisitor& visit) const;

  /// From now on each row is less its batch's row of `offsets`; -1 is no batch. It can be done once. A sparse or
  /// streamed matrix stays as it is, and every use of it subtracts them anew.
  void subtract_offsets(const DenseView& offsets, std::span<const int32_t> batches);

 private:
  Features(const Share& share, int64_t cols)
      : backend_(share.backend()), share_(share), rows_(share.count()), cols_(cols) {}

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
  Share share_;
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
