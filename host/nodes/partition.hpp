// Labels in host memory, as results have them.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace smoothcut {

/// The number of nodes with each label from 0 to the largest.
std::vector<std::int64_t> cluster_sizes(std::span<const std::int32_t> labels);

/// Numbers the clusters that have nodes from 0, largest first; of two equal ones, first that with the lowest node.
std::vector<std::int32_t> largest_first(std::span<const std::int32_t> labels);

}  // namespace smoothcut
