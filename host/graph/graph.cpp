#include "host/graph/graph.hpp"

#include <algorithm>

#include "host/nodes/resident.hpp"
#include "host/nodes/rows.hpp"
#include "host/nodes/sums.hpp"

namespace smoothcut {
namespace {

// Relative weights count in full up to so many times their median, and by their logarithm beyond.
constexpr float kKnee = 3;

// That of a sample, in a large graph.
float median_weight(Backend& backend, const Csr& graph) {
  constexpr int64_t kSampled = 16'384;
  // The diagonal's zeros are drawn too.
  const Buffer<float> drawn(backend,
                            std::min(graph.entries, kSampled * (graph.entries / (graph.entries - graph.rows))));
  backend.for_each(drawn.size(), ops::SampleWeights{graph, drawn.size(), {0, ops::Purpose::panel}, drawn.data()});
  std::vector<float> weights = drawn.download();
  std::erase(weights, 0.0F);
  const auto median = weights.begin() + std::ssize(weights) / 2;
  std::ranges::nth_element(weights, median);
  return weights.empty() ? 1 : *median;
}

}  // namespace

Graph::Graph(Backend& backend, const SparseView& adjacency, Symmetrize symmetrize, InputCounts& counts)
    : backend_(backend), loops_(backend, adjacency.rows) {
  const int64_t nodes = adjacency.rows;
  const ResidentCsr resident(backend, adjacency);
  Csr stored = resident.view();
  const ValueCounts values = count_values(backend, stored);
  if (values.ones == stored.entries) stored.values = nullptr;
  const bool repeats_add = !adjacency.values.empty() && !adjacency.pattern;
  const bool sums = symmetrize == Symmetrize::sum;

  const BothWays both(backend, stored);
  const bool weighted = values.zeros + values.ones < stored.entries ||
                        (repeats_add && find_first(backend, nodes, ops::UnsortedRow{both.sorted, 1}) >= 0);
  const Buffer<float> repeats(backend, nodes);
  matrix_ = build_rows(
      backend, nodes, nodes,
      ops::MergeDirections{both.sorted, both.transpose.view(), weighted, sums, loops_.data(), repeats.data()},
      weighted || sums);
  if (structure().values != nullptr && structure().entries > nodes) {
    median_ = median_weight(backend, structure());
    relative_.knee = ops::bounded(double{kKnee} * median_);
    const Buffer<double> total(backend, 1);
    reduce_nodes(backend, 1, structure().entries, ops::SumWeights{structure().values, relative_, total.data()});
    relative_.per_unit = static_cast<double>(structure().entries - nodes) / total.download().front();
  }

  counts.nodes = nodes;
  counts.edges = (structure().entries - nodes) / 2;
  counts.isolated_nodes = std::ranges::count(neighbour_counts(), 0);
  counts.self_loops = nodes - count_values(backend, {.entries = nodes, .values = loops_.data()}).zeros;
  counts.repeated_edges = static_cast<int64_t>(sum_of(backend, repeats.data(), nodes));
  counts.zero_weight_edges = values.zeros;
}

std::vector<int32_t> Graph::neighbour_counts() const {
  const std::vector<int64_t> offsets = download(backend_, structure().offsets, nodes() + 1);
  std::vector<int32_t> counts(nodes());
  for (int64_t node = 0; node < nodes(); ++node)
    counts[node] = static_cast<int32_t>(offsets[node + 1] - offsets[node] - 1);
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
  Buffer<double> sums(backend_, nodes());
  backend_.for_each(nodes(), ops::Degrees{matrix, sums.data()});
  return sums;
}

CsrBuffer Graph::filter(EdgeWeights weights, SelfLoops self_loops, const FilterShape& shape) const {
  const ops::WeightedGraph matrix = weighted(weights, shape.loop, self_loops);
  const Buffer<double> sums = degrees(matrix);
  const double extra =
      shape.regularisation > 0 ? shape.regularisation * sum(sums.download()) / static_cast<double>(nodes()) : 0;
  const Buffer<float> scales(backend_, nodes());
  backend_.for_each(nodes(), ops::InverseRoots{sums.data(), extra, scales.data()});
  CsrBuffer filter(structure(), Buffer<float>(backend_, structure().entries));
  backend_.for_each(nodes(),
                    ops::FilterValues{matrix, scales.data(), shape.mixing, shape.random_walk, filter.values()});
  return filter;
}

CsrBuffer Graph::adjacency(EdgeWeights weights, double loop) const {
  CsrBuffer matrix(structure(), Buffer<float>(backend_, structure().entries));
  backend_.for_each(nodes(), ops::FilterValues{weighted(weights, loop), nullptr, 1, false, matrix.values()});
  return matrix;
}

CsrBuffer Graph::edges(EdgeWeights weights) const {
  return build_rows(backend_, nodes(), nodes(), ops::HigherNeighbours{weighted(weights)},
                    structure().values != nullptr);
}

void Graph::schedule_by(std::span<const int32_t> groups) {
  const Buffer<int32_t> indices(backend_, groups);
  std::vector<int64_t> offsets(nodes() + 1);
  std::iota(offsets.begin(), offsets.end(), 0);
  const Buffer<int64_t> one_each(backend_, offsets);
  const Buffer<int64_t> starts(backend_, std::ranges::max(groups) + 2);
  if (schedule_.size() == 0) schedule_ = Buffer<int32_t>(backend_, nodes());
  backend_.transpose(
      {{nodes(), starts.size() - 1, nodes(), one_each.data(), indices.data()}, starts.data(), schedule_.data()});
  matrix_.set_schedule(schedule_.data());
}

double Graph::modularity(std::span<const int32_t> clusters) const {
  if (structure().entries == nodes()) return 0;
  const std::vector<double> strengths = degrees(weighted(EdgeWeights::stored)).download();
  const Buffer<double> inside(backend_, nodes());
  backend_.for_each(nodes(), ops::WeightInside{structure(), Buffer<int32_t>(backend_, clusters).data(), inside.data()});
  const double total = sum(strengths);
  std::vector<double> shares(std::ranges::max(clusters) + 1);
  for (int64_t node = 0; node < nodes(); ++node) shares[clusters[node]] += strengths[node] / total;
  return sum(inside.download()) / total - std::inner_product(shares.begin(), shares.end(), shares.begin(), 0.0);
}

}  // namespace smoothcut
