#include "host/methods/hole/pair_selection.hpp"

#include <algorithm>
#include <functional>
#include <numeric>

#include "host/clustering/kmeans.hpp"
#include "host/nodes/rows.hpp"

namespace smoothcut {
namespace {

constexpr int64_t kReach = 2048;

std::vector<int32_t> in_cell_order(Backend& backend, ConstMatrix points, const std::vector<int32_t>& nodes,
                                   uint64_t seed, const Monitor& monitor) {
  const auto count = static_cast<int32_t>(std::clamp<int64_t>(2 * std::ssize(nodes) / kReach, 2, 256));
  const std::vector<int32_t> cells =
      quick_kmeans(backend, gather_rows(backend, points, Buffer<int32_t>(backend, nodes)), count, 1, seed, monitor)
          .labels.download();
  std::vector<int32_t> order(nodes.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](int32_t place) { return cells[place]; });
  for (int32_t& place : order) place = nodes[place];
  return order;
}

// A rank that about twice as many pairs beat as are wanted, by the scores of a few; or zero.
uint64_t guess_floor(Backend& backend, ConstMatrix rows, int64_t wanted, uint64_t seed) {
  constexpr int64_t kSide = 160;
  const double share = 4 * static_cast<double>(wanted) / static_cast<double>(rows.rows * rows.rows);
  const auto place = static_cast<int64_t>(share * kSide * kSide) + 32;
  if (rows.rows < 3 * kSide || share > 0.25) return 0;
  const ops::Random random(seed, ops::Purpose::pair_sample);
  const auto some = [&](int64_t half) {
    const ConstMatrix part = rows.layer(half, rows.rows / 2);
    return gather_rows(backend, part, sample_rows(backend, part.rows, kSide, random.fork(half)));
  };
  const MatrixBuffer scores(backend, kSide, kSide);
  backend.multiply({.a = some(0), .b = some(1), .out = scores, .transpose_b = true});
  std::vector<float> values = download(backend, scores);
  std::ranges::nth_element(values, values.begin() + place, std::greater{});
  return ops::ranked_signed(values[place], 0xffffffff);
}

// The ranks of the best pairs above the floor, ascending. The best so far stay at the front of the list, and each
// panel's survivors join them.
KeyList best_ranks(Backend& backend, ConstMatrix rows, const ops::Band& band, const KeyList& original, int64_t wanted,
                   uint64_t floor, const Monitor& monitor) {
  const int64_t count = rows.rows;
  const int64_t most_rows = std::min(panel_height(backend, band.reach), count);
  const MatrixBuffer scores(backend, most_rows, std::min(count, most_rows + band.reach));
  KeyList ranks(backend, 3 * wanted + most_rows * scores.view().cols);
  const KeyList spare(backend, wanted);
  ranks.size = 0;
  // Without a floor, panels start small and double, so that each brings about as many survivors as are wanted.
  int64_t height = floor > 0 ? most_rows : std::clamp<int64_t>(3 * wanted / band.reach + 1, 1, most_rows);
  for (int64_t first = 0; first < count; first += height, height = std::min(2 * height, most_rows)) {
    monitor.poll();
    const ConstMatrix own = rows.row_range(first, std::min(height, count - first));
    const ConstMatrix others = rows.row_range(first, std::min(own.rows + band.reach, count - first));
    const Matrix panel = scores.view().row_range(0, own.rows).col_range(0, others.rows);
    backend.multiply({.a = own, .b = others, .out = panel, .transpose_b = true});
    uint64_t* fresh = ranks.keys.data() + ranks.size;
    backend.for_each(panel, ops::RankPairs{panel, first, band, floor, fresh});
    const int64_t survivors = backend.sort_keys(fresh, panel.rows * panel.cols);
    backend.for_each(survivors, ops::DropKnownRanks{original.sorted(), band, fresh});
    ranks.size += survivors;
    if (ranks.size < 3 * wanted && first + height < count) continue;
    ranks.tidy(backend);
    if (ranks.size < wanted) continue;
    backend.copy(spare.keys.data(), ranks.keys.data() + ranks.size - wanted, 8 * wanted);
    backend.copy(ranks.keys.data(), spare.keys.data(), 8 * wanted);
    ranks.size = wanted;
    floor = ranks.keys.download(0, 1).front();
  }
  return ranks;
}

}  // namespace

KeyList best_pairs(Backend& backend, ConstMatrix points, std::vector<int32_t> nodes, const KeyList& original,
                   const SelectionPlan& plan, const Monitor& monitor) {
  const int64_t count = std::ssize(nodes);
  if (count < 2 || plan.pairs == 0) return {};
  const bool exact = count <= plan.exact_nodes;
  if (!exact) nodes = in_cell_order(backend, points, nodes, plan.seed, monitor);
  const Buffer<int32_t> list(backend, nodes);
  const MatrixBuffer rows = gather_rows(backend, points, list);
  const ops::Band band{list.data(), std::min({count, exact ? count : kReach, int64_t{0xffffffff} / count})};

  // A guess changes only the time: if it leaves too few, the search starts again without it.
  const int64_t wanted = std::min(plan.pairs, count * band.reach);
  const uint64_t floor = exact ? guess_floor(backend, rows, wanted, plan.seed) : 0;
  KeyList ranks = best_ranks(backend, rows, band, original, wanted, floor, monitor);
  if (floor > 0 && ranks.size < wanted) {
    ranks = {};
    ranks = best_ranks(backend, rows, band, original, wanted, 0, monitor);
  }
  KeyList edges(backend, ranks.size);
  backend.for_each(ranks.size, ops::EdgesOfRanks{ranks.keys.data(), ranks.size, band, edges.keys.data()});
  return edges;
}

void cap_edges(Backend& backend, const KeyList& edges, int64_t most) {
  KeyList ends(backend, 2 * edges.size);
  backend.for_each(edges.size, ops::ListEnds{edges.keys.data(), ends.keys.data()});
  ends.tidy(backend);
  backend.for_each(edges.size, ops::CapEdges{ends.sorted(), most, edges.keys.data()});
}

}  // namespace smoothcut
