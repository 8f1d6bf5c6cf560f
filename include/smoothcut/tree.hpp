// The default method's tree of clusters.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

namespace smoothcut {

/// Nested partitions of the nodes. The clusters of the finest are the leaves.
struct Tree {
  struct Level {
    std::vector<std::int32_t> of_leaves;  ///< Each leaf's cluster; numbered from 0, largest cluster first.
    std::int64_t clusters = 0;
    double modularity = 0;
  };

  std::vector<std::int32_t> leaves;  ///< Each node's.
  std::vector<Level> levels;         ///< From coarse to fine.
  std::size_t chosen = 0;            ///< The level that is the result.
  /// Pairs of leaves. Joining them in this order passes through every level, and ends with one cluster.
  std::vector<std::pair<std::int32_t, std::int32_t>> joins;
};

/// Each node's cluster at one of the levels.
std::vector<std::int32_t> level_of(const Tree& tree, std::size_t level);

/// Each node's cluster when so many are left; numbered from 0, largest cluster first. It needs no fit and no device.
/// Throws InputError unless that is from 1 to the number of leaves.
std::vector<std::int32_t> cut(const Tree& tree, std::int64_t clusters);

}  // namespace smoothcut
