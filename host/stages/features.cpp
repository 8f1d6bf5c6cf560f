#include "host/stages/features.hpp"

#include "host/input/features.hpp"

namespace smoothcut {

CsrBuffer upload(Backend& backend, const SparseMatrix& matrix) {
  return {backend, matrix.cols, matrix.offsets, matrix.indices, matrix.values};
}

Features::Features(Backend& backend, const std::variant<SparseMatrix, DenseMatrix>& matrix)
    : backend_(backend),
      rows_(std::visit([](const auto& m) { return m.view().rows; }, matrix)),
      cols_(std::visit([](const auto& m) { return m.cols; }, matrix)) {
  if (const auto* dense = std::get_if<DenseMatrix>(&matrix)) {
    dense_ = MatrixBuffer(backend, rows_, cols_, dense->values);
    return;
  }
  const auto& sparse = std::get<SparseMatrix>(matrix);
  sparse_ = upload(backend, sparse);
  const int64_t cells = rows_ * cols_;
  if (static_cast<double>(sparse.values.size()) * backend.traits().gemm_advantage > static_cast<double>(cells) &&
      cells * 4 < backend.memory_limit() / 8) {
    dense_ = dense_copy();
    sparse_ = {};
  } else {
    transposed_ = upload(backend, transpose(sparse));
  }
}

void Features::multiply(ConstMatrix in, Matrix out, Precision precision) const {
  if (is_sparse()) {
    backend_.propagate({sparse_.view(), in, out});
  } else {
    backend_.multiply({.a = dense_, .b = in, .out = out, .precision = precision});
  }
}

void Features::multiply_transposed(ConstMatrix in, Matrix out, Precision precision) const {
  if (is_sparse()) {
    backend_.propagate({transposed_.view(), in, out});
  } else {
    backend_.multiply({.a = dense_, .b = in, .out = out, .transpose_a = true, .precision = precision});
  }
}

void Features::copy_columns(int64_t first, Matrix out) const {
  if (is_sparse()) {
    backend_.for_each(out, ops::FillMatrix{out, 0});
    backend_.for_each(rows_, ops::ScatterColumns{sparse_.view(), first, out});
  } else {
    backend_.for_each(out, ops::Copy{dense_.view().col_range(first, out.cols), out});
  }
}

MatrixBuffer Features::dense_copy() const {
  MatrixBuffer copy(backend_, rows_, cols_);
  copy_columns(0, copy);
  return copy;
}

}  // namespace smoothcut
