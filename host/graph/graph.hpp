// The input as an undirected graph on the device, and the filters made from it.
#pragma once

#include <span>

#include "host/nodes/share.hpp"
#include "host/nodes/sparse.hpp"
#include "smoothcut/cluster.hpp"

namespace smoothcut {

/// (1 - mixing) I + mixing D^-1/2 (A + loop I) D^-1/2, where D holds the degrees of A + loop I, each raised by
/// `regularisation` times their mean. The defaults give the low-pass filter of NAS-GC, AS-GC and AGC.
struct FilterShape {
  double mixing = 0.5;
  double loop = 1;
  double regularisation = 0;
  bool random_walk = false;  ///< D^-1 on the left in place of D^-1/2 on both sides; then it is not symmetric.
};

/// The matrices that it gives share its indices, so it must outlive them.
class Graph {
 public:
  /// Merges directions and repeats, and counts what it met. On ranks, each brings a block of rows.
  Graph(Backend& backend, const SparseView& adjacency, Symmetrize symmetrize, InputCounts& counts);

  const Share& share() const { return share_; }
  int64_t nodes() const { return share_.total(); }
  /// As kernels/ops/graph.hpp lays it out, with the stored weights, or none if they are all 1.
  const Csr& structure() const { return matrix_.view(); }
  /// Of the share's rows.
  std::vector<int32_t> neighbour_counts() const;

  CsrBuffer filter(EdgeWeights weights, SelfLoops self_loops, const FilterShape& shape = {}) const;
  /// A + loop I
  CsrBuffer adjacency(EdgeWeights weights, double loop = 0) const;
  /// Each edge once, in the row of its lower end. It has indices of its own.
  CsrBuffer edges(EdgeWeights weights) const;

  /// Makes the matrices that it gives from now on take the rows of one group after another. If neighbours mostly
  /// share a group, the rows that a product gathers then stay in the cache. No result changes.
  void schedule_by(std::span<const int32_t> groups);

  /// Newman's modularity, with weights and without self-loops. Zero for a graph with no edges.
  double modularity(std::span<const int32_t> clusters) const;

 private:
  ops::WeightedGraph weighted(EdgeWeights weights, double loop = 0, SelfLoops self_loops = SelfLoops::drop) const;
  Buffer<double> degrees(const ops::WeightedGraph& matrix) const;

  Backend& backend_;
  Share share_;
  Buffer<float> loops_;  // The weight of each node's self-loop.
  CsrBuffer matrix_;
  float median_ = 1;
  ops::WeightRule relative_{ops::WeightRule::Kind::linear};
  Buffer<int32_t> schedule_;
};

}  // namespace smoothcut
