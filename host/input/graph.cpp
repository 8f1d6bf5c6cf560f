#include "host/input/graph.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <limits>
#include <numeric>

#include "host/support.hpp"

namespace smoothcut {
namespace {

// An edge as one of its ends sees it. The weight is negated if the edge was stored in the other end's row.
struct HalfEdge {
  int32_t neighbour;
  float weight;
  auto operator<=>(const HalfEdge&) const = default;
};

struct HalfEdges {
  std::vector<int64_t> offsets;
  std::unique_ptr<HalfEdge[]> items;
};

HalfEdges both_directions(const SparseView& adjacency) {
  const auto for_each_edge = [&](const auto& visit) {
#pragma omp parallel for schedule(dynamic, 1024) if (std::ssize(adjacency.indices) > kParallelItems)
    for (int32_t row = 0; row < adjacency.rows; ++row) {
      for (int64_t e = adjacency.offsets[row]; e < adjacency.offsets[row + 1]; ++e) visit(row, e);
    }
  };
  const auto take = [](int64_t& counter) { return std::atomic_ref(counter).fetch_add(1, std::memory_order_relaxed); };

  // A row has its own entries first, in place, and then those that name it.
  std::vector<int64_t> next(adjacency.rows);
  for_each_edge([&](int32_t /*row*/, int64_t e) { take(next[adjacency.indices[e]]); });
  HalfEdges edges{std::vector<int64_t>(adjacency.rows + 1),
                  std::make_unique_for_overwrite<HalfEdge[]>(2 * adjacency.indices.size())};
  for (int64_t row = 0; row < adjacency.rows; ++row) {
    const int64_t incoming = next[row];
    next[row] = edges.offsets[row] + adjacency.offsets[row + 1] - adjacency.offsets[row];
    edges.offsets[row + 1] = next[row] + incoming;
  }
  for_each_edge([&](int32_t row, int64_t e) {
    edges.items[edges.offsets[row] + e - adjacency.offsets[row]] = {adjacency.indices[e], adjacency.values[e]};
    edges.items[take(next[adjacency.indices[e]])] = {row, -adjacency.values[e]};
  });
  return edges;
}

float bounded(double weight) { return static_cast<float>(std::min<double>(weight, std::numeric_limits<float>::max())); }

double mean_weight(const SparseMatrix& adjacency) {
  if (adjacency.values.empty()) return 1;
  return std::accumulate(adjacency.values.begin(), adjacency.values.end(), 0.0) /
         static_cast<double>(adjacency.values.size());
}

// Outside `stored`, weights have no unit: next to the identity in A + I, a typical edge weighs about 1.
auto weight_rule(const SparseMatrix& adjacency, EdgeWeights rule) {
  double unit = rule == EdgeWeights::relative ? mean_weight(adjacency) : 1;
  if (rule == EdgeWeights::log && !adjacency.values.empty()) {
    std::vector<float> sorted = adjacency.values;
    const auto middle = sorted.begin() + std::ssize(sorted) / 2;
    std::ranges::nth_element(sorted, middle);
    unit = *middle;
  }
  return [=](float weight) -> double {
    if (rule == EdgeWeights::binary) return weight > 0 ? 1 : 0;
    return rule == EdgeWeights::log ? std::log2(1 + weight / unit) : weight / unit;
  };
}

}  // namespace

Graph undirected(const SparseView& adjacency, Symmetrize symmetrize, InputCounts& counts) {
  const int64_t nodes = adjacency.rows;
  const bool parallel = std::ssize(adjacency.indices) > kParallelItems;
  const bool weighted = std::ranges::any_of(adjacency.values, [](float weight) { return weight != 0 && weight != 1; });
  HalfEdges edges = both_directions(adjacency);

  Graph graph{.adjacency = {.cols = nodes, .offsets = std::vector<int64_t>(nodes + 1)},
              .loops = std::vector<float>(nodes)};
  std::vector<int64_t>& offsets = graph.adjacency.offsets;
  int64_t repeats = 0;
#pragma omp parallel for schedule(dynamic, 256) reduction(+ : repeats) if (parallel)
  for (int32_t row = 0; row < nodes; ++row) {
    HalfEdge* const begin = edges.items.get() + edges.offsets[row];
    HalfEdge* const end = edges.items.get() + edges.offsets[row + 1];
    std::sort(begin, end);
    HalfEdge* kept = begin;
    for (const HalfEdge* edge = begin; edge != end;) {
      const int32_t neighbour = edge->neighbour;
      double out = 0;
      double in = 0;
      for (; edge != end && edge->neighbour == neighbour; ++edge) {
        repeats += edge->weight > 0 && out > 0 ? 1 : 0;
        double& total = edge->weight > 0 ? out : in;
        total = weighted ? total + std::abs(edge->weight) : std::max<double>(total, std::abs(edge->weight));
      }
      if (neighbour == row) {
        graph.loops[row] = bounded(out);
      } else if (out + in > 0) {
        *kept++ = {neighbour, bounded(symmetrize == Symmetrize::sum ? out + in : std::max(out, in))};
      }
    }
    offsets[row + 1] = kept - begin;
  }
  counts.isolated_nodes = std::count(offsets.begin() + 1, offsets.end(), 0);
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());

  graph.adjacency.indices.resize(offsets.back());
  graph.adjacency.values.resize(offsets.back());
#pragma omp parallel for schedule(dynamic, 1024) if (parallel)
  for (int64_t row = 0; row < nodes; ++row) {
    for (int64_t e = offsets[row]; e < offsets[row + 1]; ++e) {
      const HalfEdge edge = edges.items[edges.offsets[row] + e - offsets[row]];
      graph.adjacency.indices[e] = edge.neighbour;
      graph.adjacency.values[e] = edge.weight;
    }
  }
  counts.nodes = nodes;
  counts.edges = offsets.back() / 2;
  counts.self_loops = nodes - std::ranges::count(graph.loops, 0.0F);
  counts.repeated_edges = repeats;
  counts.zero_weight_edges = std::ranges::count(adjacency.values, 0.0F);
  return graph;
}

SparseMatrix low_pass_filter(const Graph& graph, EdgeWeights weights, SelfLoops self_loops, const FilterShape& shape) {
  const SparseMatrix& adjacency = graph.adjacency;
  const int64_t nodes = graph.nodes();
  const bool parallel = std::ssize(adjacency.indices) > kParallelItems;
  const auto weight = weight_rule(adjacency, weights);
  const auto loop = [&](int64_t node) {
    return shape.loop + (self_loops == SelfLoops::keep ? weight(graph.loops[node]) : 0);
  };

  std::vector<double> scales(nodes);
#pragma omp parallel for schedule(dynamic, 1024) if (parallel)
  for (int64_t row = 0; row < nodes; ++row) {
    double degree = loop(row);
    for (int64_t e = adjacency.offsets[row]; e < adjacency.offsets[row + 1]; ++e) degree += weight(adjacency.values[e]);
    scales[row] = degree;
  }
  const double extra =
      shape.regularisation * std::accumulate(scales.begin(), scales.end(), 0.0) / static_cast<double>(nodes);
  for (double& scale : scales) scale = scale + extra > 0 ? 1 / std::sqrt(scale + extra) : 0;

  // The diagonal entry comes first in each row.
  SparseMatrix filter{nodes, std::vector<int64_t>(nodes + 1), std::vector<int32_t>(adjacency.indices.size() + nodes),
                      std::vector<float>(adjacency.indices.size() + nodes)};
#pragma omp parallel for schedule(dynamic, 1024) if (parallel)
  for (int32_t row = 0; row < nodes; ++row) {
    int64_t at = adjacency.offsets[row] + row;
    filter.indices[at] = row;
    filter.values[at++] = static_cast<float>(1 - shape.mixing + shape.mixing * loop(row) * scales[row] * scales[row]);
    for (int64_t e = adjacency.offsets[row]; e < adjacency.offsets[row + 1]; ++e, ++at) {
      filter.indices[at] = adjacency.indices[e];
      filter.values[at] = static_cast<float>(shape.mixing * weight(adjacency.values[e]) *
                                             (scales[row] * scales[shape.random_walk ? row : adjacency.indices[e]]));
    }
    filter.offsets[row + 1] = at;
  }
  return filter;
}

std::vector<float> edge_weights(const Graph& graph, EdgeWeights weights) {
  const auto weight = weight_rule(graph.adjacency, weights);
  std::vector<float> values = graph.adjacency.values;
  for (float& value : values) value = static_cast<float>(weight(value));
  return values;
}

std::vector<float> row_sums(std::span<const int64_t> offsets, std::span<const float> values, int power) {
  std::vector<float> sums(offsets.size() - 1);
#pragma omp parallel for schedule(dynamic, 1024) if (std::ssize(values) > kParallelItems)
  for (size_t row = 0; row < sums.size(); ++row) {
    double total = 0;
    for (int64_t e = offsets[row]; e < offsets[row + 1]; ++e) total += power == 2 ? values[e] * values[e] : values[e];
    sums[row] = static_cast<float>(total);
  }
  return sums;
}

SparseMatrix neighbour_features(const Graph& graph, EdgeWeights weights) {
  const SparseMatrix& adjacency = graph.adjacency;
  const std::vector<float> values = edge_weights(graph, weights);
  SparseMatrix features{.cols = graph.nodes()};
  for (int32_t row = 0; row < graph.nodes(); ++row) {
    features.indices.insert(features.indices.end(), adjacency.indices.begin() + adjacency.offsets[row],
                            adjacency.indices.begin() + adjacency.offsets[row + 1]);
    features.values.insert(features.values.end(), values.begin() + adjacency.offsets[row],
                           values.begin() + adjacency.offsets[row + 1]);
    features.indices.push_back(row);
    features.values.push_back(1);
    features.offsets.push_back(std::ssize(features.indices));
  }
  return features;
}

double modularity(const Graph& graph, std::span<const int32_t> clusters) {
  const SparseMatrix& adjacency = graph.adjacency;
  if (adjacency.indices.empty()) return 0;
  std::vector<double> inside(graph.nodes());
  std::vector<double> degrees(graph.nodes());
#pragma omp parallel for schedule(dynamic, 1024) if (std::ssize(adjacency.indices) > kParallelItems)
  for (int64_t row = 0; row < graph.nodes(); ++row) {
    for (int64_t e = adjacency.offsets[row]; e < adjacency.offsets[row + 1]; ++e) {
      degrees[row] += adjacency.values[e];
      inside[row] += clusters[adjacency.indices[e]] == clusters[row] ? adjacency.values[e] : 0;
    }
  }
  const double total = std::accumulate(degrees.begin(), degrees.end(), 0.0);
  std::vector<double> shares(std::ranges::max(clusters) + 1);
  for (int64_t node = 0; node < graph.nodes(); ++node) shares[clusters[node]] += degrees[node] / total;
  return std::accumulate(inside.begin(), inside.end(), 0.0) / total -
         std::inner_product(shares.begin(), shares.end(), shares.begin(), 0.0);
}

}  // namespace smoothcut
