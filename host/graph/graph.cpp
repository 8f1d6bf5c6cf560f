#include "host/graph/graph.hpp"

#include <algorithm>

#include "host/nodes/blocks.hpp"
#include "host/nodes/resident.hpp"
#include "host/nodes/rows.hpp"

namespace smoothcut {
namespace {

// Relative weights count in full up to so many times their median, and by their logarithm beyond.
constexpr float kKnee = 3;

// That of a sample, in a large graph.
float median_weight(const Share& share, const Csr& graph) {
  constexpr int64_t kSampled = 16'384;
  Backend& backend = share.backend();
  // The diagonal's zeros are drawn too.
  const int64_t entries = graph.all_entries();
  const int64_t wanted = std::min(entries, kSampled * (entries / (entries - share.total())));
  const Buffer<float> drawn(backend, ceil_div(wanted * graph.entries, entries));
  backend.for_each(drawn.size(), ops::SampleWeights{graph, drawn.size(), {0, ops::Purpose::panel}, drawn.data()});
  std::vector<float> weights = share.joined(drawn.download());
  std::erase(weights, 0.0F);
  const auto median = weights.begin() + std::ssize(weights) / 2;
  std::ranges::nth_element(weights, median);
  return weights.empty() ? 1 : *median;
}

}  // namespace

Graph::Graph(Backend& backend, const SparseView& adjacency, Symmetrize symmetrize, InputCounts& counts)
    : backend_(backend), share_(Share::of_input(backend, adjacency.rows)), loops_(backend, adjacency.rows) {
  const int64_t rows = adjacency.rows;
  const ResidentCsr resident(backend, adjacency);
  Csr stored = resident.view();
  const ValueCounts values = count_values(backend, stored);
  const bool has_values = share_.any(values.ones < stored.entries);
  if (!has_values) stored.values = nullptr;
  const bool repeats_add = !adjacency.values.empty() && !adjacency.pattern;
  const bool sums = symmetrize == Symmetrize::sum;

  BothWays both(backend, stored);
  both.sorted.first = share_.first();
  const CsrBuffer incoming = join_transposes(share_, std::move(both.transpose), has_values);
  const bool weighted = share_.any(values.zeros + values.ones < stored.entries ||
                                   (repeats_add && find_first(backend, rows, ops::UnsortedRow{both.sorted, 1}) >= 0));
  const Buffer<float> repeats(backend, rows);
  const ops::MergeDirections merged{both.sorted, incoming.view(), weighted, sums, loops_.data(), repeats.data()};
  matrix_ = as_block(share_, build_rows(backend, rows, nodes(), merged, weighted || sums));
  const int64_t links = structure().all_entries() - nodes();
  if ((weighted || sums) && links > 0) {
    median_ = median_weight(share_, structure());
    relative_.knee = ops::bounded(double{kKnee} * median_);
    const Buffer<double> total(backend, 1);
    backend.reduce(1, structure().entries, ops::SumWeights{structure().values, relative_, total.data()});
    relative_.per_unit = static_cast<double>(links) / share_.sum(total.download().front());
  }

  counts.nodes = nodes();
  counts.edges = links / 2;
  counts.isolated_nodes = share_.sum(std::ranges::count(neighbour_counts(), 0));
  counts.self_loops = nodes() - share_.sum(count_values(backend, {.entries = rows, .values = loops_.data()}).zeros);
  counts.repeated_edges = static_cast<int64_t>(share_.sum(sum_of(backend, repeats.data(), rows)));
  counts.zero_weight_edges = share_.sum(values.zeros);
}

std::vector<int32_t> Graph::neighbour_counts() const {
  const std::vector<int64_t> offsets = download(backend_, structure().offsets, share_.count() + 1);
  std::vector<int32_t> counts(share_.count());
  for (size_t row = 0; row < counts.size(); ++row)
    counts[row] = static_cast<int32_t>(offsets[row + 1] - offsets[row] - 1);
  return counts;
}

// Outside `stored`, weights have no unit: next to the identity in A + I, a typical edge weighs about 1.
ops::WeightedGraph Graph::weighted(EdgeWeights weights, double loop, SelfLoops self_loops) const {
  using Kind = ops::WeightRule::Kind;
  const ops::WeightRule rule = weights == EdgeWeights::relative ? relative_
                               : weights == EdgeWeights::log    ? ops::WeightRule{Kind::log, 1.0 / median_}
                               : weights == EdgeWeights::binary ? ops::WeightRule{Kind::binary}
                                                                : ops::WeightRule{Kind::linear};
  return {structure(), rule, loop, self_loops == SelfLoops::keep ? loops_.data() : nullptr};
}

Buffer<double> Graph::degrees(const ops::WeightedGraph& matrix) const {
  Buffer<double> sums(backend_, share_.count());
  backend_.for_each(share_.count(), ops::Degrees{matrix, sums.data()});
  return sums;
}

CsrBuffer Graph::filter(EdgeWeights weights, SelfLoops self_loops, const FilterShape& shape) const {
  const ops::WeightedGraph matrix = weighted(weights, shape.loop, self_loops);
  const Buffer<double> sums = degrees(matrix);
  const double extra = shape.regularisation > 0
                           ? shape.regularisation * share_.sum(sum(sums.download())) / static_cast<double>(nodes())
                           : 0;
  const Buffer<float> scales(backend_, nodes());
  backend_.for_each(share_.count(), ops::InverseRoots{sums.data(), extra, scales.data() + share_.first()});
  if (!shape.random_walk) share_.spread(scales.data());
  CsrBuffer filter(structure(), Buffer<float>(backend_, structure().entries));
  backend_.for_each(share_.count(),
                    ops::FilterValues{matrix, scales.data(), shape.mixing, shape.random_walk, filter.values()});
  return filter;
}

CsrBuffer Graph::adjacency(EdgeWeights weights, double loop) const {
  CsrBuffer matrix(structure(), Buffer<float>(backend_, structure().entries));
  backend_.for_each(share_.count(), ops::FilterValues{weighted(weights, loop), nullptr, 1, false, matrix.values()});
  return matrix;
}

CsrBuffer Graph::edges(EdgeWeights weights) const {
  return build_rows(backend_, nodes(), nodes(), ops::HigherNeighbours{weighted(weights)},
                    structure().values != nullptr);
}

void Graph::schedule_by(std::span<const int32_t> groups) {
  const Buffer<int32_t> indices(backend_, groups);
  const int64_t rows = share_.count();
  if (rows == 0) return;
  const Buffer<int64_t> one_each(backend_, rows + 1);
  backend_.for_each(rows + 1, ops::Iota<int64_t>{one_each.data()});
  const Buffer<int64_t> starts(backend_, std::ranges::max(groups) + 2);
  if (schedule_.size() == 0) schedule_ = Buffer<int32_t>(backend_, rows);
  backend_.transpose(
      {{rows, starts.size() - 1, rows, one_each.data(), indices.data()}, starts.data(), schedule_.data()});
  matrix_.set_schedule(schedule_.data());
}

double Graph::modularity(std::span<const int32_t> clusters) const {
  if (structure().all_entries() == nodes()) return 0;
  const std::vector<double> strengths = degrees(weighted(EdgeWeights::stored)).download();
  const Buffer<double> inside(backend_, share_.count());
  backend_.for_each(inside.size(),
                    ops::WeightInside{structure(), Buffer<int32_t>(backend_, clusters).data(), inside.data()});
  const double total = share_.sum(sum(strengths));
  std::vector<double> shares(std::ranges::max(clusters) + 1);
  for (size_t row = 0; row < strengths.size(); ++row) shares[clusters[share_.first() + row]] += strengths[row] / total;
  shares = share_.sum(std::move(shares));
  return share_.sum(sum(inside.download())) / total -
         std::inner_product(shares.begin(), shares.end(), shares.begin(), 0.0);
}

}  // namespace smoothcut
