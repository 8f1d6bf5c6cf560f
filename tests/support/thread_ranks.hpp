// Ranks as the threads of one process, with any back end. They check what real ones cannot: that all make the same
// call.
#pragma once

#include <functional>
#include <string>

#include "smoothcut/device.hpp"

namespace smoothcut::testing {

/// Runs the work on so many ranks, each with a device of its own. Throws what the first rank to fail threw, or
/// std::logic_error if their calls did not match.
void run_on_ranks(const std::string& backend, int ranks, const std::function<void(Device&, int)>& work,
                  std::int64_t memory_limit = 0);

}  // namespace smoothcut::testing
