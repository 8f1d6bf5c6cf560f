// What every partition of the default method is held to: stray components take no cluster, no cluster is below the
// least size, and where the edges decide, clusters are connected.
#pragma once

#include "host/graph/moves.hpp"

namespace smoothcut {

struct Components {
  Components(Backend& backend, const Csr& graph);

  Labels labels;
  Buffer<int64_t> sizes;
  int64_t largest = 0;
  int64_t second = 0;
};

/// A component is a stray if a typical cluster is so many times its size.
inline constexpr double kStrayRatio = 20;

/// The least size of a component that is no stray beside clusters of this size. The largest never is one.
int64_t least_component(const Components& components, double cluster_size);
/// The size of the cluster that a random node is in.
double typical_size(std::span<const int64_t> sizes);

/// The places in `nodes` of those that lie in components of at least so many.
Buffer<int32_t> outside_strays(Backend& backend, const Components& components, int64_t least,
                               const Buffer<int32_t>& nodes, int64_t count);

/// Takes the nodes of smaller components out of their clusters, and closes the gaps.
void drop_strays(Backend& backend, const Components& components, int64_t least, Labels& labels);
/// Keeps only the largest piece of each cluster in each component. Every node must have a cluster.
void drop_loose_pieces(Backend& backend, const Csr& graph, const Components& components, Labels& labels);

/// Gives every node a cluster: along the edges where one can be reached. Any other component joins, whole, the cluster
/// with the nearest centre in `points` or, if those have no columns, the largest.
void place_all(Backend& backend, const Links& links, const Components& components, ConstMatrix points, Labels& labels,
               const Monitor& monitor);

}  // namespace smoothcut
