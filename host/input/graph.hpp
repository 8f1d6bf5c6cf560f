// The input as an undirected graph, and the filters made from it.
#pragma once

#include <span>
#include <vector>

#include "smoothcut/cluster.hpp"

namespace smoothcut {

struct Graph {
  SparseMatrix adjacency;    ///< Symmetric, with sorted rows, positive weights and no self-loops.
  std::vector<float> loops;  ///< The weight of each node's self-loop.

  std::int64_t nodes() const { return adjacency.rows(); }
};

/// Merges directions and repeats, and counts what it met.
Graph undirected(const SparseView& adjacency, Symmetrize symmetrize, InputCounts& counts);

/// (1 - mixing) I + mixing D^-1/2 (A + loop I) D^-1/2, where D holds the degrees of A + loop I, each raised by
/// `regularisation` times their mean. The defaults give the low-pass filter of NAS-GC, AS-GC and AGC.
struct FilterShape {
  double mixing = 0.5;
  double loop = 1;
  double regularisation = 0;
  bool random_walk = false;  ///< D^-1 on the left in place of D^-1/2 on both sides; then it is not symmetric.
};

SparseMatrix low_pass_filter(const Graph& graph, EdgeWeights weights, SelfLoops self_loops,
                             const FilterShape& shape = {});

/// The adjacency's values under a rule for weights.
std::vector<float> edge_weights(const Graph& graph, EdgeWeights weights);

/// The sum of each row's values, or with a power of 2 of their squares.
std::vector<float> row_sums(std::span<const std::int64_t> offsets, std::span<const float> values, int power);

/// A + I, as the features of a graph that has none.
SparseMatrix neighbour_features(const Graph& graph, EdgeWeights weights);

/// Newman's modularity, with weights and without self-loops. Zero for a graph with no edges.
double modularity(const Graph& graph, std::span<const std::int32_t> clusters);

}  // namespace smoothcut
