#include "smoothcut/learned_graph.hpp"

#include <algorithm>

#include "host/core/refuse.hpp"
#include "host/methods/hole/edge_set.hpp"
#include "host/nodes/validate.hpp"

namespace smoothcut {

std::vector<Edge> learned_edges(const SparseView& adjacency, std::span<const Round> rounds) {
  const Device host;
  Backend& backend = host.backend();
  validate(adjacency, DenseView{.rows = adjacency.rows}, &backend);
  InputCounts counts;
  std::vector<Edge> edges =
      InputEdges(backend, Graph(backend, adjacency, Symmetrize::max, counts), EdgeWeights::binary).edges.edges();
  for (const Round& round : rounds) {
    std::erase_if(edges, [&](const Edge& edge) { return std::ranges::binary_search(round.removed, edge); });
    const auto middle = edges.insert(edges.end(), round.added.begin(), round.added.end());
    std::sort(middle, edges.end());
    std::inplace_merge(edges.begin(), middle, edges.end());
  }
  return edges;
}

std::vector<double> edge_homophily(const SparseView& adjacency, std::span<const Round> rounds,
                                   std::span<const int32_t> labels) {
  if (std::ssize(labels) != adjacency.rows) refuse("there are {} labels for {} nodes", labels.size(), adjacency.rows);
  double labelled = 0;
  double alike = 0;
  const auto count = [&](std::span<const Edge> edges, double sign) {
    for (const auto& [a, b] : edges) {
      if (labels[a] < 0 || labels[b] < 0) continue;
      labelled += sign;
      alike += labels[a] == labels[b] ? sign : 0;
    }
    return labelled > 0 ? alike / labelled : 0;
  };
  std::vector<double> shares{count(learned_edges(adjacency, {}), 1)};
  for (const Round& round : rounds) {
    count(round.removed, -1);
    shares.push_back(count(round.added, 1));
  }
  return shares;
}

}  // namespace smoothcut
