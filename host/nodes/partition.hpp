#pragma once

#include <span>
#include <vector>

#include "smoothcut/data.hpp"

namespace smoothcut {

/// The number of nodes with each label from 0 to the largest.
std::vector<std::int64_t> cluster_sizes(std::span<const std::int32_t> labels);

/// The number of clusters that have nodes.
std::int64_t cluster_count(std::span<const std::int32_t> labels);

/// Numbers the clusters that have nodes from 0, largest first; of two equal ones, first that with the lowest node.
std::vector<std::int32_t> largest_first(std::span<const std::int32_t> labels);

/// Times a matrix, it gives the mean row of each cluster that has nodes.
SparseMatrix cluster_averaging(std::span<const std::int32_t> labels);

}  // namespace smoothcut
