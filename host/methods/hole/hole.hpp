#pragma once

#include "host/methods/description.hpp"

namespace smoothcut {

/// How many nodes each phase trains on: all, or a sample.
int64_t hole_training_nodes(const Options& shared, const Hole& options, int64_t nodes);

Fit fit_hole(const Problem& problem, const Hole& options);

}  // namespace smoothcut
