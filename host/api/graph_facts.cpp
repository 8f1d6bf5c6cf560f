#include "smoothcut/graph_facts.hpp"

#include <algorithm>

#include "host/core/refuse.hpp"
#include "host/core/threads.hpp"
#include "host/graph/graph.hpp"
#include "host/nodes/validate.hpp"

namespace smoothcut {
namespace {

std::vector<int64_t> component_sizes(const SparseMatrix& edges) {
  std::vector<int32_t> parents(edges.rows());
  std::iota(parents.begin(), parents.end(), 0);
  const auto root = [&](int32_t node) {
    while (parents[node] != node) node = parents[node] = parents[parents[node]];
    return node;
  };
  for (int32_t row = 0; row < edges.rows(); ++row) {
    for (int64_t e = edges.offsets[row]; e < edges.offsets[row + 1]; ++e) {
      const int32_t a = root(row);
      const int32_t b = root(edges.indices[e]);
      parents[std::max(a, b)] = std::min(a, b);
    }
  }
  std::vector<int64_t> sizes(edges.rows());
  for (int32_t node = 0; node < edges.rows(); ++node) ++sizes[root(node)];
  std::erase(sizes, 0);
  std::ranges::sort(sizes, std::greater{});
  return sizes;
}

}  // namespace

GraphFacts describe_graph(Device& device, const SparseView& adjacency, Symmetrize symmetrize) {
  const ThreadLimit threads(device.threads());
  Backend& backend = device.backend();
  validate(adjacency, DenseView{.rows = adjacency.rows}, &backend);
  GraphFacts facts;
  const Graph graph(backend, adjacency, symmetrize, facts.counts);
  facts.degrees = graph.neighbour_counts();
  facts.component_sizes = component_sizes(download(backend, graph.edges(EdgeWeights::binary).view()));
  return facts;
}

double modularity(Device& device, const SparseView& adjacency, std::span<const int32_t> clusters,
                  Symmetrize symmetrize) {
  const ThreadLimit threads(device.threads());
  validate(adjacency, DenseView{.rows = adjacency.rows}, &device.backend());
  if (std::ssize(clusters) != adjacency.rows)
    refuse("there are {} clusters for {} nodes", clusters.size(), adjacency.rows);
  if (std::ranges::any_of(clusters, [&](int32_t cluster) { return cluster < 0 || cluster >= adjacency.rows; }))
    refuse("clusters must be numbered from 0 to {}", adjacency.rows - 1);
  InputCounts counts;
  return Graph(device.backend(), adjacency, symmetrize, counts).modularity(clusters);
}

}  // namespace smoothcut
