// Ways to cut an embedding into k clusters.
#pragma once

#include "host/support.hpp"
#include "kernels/buffer.hpp"

namespace smoothcut {

struct PrincipalComponents {
  MatrixBuffer scores;             ///< Largest first.
  std::vector<double> deviations;  ///< At least a hundredth of the first.

  MatrixBuffer leading(Backend& backend, int64_t count) const;
  MatrixBuffer whitened(Backend& backend, int64_t count) const;
};

/// With `by_direction`, of the rows at unit length.
PrincipalComponents principal_components(Backend& backend, ConstMatrix rows, bool by_direction, int64_t count);

/// A quick k-means: it runs on a sample, and every point then takes its nearest centre.
std::vector<int32_t> quick_kmeans(Backend& backend, ConstMatrix points, int32_t clusters, int32_t restarts,
                                  uint64_t seed, const Monitor& monitor);

enum class Linkage : std::uint8_t {
  ward,
  ward_per_nat,  ///< Ward's cost over the label entropy that the join saves, which spares small clusters.
  average,       ///< The largest dot product of centres.
};

/// Joins clusters, cheapest pair first, until at most `clusters` are left.
std::vector<int32_t> join_clusters(Backend& backend, ConstMatrix points, std::span<const int32_t> labels,
                                   int64_t clusters, Linkage linkage);

/// Three partitions. k-means suits equal sizes; cutting into 2k + 2 pieces and joining them finds unequal ones.
/// Words differ in direction, so take them `by_direction`; measurements differ in size too.
std::vector<std::vector<int32_t>> cuts(Backend& backend, ConstMatrix embedding, int32_t clusters, bool by_direction,
                                       uint64_t seed, const Monitor& monitor);

}  // namespace smoothcut
