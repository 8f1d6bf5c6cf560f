// What a partition is measured on: the edges and features of all nodes, or of an even sample.
#pragma once

#include "host/features/prepare.hpp"
#include "host/nodes/labels.hpp"

namespace smoothcut {

/// What naive Bayes needs of features that are words.
struct WordCounts {
  /// `words` must outlive this.
  WordCounts(Backend& backend, const Features& words, const FeatureStatistics& statistics);

  const Features& matrix;
  Buffer<float> lengths;  ///< Of each node's text.
  Buffer<float> shares;   ///< Of each word in all text.
  Buffer<float> typical;  ///< A word's mean value where it occurs.
};

/// Some nodes' edges and features. They come first among the nodes that their edges reach.
struct Observations {
  Observations(Backend& backend, CsrBuffer edges, MatrixBuffer whitened, const WordCounts* counts = nullptr);

  int64_t nodes() const { return share.total(); }
  int64_t reached() const { return adjacency.view().cols; }

  CsrBuffer adjacency;
  Share share;  ///< All that follows has a row or a value for each of its rows.
  Buffer<float> degrees;
  Buffer<float> weight_squares;  ///< For each node, the sum of its edges' squared weights.
  /// The features' principal components at unit variance; zero for a node that has none. It may have no columns.
  MatrixBuffer white;
  Buffer<float> white_squares;
  const WordCounts* words;  ///< Optional, and only if these are all nodes.
};

/// A sample alone holds almost no edges, so each of its nodes brings at most so many neighbours.
inline constexpr int64_t kSampledNeighbours = 6;

struct SampledEdges {
  Buffer<int32_t> nodes;  ///< The sample; then a neighbour for each entry, or all nodes if they are fewer.
  CsrBuffer adjacency;    ///< Its columns are places in that list.
};

/// `graph` has its diagonal first in each row.
SampledEdges sample_edges(Backend& backend, const Csr& graph, const Buffer<int32_t>& sample);

/// What the observations of so many nodes hold, beside their edges.
double observation_bytes(const Backend& backend, double nodes, double cols);

}  // namespace smoothcut
