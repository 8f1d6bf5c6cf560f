#include "host/nodes/share.hpp"

#include <array>
#include <numeric>

#include "host/nodes/rows.hpp"

namespace smoothcut {
namespace {

std::vector<int64_t> multiples(int64_t step, int64_t count) {
  std::vector<int64_t> bounds(count + 1);
  for (int64_t i = 0; i <= count; ++i) bounds[i] = i * step;
  return bounds;
}

}  // namespace

Share::Share(Backend& backend, int64_t rows, const int64_t* blocks) : backend_(&backend), count_(rows) {
  if (blocks == nullptr) return;
  blocks_.assign(blocks, blocks + backend.ranks()->size() + 1);
  first_ = blocks_[backend.ranks()->rank()];
}

Share Share::of_input(Backend& backend, int64_t rows) {
  Communicator* const ranks = backend.ranks();
  if (ranks == nullptr) return {backend, rows};
  std::vector<int64_t> blocks(ranks->size() + 1);
  std::fill(blocks.begin() + ranks->rank() + 1, blocks.end(), rows);
  const Buffer<int64_t> sums(backend, blocks);
  ranks->all_reduce(sums.data(), sums.size());
  return {backend, rows, sums.download().data()};
}

void Share::gather_parts(void* data, std::span<const int64_t> bounds, int64_t item_bytes) const {
  if (bounds.back() == 0) return;
  backend_->ranks()->start_all_gather(data, as_parts(bounds, item_bytes));
  backend_->ranks()->finish_all_gather();
}

MatrixBuffer Share::joined(MatrixBuffer own) const {
  if (is_whole()) return own;
  const Share parts = of_input(*backend_, own.view().rows);
  MatrixBuffer all(*backend_, parts.total(), own.view().cols);
  backend_->for_each(own, ops::MoveRows{own, all.view().row_range(parts.first(), parts.count())});
  gather_parts(all.view().data, parts.blocks_, 4 * all.view().stride);
  return all;
}

// Each rank adds up one piece of the table, and the pieces are then gathered.
void Share::sum(Matrix table) const {
  if (is_whole() || table.rows * table.cols == 0) return;
  Communicator& ranks = *backend_->ranks();
  const int64_t piece = ceil_div(table.rows * table.cols, ranks.size());
  const std::vector<int64_t> parts = multiples(4 * piece, ranks.size());
  const auto flat = Buffer<float>::zeros(*backend_, piece * ranks.size());
  const Buffer<float> terms(*backend_, flat.size());
  const Matrix packed{flat.data(), table.rows, table.cols, table.cols};
  backend_->for_each(table, ops::MoveRows{table, packed});
  ranks.exchange(flat.data(), parts, terms.data(), parts);
  backend_->for_each(piece,
                     ops::AddRows{{terms.data(), ranks.size(), piece, piece}, flat.data() + ranks.rank() * piece});
  gather_parts(flat.data(), parts, 1);
  backend_->for_each(table, ops::MoveRows{packed, table});
}

std::vector<double> Share::sum(std::vector<double> values) const {
  if (is_whole() || values.empty()) return values;
  const int64_t count = std::ssize(values);
  const Communicator& ranks = *backend_->ranks();
  const Buffer<double> terms(*backend_, count * ranks.size());
  backend_->upload(terms.data() + count * ranks.rank(), values.data(), 8 * count);
  gather_parts(terms.data(), multiples(count, ranks.size()), 8);
  const Buffer<double> totals(*backend_, count);
  backend_->reduce(count, ranks.size(),
                   ops::SumDoubleColumns{{terms.data(), ranks.size(), count, count}, totals.data()});
  return totals.download();
}

int64_t Share::sum(int64_t value) const { return is_whole() ? value : of_input(*backend_, value).total(); }

Buffer<int32_t> Share::rows_of(const Buffer<int32_t>& nodes) const {
  Buffer<int32_t> rows(*backend_, nodes.size());
  backend_->for_each(nodes.size(), ops::OwnRows{nodes.data(), first_, count_, rows.data()});
  return rows;
}

std::vector<int32_t> Share::own_rows(std::span<const int32_t> nodes) const {
  std::vector<int32_t> rows(std::ranges::lower_bound(nodes, first_), std::ranges::lower_bound(nodes, first_ + count_));
  for (int32_t& row : rows) row -= static_cast<int32_t>(first_);
  return rows;
}

// A row is zero on all ranks but one.
MatrixBuffer Share::gather(ConstMatrix own, const Buffer<int32_t>& nodes) const {
  if (is_whole()) return gather_rows(*backend_, own, nodes);
  MatrixBuffer rows = gather_rows(*backend_, own, rows_of(nodes));
  sum(rows);
  return rows;
}

void Share::for_each_slice(ConstMatrix own, const std::function<void(int64_t, ConstMatrix)>& visit) const {
  if (is_whole()) return visit(0, own);
  if (own.cols == 0) return;
  Communicator& ranks = *backend_->ranks();
  const int64_t width = slice_columns(*backend_, own.cols, ranks.size());
  const int64_t slices = ceil_div(own.cols, width);
  const std::array storage{Buffer<float>(*backend_, total() * width),
                           Buffer<float>(*backend_, slices > 1 ? total() * width : 0)};
  const auto slice = [&](int64_t index) {
    const int64_t cols = std::min(width, own.cols - index * width);
    return Matrix{storage[index % 2].data(), total(), cols, round_up(cols, backend_->traits().row_alignment)};
  };
  const auto send = [&](int64_t index) {
    const Matrix all = slice(index);
    backend_->for_each(count_, all.stride,
                       ops::MoveRows{own.col_range(index * width, all.cols), all.row_range(first_, count_)});
    ranks.start_all_gather(all.data, as_parts(blocks_, 4 * all.stride));
  };
  send(0);
  for (int64_t index = 0; index < slices; ++index) {
    ranks.finish_all_gather();
    if (index + 1 < slices) send(index + 1);
    visit(index * width, slice(index));
  }
}

void mix(Backend& backend, Propagation step) {
  const auto zeros = Buffer<int32_t>::zeros(backend, step.matrix.rows);
  step.computed = {zeros.data(), 1};
  backend.propagate(step);
}

void propagate(Backend& backend, Propagation step) {
  if (step.matrix.blocks == nullptr) return backend.propagate(step);
  if (step.mixture.data != nullptr) mix(backend, step);
  step.mixture = {};
  Share(backend, step.matrix).for_each_slice(step.in, [&](int64_t first, ConstMatrix slice) {
    if (step.matrix.rows == 0) return;
    Propagation part = step;
    part.in = slice;
    part.out = step.out.col_range(first, slice.cols);
    if (step.addend.data != nullptr) part.addend = step.addend.col_range(first, slice.cols);
    backend.propagate(part);
  });
}

int64_t slice_columns(const Backend& backend, int64_t cols, int64_t ranks) {
  return round_up(ceil_div(cols, std::max<int64_t>(ranks, 2)), backend.traits().row_alignment);
}

std::vector<int64_t> as_parts(std::span<const int64_t> bounds, int64_t item_bytes) {
  std::vector<int64_t> parts(bounds.begin(), bounds.end());
  for (int64_t& part : parts) part *= item_bytes;
  return parts;
}

}  // namespace smoothcut
