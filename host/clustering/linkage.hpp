// Joining clusters pair by pair. This works on the host, with a row for each cluster.
#pragma once

#include <span>
#include <vector>

#include "smoothcut/cluster.hpp"

namespace smoothcut {

/// Pairs of clusters, in the order in which their groups are joined. No pair is in one group before its turn.
using Joins = std::vector<Edge>;

/// Average linkage: first the two groups with the most weight between them for the product of their volumes. Groups
/// with no link are joined last, the smallest first. With `parents`, only those of one parent are, and `links` must
/// have no entry between others.
Joins join_by_links(const SparseMatrix& links, std::span<const std::int64_t> volumes,
                    std::span<const std::int32_t> parents = {});

enum class Linkage : std::uint8_t {
  ward_per_nat,  ///< Ward's cost over the label entropy that the join saves, which spares small clusters.
  average,       ///< The largest dot product of centres.
};

/// By the centres, from each cluster's sum of its rows. Clusters without nodes come first.
Joins join_by_centres(const DenseMatrix& sums, std::span<const std::int64_t> sizes, Linkage linkage);

/// Each cluster's group, from 0, once so many are left or the joins run out.
std::vector<std::int32_t> groups_after(std::span<const Edge> joins, std::int64_t clusters, std::int64_t left);

}  // namespace smoothcut
