#pragma once

#include "host/input/features.hpp"
#include "host/input/graph.hpp"
#include "host/stages/signal.hpp"
#include "host/stages/svd.hpp"

namespace smoothcut {

/// What the graph and its features say, free of their units: all that choosing without labels may look at. It does
/// not depend on the seed, so the scores of different runs can be compared.
struct Evidence {
  /// `prepared` and `columns` must come from the full preparation, and outlive this.
  Evidence(Backend& device, const Monitor& progress, const Graph& input, EdgeWeights rule, const Features& prepared,
           const FeatureStatistics& columns, int32_t most_clusters);

  int64_t nodes() const { return features.rows(); }
  /// The reduced features under the lazy random walk, from order 0.
  Signal signal() const { return {backend, monitor, walk.view(), reduced, 0}; }

  Backend& backend;
  const Monitor& monitor;
  const Graph& graph;
  EdgeWeights weights;
  const Features& features;
  const FeatureStatistics& statistics;

  CsrBuffer walk;
  CsrBuffer adjacency;
  Buffer<float> degrees;
  Buffer<float> weight_squares;  ///< For each node, the sum of its edges' squared weights.

  Features reduced;    ///< At most 128 columns, by the truncated SVD.
  MatrixBuffer white;  ///< Their principal components at unit variance; zero for a node with no features.
  Buffer<float> white_squares;

  // For word-like features only.
  Buffer<float> lengths;
  Buffer<float> word_shares;
  Buffer<float> typical_uses;
};

/// The rows' coordinates along their leading `rank` singular directions.
MatrixBuffer reduce_columns(Backend& backend, const LinearMap& rows, int64_t rank, uint64_t seed, int32_t iterations,
                            const Monitor& monitor);

}  // namespace smoothcut
