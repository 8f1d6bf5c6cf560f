// The part of a Model that places nodes, and that tells how a later graph differs from the fitted one.
#pragma once

#include "host/features/recipe.hpp"
#include "smoothcut/model.hpp"

namespace smoothcut {

struct Statistics {
  enum class Form : std::uint8_t {
    blocks,      ///< The full block model. A node's point holds what its features say for each cluster, as logits.
    planted,     ///< The planted model, for many clusters. Points are whitened features.
    prototypes,  ///< For clusters of any shape in the features: the centres of a fine level of the tree.
  };
  Form form = Form::blocks;

  GraphOrigin origin = GraphOrigin::given;
  EdgeWeights weights = EdgeWeights::relative;
  Symmetrize symmetrize = Symmetrize::max;
  int32_t neighbours = 0;   ///< In coordinates, if the number was given.
  bool uses_edges = true;   ///< False if they were made from the features, or set aside.
  bool is_aligned = false;  ///< Whether batches had their offsets taken out.
  bool columns_lead = false;
  Structure structure;

  /// A node's point is its prepared features times the projection, plus the shift. If the edges alone decided, points
  /// have no columns.
  Recipe recipe;
  DenseMatrix projection;
  std::vector<float> shift;

  int32_t order = 0;    ///< Of the smoothing.
  float retention = 0;  ///< The share of a point's offset from the mean that a step along an edge leaves.

  DenseMatrix centres;  ///< The mean point of each cluster, or of each prototype.
  std::vector<int32_t> owners;
  std::vector<float> log_shares;  ///< Of the nodes, for each centre.
  float variance = 1;             ///< Of a coordinate, around its centre.
  float reach = 0;                ///< A point at a greater squared distance from its centre fits no cluster,
  float largest_square = 0;       ///< nor does a row of prepared features with a greater squared length.

  DenseMatrix affinity;  ///< These two are the full block model's.
  float dependence = 0;

  static constexpr float kDoubtsPerNat = 4;
  std::vector<uint8_t> doubts;     ///< For each node, by how much another cluster led its own when it was put there.
  std::vector<int32_t> witnesses;  ///< One of its neighbours, or -1. Together they are a sample of the edges.
  std::vector<float> volumes;      ///< Each cluster's sum of degrees.

  bool uses_features() const { return projection.cols > 0; }
};

}  // namespace smoothcut
