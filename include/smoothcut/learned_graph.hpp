// The graph that a method with rounds of rewiring has learned.
#pragma once

#include <span>
#include <vector>

#include "smoothcut/cluster.hpp"

namespace smoothcut {

/// The input's distinct edges after these rounds, ascending.
std::vector<Edge> learned_edges(const SparseView& adjacency, std::span<const Round> rounds);

/// Of the edges with both ends labelled, the share whose ends have one class: in the input, then after each round.
std::vector<double> edge_homophily(const SparseView& adjacency, std::span<const Round> rounds,
                                   std::span<const std::int32_t> labels);

}  // namespace smoothcut
