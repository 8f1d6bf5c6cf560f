#pragma once

#include "tests/simulator/machine/warp.hpp"

namespace simulator {

/// Runs a kernel's blocks on the host's threads. Blocks, and the warps of each, start in a shuffled order.
KernelCounts run_grid(const Launch& launch, uint64_t seed, bool counts_sectors);

}  // namespace simulator
