#pragma once

#include "host/core/monitor.hpp"
#include "host/methods/hole/edge_set.hpp"

namespace smoothcut {

/// How many nodes are scored at a time, each against so many others.
inline int64_t panel_height(const Backend& backend, int64_t others) {
  return std::clamp<int64_t>(backend.traits().working_set / 128 / greater<int64_t>(others, 1), 96, 1024);
}

struct SelectionPlan {
  int64_t pairs = 0;
  /// Up to this many nodes, every pair is scored. More are put in the order of their k-means cells, and each is
  /// scored against the 2,048 that follow it, which are mostly its near neighbours.
  int64_t exact_nodes = 16'384;
  uint64_t seed = 0;
};

/// The pairs among `nodes` with the largest dot products that `original` lacks, or all there are; best first, and on
/// ties in the order of the list. Only those that beat the best so far are ever stored or sorted.
KeyList best_pairs(Backend& backend, ConstMatrix points, std::vector<int32_t> nodes, const KeyList& original,
                   const SelectionPlan& plan, const Monitor& monitor);

/// Keeps an edge only if it is among the first `most` of both its ends. The others become zero.
void cap_edges(Backend& backend, const KeyList& edges, int64_t most);

}  // namespace smoothcut
