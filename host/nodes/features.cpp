#include "host/nodes/features.hpp"

#include <algorithm>

#include "host/nodes/sparse.hpp"

namespace smoothcut {
namespace {

void expand(Backend& backend, Csr sparse, int64_t first_row, int64_t first_column, Matrix out) {
  sparse.offsets += first_row;
  backend.for_each(out, ops::FillMatrix{out, 0});
  backend.for_each(out.rows, ops::ScatterColumns{sparse, first_column, out});
}

Buffer<float> duplicate(Backend& backend, const Buffer<float>& values) {
  Buffer<float> copy(backend, values.size());
  if (copy.size() > 0) backend.copy(copy.data(), values.data(), values.bytes());
  return copy;
}

}  // namespace

ColumnMapping::ColumnMapping(Backend& backend, const ColumnRules& rules, const Buffer<float>& described,
                             const Buffer<float>& row_factors)
    : backend_(backend),
      lows_(backend, rules.lows),
      highs_(backend, rules.highs),
      shifts_(backend, rules.shifts),
      scales_(backend, rules.scales),
      described_(duplicate(backend, described)) {
  if (!rules.curves.empty()) curves_ = {backend, rules.curves};
  if (row_factors.size() > 0) row_factors_ = duplicate(backend, row_factors);
}

ops::Curves ColumnMapping::curves() const {
  const int64_t groups = row_factors_.size() / std::max<int64_t>(1, described_.size());
  return {curves_.data(), {row_factors_.data(), described_.size(), groups, groups}};
}

ConstMatrix ColumnMapping::bend(int64_t first, ConstMatrix rows, Matrix scratch) const {
  if (curves_.size() == 0) return rows;
  backend_.for_each(rows, ops::BendColumns{curves(), first, rows, scratch});
  return scratch.row_range(0, rows.rows);
}

void ColumnMapping::apply(int64_t first, ConstMatrix rows, Matrix out) const {
  backend_.for_each(rows, ops::MapColumns{map(), described() + first, bend(first, rows, out), out});
}

bool is_better_dense(const Backend& backend, int64_t rows, int64_t cols, int64_t entries) {
  const double cells = static_cast<double>(rows) * static_cast<double>(cols);
  return static_cast<double>(entries) * backend.traits().gemm_advantage > cells &&
         32 * cells < static_cast<double>(backend.memory_limit());
}

Features::Features(const Share& share, CsrBuffer sparse, CsrBuffer transpose) : Features(share, sparse.view().cols) {
  sparse_ = std::move(sparse);
  transposed_ = std::move(transpose);
  if (!is_better_dense(backend_, nodes(), cols_, share.sum(sparse_.view().entries))) return;
  transposed_ = {};
  dense_ = dense_copy();
  sparse_ = {};
}

Features::Features(const Share& share, const DenseView& source, ColumnMapping mapping, bool streamed)
    : Features(share, source.cols) {
  source_ = source;
  if (streamed) {
    mapping_.emplace(std::move(mapping));
    return;
  }
  dense_ = MatrixBuffer(backend_, rows_, cols_);
  smoothcut::for_each_block(backend_, source, [&](int64_t first, ConstMatrix block) {
    mapping.apply(first, block, dense_.view().row_range(first, block.rows));
  });
}

void Features::subtract_offsets(const DenseView& offsets, std::span<const int32_t> batches) {
  Offsets& held = pending_.emplace(upload(backend_, offsets), Buffer<int32_t>(backend_, batches));
  if (is_sparse()) {
    const ops::ListedNeighbours one_each{{held.batches.data(), rows_, 1, 1}};
    held.members = transposed(backend_, build_rows(backend_, rows_, offsets.rows, one_each).view());
  } else if (!mapping_) {
    subtract_pending(0, 0, dense_);
    pending_.reset();
  }
}

void Features::subtract_pending(int64_t row, int64_t col, Matrix part) const {
  if (!pending_) return;
  backend_.for_each(part, ops::SubtractOffsets{pending_->rows.view().col_range(col, part.cols),
                                               pending_->batches.data() + row, part});
}

void Features::for_each_block(const BlockVisitor& visit) const {
  if (!is_sparse() && !mapping_) {
    smoothcut::for_each_block(backend_, dense_, visit);
    return;
  }
  const int64_t step = std::min(rows_, block_rows(backend_, cols_));
  const MatrixBuffer storage(backend_, step, cols_);
  if (mapping_) {
    smoothcut::for_each_block(backend_, source_, [&](int64_t first, ConstMatrix raw) {
      mapping_->apply(first, raw, storage);
      subtract_pending(first, 0, storage.view().row_range(0, raw.rows));
      visit(first, storage.view().row_range(0, raw.rows));
    });
    return;
  }
  for (int64_t first = 0; first < rows_; first += step) {
    const Matrix block = storage.view().row_range(0, std::min(step, rows_ - first));
    expand(backend_, sparse_.view(), first, 0, block);
    subtract_pending(first, 0, block);
    visit(first, block);
  }
}

void Features::for_each_dense_piece(const BlockVisitor& visit) const {
  if (mapping_) {
    for_each_block(visit);
  } else if (rows_ > 0) {
    visit(0, dense_);
  }
}

void Features::multiply(ConstMatrix in, Matrix out, Precision precision) const {
  if (is_sparse()) {
    backend_.propagate({sparse_.view(), in, out});
    if (!pending_) return;
    const MatrixBuffer by_batch(backend_, pending_->rows.view().rows, in.cols);
    backend_.multiply({.a = pending_->rows, .b = in, .out = by_batch});
    backend_.for_each(out, ops::SubtractOffsets{by_batch, pending_->batches.data(), out});
    return;
  }
  for_each_dense_piece([&](int64_t first, ConstMatrix piece) {
    backend_.multiply({.a = piece, .b = in, .out = out.row_range(first, piece.rows), .precision = precision});
  });
}

void Features::multiply_transposed(ConstMatrix in, Matrix out, Precision precision) const {
  if (is_sparse()) {
    backend_.propagate({transposed_.view(), in, out});
    share_.sum(out);
    if (!pending_) return;
    const MatrixBuffer by_batch(backend_, pending_->rows.view().rows, in.cols);
    backend_.propagate({pending_->members.view(), in, by_batch});
    backend_.for_each(by_batch, ops::Copy{by_batch, by_batch, -1});
    backend_.multiply({.a = pending_->rows, .b = by_batch, .out = out, .transpose_a = true, .accumulate = true});
    return;
  }
  for_each_dense_piece([&](int64_t first, ConstMatrix piece) {
    backend_.multiply({.a = piece,
                       .b = in.row_range(first, piece.rows),
                       .out = out,
                       .transpose_a = true,
                       .accumulate = first > 0,
                       .precision = precision});
  });
  if (rows_ == 0) backend_.for_each(out, ops::FillMatrix{out, 0});
  share_.sum(out);
}

void Features::gram(Matrix out, int64_t step) const {
  for_each_block([&](int64_t first, ConstMatrix block) {
    const ConstMatrix spread{block.data, ceil_div(block.rows, step), cols_, block.stride * step};
    backend_.multiply({.a = spread, .b = spread, .out = out, .transpose_a = true, .accumulate = first > 0});
  });
  if (rows_ == 0) backend_.for_each(out, ops::FillMatrix{out, 0});
  share_.sum(out);
}

void Features::copy_columns(int64_t first, Matrix out) const {
  if (is_sparse()) {
    expand(backend_, sparse_.view(), 0, first, out);
    subtract_pending(0, first, out);
    return;
  }
  for_each_dense_piece([&](int64_t row, ConstMatrix piece) {
    backend_.for_each(piece.rows, out.cols,
                      ops::Copy{piece.col_range(first, out.cols), out.row_range(row, piece.rows)});
  });
}

MatrixBuffer Features::dense_copy() const {
  MatrixBuffer copy(backend_, rows_, cols_);
  copy_columns(0, copy);
  return copy;
}

MatrixBuffer Features::gather(std::span<const int32_t> nodes) const {
  return share_.joined(gather_own(share_.own_rows(nodes)));
}

MatrixBuffer Features::gather_own(std::span<const int32_t> rows) const {
  MatrixBuffer gathered(backend_, std::ssize(rows), cols_);
  const Buffer<int32_t> listed(backend_, rows);
  for_each_block([&](int64_t first, ConstMatrix block) {
    const int64_t begin = std::ranges::lower_bound(rows, first) - rows.begin();
    const int64_t end = std::ranges::lower_bound(rows, first + block.rows) - rows.begin();
    const Matrix out = gathered.view().row_range(begin, end - begin);
    backend_.for_each(out, ops::GatherRows{block, listed.data() + begin, out, first});
  });
  return gathered;
}

}  // namespace smoothcut
