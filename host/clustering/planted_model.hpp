// The block model for many clusters: one rate of edges inside clusters and one between, and a Gaussian for whitened
// features. A node weighs only the two clusters that its edges favour, so time and memory follow the edges.
#pragma once

#include "host/clustering/odds.hpp"
#include "host/graph/moves.hpp"

namespace smoothcut {

/// Moves each node to its more probable cluster, for at most so many rounds. No cluster vanishes. `white` may have no
/// columns. There must be no gaps.
void refine_sparsely(Backend& backend, const Links& links, ConstMatrix white, Labels& labels, int rounds, uint64_t seed,
                     const Monitor& monitor);

/// For each node, of its two likeliest clusters and of all others together. There may be gaps.
Odds planted_logits(Backend& backend, const Links& links, ConstMatrix white, const Labels& labels);

}  // namespace smoothcut
