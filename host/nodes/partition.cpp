#include "host/nodes/partition.hpp"

#include <algorithm>
#include <utility>

namespace smoothcut {

std::vector<int64_t> cluster_sizes(std::span<const int32_t> labels) {
  std::vector<int64_t> sizes(std::ranges::max(labels) + 1);
  for (const int32_t label : labels) ++sizes[label];
  return sizes;
}

std::vector<int32_t> largest_first(std::span<const int32_t> labels) {
  const std::vector<int64_t> sizes = cluster_sizes(labels);
  std::vector<int32_t> ranks(sizes.size(), -1);
  std::vector<int32_t> clusters;
  for (const int32_t label : labels) {
    if (std::exchange(ranks[label], 0) < 0) clusters.push_back(label);
  }
  std::ranges::stable_sort(clusters, std::greater{}, [&](int32_t label) { return sizes[label]; });
  for (int32_t rank = 0; rank < std::ssize(clusters); ++rank) ranks[clusters[rank]] = rank;
  std::vector<int32_t> renumbered(labels.size());
  std::ranges::transform(labels, renumbered.begin(), [&](int32_t label) { return ranks[label]; });
  return renumbered;
}

}  // namespace smoothcut
