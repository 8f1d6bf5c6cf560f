#pragma once

#include "host/methods/auto/ground.hpp"
#include "host/model/statistics.hpp"

namespace smoothcut {

/// What places new nodes: all of Statistics but its doubts and witnesses. `blocks` is the full block model of the
/// labels, or null if they are too many for it.
Statistics learn_statistics(const Problem& problem, const Ground& ground, const Labels& labels, const Tree& tree,
                            const BlockFit* blocks, int32_t order);

}  // namespace smoothcut
