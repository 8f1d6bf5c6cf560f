// Local moves: a node, or a whole cluster, weighs only the clusters that it has edges to. Time follows the edges.
#pragma once

#include "host/core/monitor.hpp"
#include "host/nodes/labels.hpp"

namespace smoothcut {

/// A symmetric matrix with its degrees, in the fixed point of kernels/links.hpp.
struct Links {
  /// The matrix must outlive this.
  Links(Backend& backend, const Csr& matrix);

  Csr graph;
  Share share;
  Buffer<int64_t> degrees;  ///< Of all nodes.
  double volume;            ///< Their sum, and at least 1.
};

/// The share of the edges' weight that stays inside the clusters, and the share that would if edges fell at random.
struct Cohesion {
  double inside = 0;
  double chance = 0;

  double modularity() const { return inside - chance; }
};

/// The links may be those of a sample of the nodes, with some edges of each; `degrees` are their whole ones.
Cohesion cohesion_of(Backend& backend, const Links& links, const Labels& labels, const int64_t* degrees);
inline double modularity(Backend& backend, const Links& links, const Labels& labels) {
  return cohesion_of(backend, links, labels, links.degrees.data()).modularity();
}

/// After each rank has moved its own nodes, makes the others' moves too.
void follow_ranks(const Share& share, const ops::Moves& moves);

struct MoveOptions {
  double resolution = 1;
  int32_t sweeps = 3;      ///< At most.
  double settled = 0.005;  ///< A sweep that moves less than this share of the nodes is the last.
  uint64_t seed = 0;
  const Labels* within = nullptr;  ///< Optional: clusters that no move crosses.
};

/// Moves each node to the cluster that adds most to the modularity. The labels that it leaves have no gaps. Returns
/// whether the first sweep found the nodes settled.
bool move_nodes(Backend& backend, const Links& links, Labels& labels, const MoveOptions& options,
                const Monitor& monitor);
/// The same for whole clusters, as the nodes of their graph, `coarse`. If they are then markedly fewer, and it
/// costs little, that graph is coarsened and they move again. Returns each one's new cluster.
Labels move_clusters(Backend& backend, const Csr& coarse, const MoveOptions& options, const Monitor& monitor);
/// Grows the clusters along the edges into the nodes that have none. Those that it cannot reach keep -1.
void grow_clusters(Backend& backend, const Links& links, Labels& labels, const Labels* within, const Monitor& monitor);

/// The graph of the clusters. Its diagonal holds the weight inside each. Ranks share it if it is large.
CsrBuffer coarsen(Backend& backend, const Csr& graph, const Labels& labels, const Labels* within = nullptr);
/// The same in host memory, with all its rows.
SparseMatrix coarse_table(Backend& backend, const Csr& graph, const Labels& labels, const Labels* within = nullptr);

/// The components of the graph or, with labels, of each cluster; numbered by their lowest node.
Labels connected_pieces(Backend& backend, const Csr& graph, const Labels* labels = nullptr);

/// The most that any of these holds at a time, beside its arguments.
double move_bytes(const Backend& backend, int64_t nodes, int64_t entries);

}  // namespace smoothcut
