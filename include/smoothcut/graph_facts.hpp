// What can be said of a graph without clustering it.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "smoothcut/cluster.hpp"

namespace smoothcut {

struct GraphFacts {
  InputCounts counts;                         ///< Those that concern nodes and edges.
  std::vector<std::int32_t> degrees;          ///< Each node's distinct neighbours.
  std::vector<std::int64_t> component_sizes;  ///< Largest first.
};

GraphFacts describe_graph(Device& device, const SparseView& adjacency, Symmetrize symmetrize = Symmetrize::max);

/// Newman's modularity, with weights and without self-loops. Clusters are numbered from 0 to below the nodes.
double modularity(Device& device, const SparseView& adjacency, std::span<const std::int32_t> clusters,
                  Symmetrize symmetrize = Symmetrize::max);

}  // namespace smoothcut
