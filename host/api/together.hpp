// What ranks settle before they share a job.
#pragma once

#include <functional>

#include "kernels/backend.hpp"
#include "smoothcut/layout.hpp"

namespace smoothcut {

/// If the work throws InputError or MemoryError on any rank, all throw that of the lowest. It must not use the ranks.
void together(Backend& backend, const std::function<void()>& work);

/// Throws InputError, on all ranks, unless their blocks are valid and make one graph, and their devices compute alike.
/// Gives all the least of their memory limits, and returns the number of nodes.
int64_t validate_blocks(Backend& backend, const Layout& layout, const FeatureView& features);

}  // namespace smoothcut
