// One round of HoLe's structure learning. Any method's embedding and clusters can feed it.
#pragma once

#include "host/methods/hole/pair_selection.hpp"

namespace smoothcut {

struct Clustered {
  ConstMatrix points;  ///< Their dot product is the similarity.
  std::span<const int32_t> labels;
  std::span<const float> confidence;
};

/// Changes `edges` for round 1, 2, ...:
/// - correlation estimation keeps the most confident gamma + 0.01 round of each cluster;
/// - recovery links, among n_c kept nodes, the best xi (1 + round) nnz(A_0) n_c / n pairs that the input lacks;
/// - removal drops the least similar eta (1 - 0.05 round) of the edges, but never more than were added;
/// - a node left with no edge is linked to its most similar node and its most similar original neighbour.
Round rewire(Backend& backend, const InputEdges& input, KeyList& edges, const Clustered& clustered,
             const Rewiring& options, int round, uint64_t seed, const Monitor& monitor);

}  // namespace smoothcut
