#pragma once

#include <memory>

#include "host/features/prepare.hpp"
#include "host/graph/graph.hpp"
#include "host/linalg/axes.hpp"
#include "host/plan/strategy.hpp"
#include "host/smoothing/signal.hpp"

namespace smoothcut {

/// What some nodes' edges and features say. Those are the jurors, and come first among the nodes that their edges
/// reach.
struct Testimony {
  int64_t jurors() const { return adjacency.view().rows; }
  int64_t reached() const { return adjacency.view().cols; }

  CsrBuffer adjacency;
  Buffer<float> degrees;
  Buffer<float> weight_squares;  ///< For each juror, the sum of its edges' squared weights.
  MatrixBuffer
      white;  ///< The reduced features' principal components at unit variance; zero for a node with no features.
  Buffer<float> white_squares;

  // Only for word-like features, and if all nodes are jurors.
  Buffer<float> lengths;
  Buffer<float> word_shares;
  Buffer<float> typical_uses;
};

/// What the graph and its features say, free of their units: all that choosing without labels may look at. It does
/// not depend on the seed, so the scores of different runs can be compared.
///
/// Candidates are judged on a panel. That is every node, or an even sample of jurors followed by a few neighbours of
/// each.
class Evidence {
 public:
  /// `prepared` must come from the full preparation, and outlive this.
  Evidence(Backend& device, const Monitor& progress, Graph& input, EdgeWeights rule, const PreparedFeatures& prepared,
           const Strategy& plan);

  int64_t nodes() const { return features.rows(); }
  bool is_sampled() const { return strategy.jurors < nodes(); }
  /// At most 128 columns.
  const Features& reduced() const { return reduced_ ? *reduced_ : features; }
  /// Found from an even sample of this many rows.
  PrincipalAxes principal_axes(bool by_direction, int64_t count) const;
  int64_t axis_rows() const { return lesser<int64_t>(nodes(), 32'768); }
  /// The first columns of Testimony::white, for all nodes.
  MatrixBuffer white(int64_t count) const;

  /// D^-1 (A + I). It need not be lazy, since a mean of orders cancels what oscillates.
  CsrBuffer random_walk() const { return graph.filter(weights, SelfLoops::drop, {.mixing = 1, .random_walk = true}); }
  /// The reduced features under that filter, from order 0.
  Signal signal(const CsrBuffer& walk) const { return {backend, monitor, walk.view(), reduced(), 0, strategy.packed}; }

  const Buffer<int32_t>& panel_nodes() const { return panel_nodes_; }
  const Testimony& panel() const { return *panel_; }
  /// Of all nodes. If the panel is a sample, it is made anew.
  std::shared_ptr<const Testimony> whole() const;

  Backend& backend;
  const Monitor& monitor;
  Graph& graph;
  EdgeWeights weights;
  const Features& features;
  const FeatureStatistics& statistics;
  const Strategy& strategy;

 private:
  std::shared_ptr<Testimony> testimony(CsrBuffer adjacency, MatrixBuffer white) const;
  MatrixBuffer whitened(MatrixBuffer scores, std::span<const double> text_lengths) const;
  void seat_jurors();

  std::optional<Features> reduced_;
  std::optional<PrincipalAxes> axes_;
  Buffer<int32_t> panel_nodes_;
  std::shared_ptr<const Testimony> panel_;
};

}  // namespace smoothcut
