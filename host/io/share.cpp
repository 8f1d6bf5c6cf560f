// A rank's block of the rows of a converted folder, and the way back into one file.
#include <algorithm>
#include <numeric>

#include "host/core/overloaded.hpp"
#include "host/core/refuse.hpp"
#include "host/io/arrays/npy.hpp"
#include "host/nodes/mapped.hpp"
#include "host/nodes/validate.hpp"
#include "kernels/communicator.hpp"
#include "smoothcut/ranks.hpp"

namespace smoothcut {
namespace {

constexpr int64_t kPieceItems = int64_t{1} << 20;

// The first row of each block, and the end. A row counts as one edge more, since it costs work even without any. The
// ranks count in bins of rows, each over an equal part of the entries.
std::vector<int64_t> balanced_blocks(Communicator& world, const SparseView& graph) {
  constexpr int64_t kMostBins = int64_t{1} << 18;
  int shift = 0;
  while (graph.rows >> shift >= kMostBins) ++shift;
  const auto first_of = [&](int64_t bin) { return std::min(bin << shift, graph.rows); };
  std::vector<int64_t> loads((graph.rows >> shift) + 1);
  const int64_t entries = std::ssize(graph.indices);
  const int64_t end = entries * (world.rank() + 1) / world.size();
  for (int64_t first = entries * world.rank() / world.size(); first < end; first += kPieceItems) {
    for (const int32_t column : graph.indices.subspan(first, std::min(kPieceItems, end - first))) {
      if (column >= 0 && column < graph.rows) ++loads[column >> shift];  // The fit refuses any other.
    }
    release_pages(graph);
  }
  world.all_reduce(loads.data(), std::ssize(loads));
  std::vector<int64_t> before{0};
  for (int64_t bin = 0; bin < std::ssize(loads); ++bin) {
    before.push_back(before.back() + loads[bin] + graph.offsets[first_of(bin + 1)] - graph.offsets[first_of(bin)] +
                     first_of(bin + 1) - first_of(bin));
  }

  std::vector<int64_t> firsts{0};
  for (int rank = 1; rank < world.size(); ++rank) {
    const int64_t aim = before.back() * rank / world.size();
    int64_t bin = std::ranges::lower_bound(before, aim) - before.begin();
    if (bin > 0 && aim - before[bin - 1] < before[bin] - aim) --bin;
    firsts.push_back(first_of(bin));
  }
  firsts.push_back(graph.rows);
  return firsts;
}

// `offsets` gets the block's own, which start from 0.
SparseView rows_between(SparseView matrix, int64_t first, int64_t last, std::vector<int64_t>& offsets) {
  const int64_t start = matrix.offsets[first];
  for (int64_t row = first; row <= last; ++row) offsets.push_back(matrix.offsets[row] - start);
  matrix.rows = last - first;
  matrix.offsets = offsets;
  matrix.indices = matrix.indices.subspan(start, offsets.back());
  if (!matrix.values.empty()) matrix.values = matrix.values.subspan(start, offsets.back());
  return matrix;
}

// Those of the ascending items from `first` up to `last`, counted from `first`.
template <class T>
std::vector<T> items_between(const std::vector<T>& items, int64_t first, int64_t last) {
  std::vector<T> kept(std::ranges::lower_bound(items, first), std::ranges::lower_bound(items, last));
  for (T& item : kept) item -= static_cast<T>(first);
  return kept;
}

}  // namespace

OwnRows own_share(Ranks& ranks, const Input& input) {
  struct Storage {
    std::vector<int64_t> graph_offsets;
    std::vector<int64_t> feature_offsets;
    FeatureDescription description;
  };
  for (const int64_t size : {input.adjacency.rows, std::ssize(input.adjacency.indices), cols_of(input.features)}) {
    if (ranks.gather(size) != std::vector(ranks.size(), size))
      refuse("the ranks see different graphs; the folder must be the same on every host");
  }
  const std::vector<int64_t> firsts = balanced_blocks(ranks.world(), input.adjacency);
  const int64_t first = firsts[ranks.rank()];
  const int64_t last = firsts[ranks.rank() + 1];
  const auto own_of = [&](const auto items, int64_t width) {
    return items.empty() ? items : items.subspan(first * width, (last - first) * width);
  };

  const auto storage = std::make_shared<Storage>();
  const FeatureDescription& whole = description_of(input.features);
  const int64_t cols = cols_of(input.features);
  storage->description = {whole.blocks, items_between(whole.missing_cells, first * cols, last * cols),
                          items_between(whole.absent_rows, first, last)};
  OwnRows share{input.layout, input.features, first, storage};
  std::visit(
      Overloaded{[&](SparseView& sparse) { sparse = rows_between(sparse, first, last, storage->feature_offsets); },
                 [&](DenseView& dense) {
                   dense.rows = last - first;
                   dense.values = own_of(dense.values, cols);
                 }},
      share.features);
  std::visit([&](auto& matrix) { matrix.description = &storage->description; }, share.features);

  Layout& layout = share.layout;
  if (layout.adjacency) layout.adjacency = rows_between(*layout.adjacency, first, last, storage->graph_offsets);
  layout.coordinates =
      own_of(layout.coordinates, std::ssize(layout.coordinates) / std::max<int64_t>(input.adjacency.rows, 1));
  layout.batches = own_of(layout.batches, 1);
  return share;
}

void write_npy(Ranks& ranks, std::ostream& out, const DenseView& block) {
  const std::vector<int64_t> rows = ranks.gather(block.rows);
  const int64_t cols = std::ranges::max(ranks.gather(block.cols));
  const bool writes = ranks.rank() == 0;
  if (writes) out << io::npy_header<float>(std::array{std::accumulate(rows.begin(), rows.end(), int64_t{0}), cols});
  std::vector<float> piece(writes ? kPieceItems : 0);
  for (int owner = 0; owner < ranks.size(); ++owner) {
    for (int64_t done = 0; done < rows[owner] * cols; done += kPieceItems) {
      const int64_t bytes = std::min(kPieceItems, rows[owner] * cols - done) * int64_t{sizeof(float)};
      const bool sends = owner == ranks.rank();
      std::vector<int64_t> sent(ranks.size() + 1);
      std::vector<int64_t> received(ranks.size() + 1);
      if (sends) std::fill(sent.begin() + 1, sent.end(), bytes);
      if (writes) std::fill(received.begin() + owner + 1, received.end(), bytes);
      ranks.world().exchange(sends ? &block.values[done] : nullptr, sent, piece.data(), received);
      if (writes) out.write(reinterpret_cast<const char*>(piece.data()), bytes);
    }
  }
}

}  // namespace smoothcut
