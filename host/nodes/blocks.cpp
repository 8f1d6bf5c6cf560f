#include "host/nodes/blocks.hpp"

#include "host/nodes/labels.hpp"
#include "host/nodes/sparse.hpp"

namespace smoothcut {
namespace {

Buffer<int64_t> row_lengths(Backend& backend, const Csr& matrix) {
  Buffer<int64_t> lengths(backend, matrix.rows);
  backend.for_each(matrix.rows, ops::RowLengths{matrix.offsets, lengths.data()});
  return lengths;
}

std::vector<int64_t> offsets_of(const Buffer<int64_t>& lengths) {
  std::vector<int64_t> offsets = lengths.download();
  offsets.push_back(0);
  std::exclusive_scan(offsets.begin(), offsets.end(), offsets.begin(), int64_t{0});
  return offsets;
}

// Each rank brings some entries of all rows. Returns those of this rank's rows, as one layer for each rank that sent
// them.
CsrBuffer send_to_owners(const Share& share, CsrBuffer partial, bool with_values) {
  Backend& backend = share.backend();
  Communicator& ranks = *backend.ranks();
  const std::span blocks(share.blocks(), ranks.size() + 1);
  const Csr& matrix = partial.view();
  std::vector<int64_t> layers;
  std::vector<int64_t> sent;
  for (int64_t rank = 0; rank <= ranks.size(); ++rank) {
    layers.push_back(rank * share.count());
    sent.push_back(download(backend, matrix.offsets + blocks[rank], 1).front());
  }
  const Buffer<int64_t> lengths(backend, layers.back());
  ranks.exchange(row_lengths(backend, matrix).data(), as_parts(blocks, 8), lengths.data(), as_parts(layers, 8));
  const std::vector<int64_t> offsets = offsets_of(lengths);
  for (int64_t& bound : layers) bound = offsets[bound];
  Buffer<int32_t> indices(backend, offsets.back());
  Buffer<float> values(backend, with_values ? offsets.back() : 0);
  ranks.exchange(matrix.indices, as_parts(sent, 4), indices.data(), as_parts(layers, 4));
  if (with_values) ranks.exchange(matrix.values, as_parts(sent, 4), values.data(), as_parts(layers, 4));
  const int64_t cols = matrix.cols;
  partial = {};
  return {backend, cols, offsets, std::move(indices), std::move(values)};
}

// Bounds that cut the sum of the ranks' matrices into equal numbers of entries and rows, to one of so many runs of
// rows.
std::vector<int64_t> balanced_blocks(Backend& backend, const Csr& own) {
  Communicator& ranks = *backend.ranks();
  const int64_t run = ceil_div(own.rows + 1, int64_t{64} * ranks.size());
  const Buffer<int64_t> ends(backend, ceil_div(own.rows, run) + 1);
  backend.for_each(ends.size(), ops::SpacedOffsets{own, run, ends.data()});
  ranks.all_reduce(ends.data(), ends.size());
  const std::vector<int64_t> work = ends.download();
  std::vector<int64_t> blocks(ranks.size() + 1, own.rows);
  for (int64_t rank = 0; rank < ranks.size(); ++rank)
    blocks[rank] =
        std::min(own.rows, run * (std::ranges::lower_bound(work, work.back() * rank / ranks.size()) - work.begin()));
  return blocks;
}

}  // namespace

CsrBuffer as_block(const Share& share, CsrBuffer rows) {
  if (share.is_whole()) return rows;
  const auto ranks = static_cast<size_t>(share.backend().ranks()->size());
  rows.set_block({share.blocks(), ranks + 1}, share.first(), share.sum(rows.view().entries));
  return rows;
}

CsrBuffer join_transposes(const Share& share, CsrBuffer transpose, bool with_values) {
  if (share.is_whole()) return transpose;
  Backend& backend = share.backend();
  const CsrBuffer layers = send_to_owners(share, std::move(transpose), with_values);
  const Buffer<int64_t> firsts(backend, std::span(share.blocks(), backend.ranks()->size()));
  return build_rows(backend, share.count(), share.total(),
                    ops::JoinedLayers{layers.view(), firsts.size(), firsts.data()}, with_values);
}

CsrBuffer add_over_ranks(Backend& backend, CsrBuffer own) {
  constexpr int64_t kSmall = 1 << 17;
  const int64_t side = own.view().rows;
  const std::vector<int64_t> blocks = balanced_blocks(backend, own.view());
  const int rank = backend.ranks()->rank();
  const Share share(backend, blocks[rank + 1] - blocks[rank], blocks.data());
  const CsrBuffer layers = send_to_owners(share, std::move(own), true);
  const Buffer<int32_t> rows(backend, layers.view().rows);
  const int64_t count = share.count();
  backend.for_each(backend.ranks()->size(), count, ops::NumberLayers{{rows.data(), 0, count, count}});
  const Labels cols = singletons(backend, side);
  CsrBuffer sum = backend.contract({layers.view(), rows.data(), count, cols.data(), side});
  return share.sum(sum.view().entries) > kSmall ? as_block(share, std::move(sum)) : joined_rows(share, std::move(sum));
}

void pass_around(const Share& share, const int32_t* values, int32_t* received, int64_t count,
                 const std::function<void()>& take) {
  if (share.is_whole()) return;
  Communicator& ranks = *share.backend().ranks();
  const auto only = [&](int rank) {
    std::vector<int64_t> parts(ranks.size() + 1);
    std::fill(parts.begin() + rank % ranks.size() + 1, parts.end(), 4 * count);
    return parts;
  };
  for (int distance = 1; distance < ranks.size(); distance *= 2) {
    ranks.exchange(values, only(ranks.rank() + distance), received, only(ranks.rank() + ranks.size() - distance));
    take();
  }
}

CsrBuffer joined_rows(const Share& share, CsrBuffer own) {
  if (share.is_whole()) return own;
  const Csr& rows = own.view();
  const std::vector<int64_t> offsets = offsets_of(share.joined(row_lengths(share.backend(), rows)));
  Buffer<int32_t> indices = share.joined(rows.indices, rows.entries);
  return {share.backend(), rows.cols, offsets, std::move(indices), share.joined(rows.values, rows.entries)};
}

}  // namespace smoothcut
