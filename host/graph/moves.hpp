// Local moves: a node, or a whole cluster, weighs only the clusters that it has edges to. Time follows the edges.
#pragma once

#include "host/core/monitor.hpp"
#include "host/nodes/labels.hpp"

namespace smoothcut {

/// A processor finds a run's first row by bisection, which long runs repay. A GPU needs many threads.
inline ops::EntryRuns entry_runs(const Backend& backend, const Csr& matrix) {
  return {matrix, backend.traits().shares_host_memory && matrix.entries > (1 << 20) ? 256 : 32};
}

/// A symmetric matrix with its degrees, in the fixed point of kernels/links.hpp.
struct Links {
  /// The matrix must outlive this.
  Links(Backend& backend, const Csr& matrix);
  /// With the degrees of the graph that the matrix was made from, which may be above its own.
  Links(Backend& backend, CsrBuffer matrix, Buffer<int64_t> whole_degrees, double whole_volume)
      : graph(matrix.view()),
        share(backend, graph),
        degrees(std::move(whole_degrees)),
        volume(whole_volume),
        storage(std::move(matrix)) {}

  Csr graph;
  Share share;
  Buffer<int64_t> degrees;  ///< Of all nodes.
  double volume;            ///< Their sum, and at least 1.
  CsrBuffer storage;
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
};

/// Moves each node to the cluster that adds most to the modularity. The labels that it leaves have no gaps.
void move_nodes(Backend& backend, const Links& links, Labels& labels, const MoveOptions& options,
                const Monitor& monitor);
/// The same for whole clusters, as the nodes of their graph, `coarse`. If they are then markedly fewer, and it
/// costs little, that graph is coarsened and they move again. Returns each one's new cluster.
Labels move_clusters(Backend& backend, const Links& coarse, const MoveOptions& options, const Monitor& monitor);
/// Grows the clusters along the edges into the nodes that have none. Those that it cannot reach keep -1.
void grow_clusters(Backend& backend, const Links& links, Labels& labels, const Monitor& monitor);

/// The graph of the clusters. Its diagonal holds the weight inside each. Ranks share it if it is large.
Links coarsen(Backend& backend, const Links& links, const Labels& labels);
/// Only the edges inside the clusters, so that no move on it crosses them.
Links confine(Backend& backend, const Links& links, const Labels& labels);
/// All rows of a graph that `coarsen` gave, in host memory.
SparseMatrix download(Links coarse);

/// The components of the graph or, with labels, of each cluster; numbered by their lowest node.
Labels connected_pieces(Backend& backend, const Csr& graph, const Labels* labels = nullptr);

/// The most that any of these holds at a time, beside its arguments.
double move_bytes(const Backend& backend, int64_t nodes, int64_t entries);

}  // namespace smoothcut
