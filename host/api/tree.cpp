#include "smoothcut/tree.hpp"

#include <algorithm>

#include "host/clustering/linkage.hpp"
#include "host/core/refuse.hpp"
#include "host/nodes/partition.hpp"

namespace smoothcut {
namespace {

std::vector<int32_t> of_nodes(const Tree& tree, const std::vector<int32_t>& of_leaves) {
  std::vector<int32_t> clusters(tree.leaves.size());
  std::ranges::transform(tree.leaves, clusters.begin(), [&](int32_t leaf) { return of_leaves.at(leaf); });
  return clusters;
}

}  // namespace

std::vector<int32_t> level_of(const Tree& tree, size_t level) {
  return of_nodes(tree, tree.levels.at(level).of_leaves);
}

std::vector<int32_t> cut(const Tree& tree, int64_t clusters) {
  const int64_t leaves = std::ssize(tree.joins) + 1;
  if (clusters < 1 || clusters > leaves)
    refuse("k is {}, and must be from 1 to the {} clusters of the tree's finest level", clusters, leaves);
  const auto is_leaf = [&](int32_t leaf) { return leaf >= 0 && leaf < leaves; };
  if (!std::ranges::all_of(tree.joins, [&](const Edge& pair) { return is_leaf(pair.first) && is_leaf(pair.second); }))
    refuse("the tree joins a leaf that it does not have");
  return largest_first(of_nodes(tree, groups_after(tree.joins, leaves, clusters)));
}

}  // namespace smoothcut
