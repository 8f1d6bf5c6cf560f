#include "host/methods/hole/pair_selection.hpp"

#include <algorithm>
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

  // The best so far stay at the front of `ranks`, and each panel's survivors join them. Panels start small and
  // double, so that each brings about as many survivors as are wanted.
  const int64_t wanted = std::min(plan.pairs, count * band.reach);
  const int64_t most_rows = std::clamp<int64_t>(kLargestPanel / band.reach, 1, std::min<int64_t>(count, 1024));
  const MatrixBuffer scores(backend, most_rows, std::min(count, most_rows + band.reach));
  KeyList ranks(backend, wanted + most_rows * scores.view().cols);
  const KeyList spare(backend, wanted);
  ranks.size = 0;
  uint64_t floor = 0;
  int64_t height = std::clamp<int64_t>(2 * wanted / band.reach, 1, most_rows);
  for (int64_t first = 0; first < count; first += height, height = std::min(2 * height, most_rows)) {
    monitor.poll();
    const ConstMatrix own = rows.view().row_range(first, std::min(height, count - first));
    const ConstMatrix others = rows.view().row_range(first, std::min(own.rows + band.reach, count - first));
    const Matrix panel = scores.view().row_range(0, own.rows).col_range(0, others.rows);
    backend.multiply({.a = own, .b = others, .out = panel, .transpose_b = true});
    backend.for_each(panel,
                     ops::RankPairs{panel, first, band, floor, original.sorted(), ranks.keys.data() + ranks.size});
    ranks.size += panel.rows * panel.cols;
    ranks.tidy(backend);
    if (ranks.size < wanted) continue;
    backend.copy(spare.keys.data(), ranks.keys.data() + ranks.size - wanted, 8 * wanted);
    backend.copy(ranks.keys.data(), spare.keys.data(), 8 * wanted);
    ranks.size = wanted;
    floor = ranks.keys.download(0, 1).front();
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
