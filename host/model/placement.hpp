// Placing new nodes by a model's statistics, which stay as they are.
#pragma once

#include "host/features/prepare.hpp"
#include "host/graph/graph.hpp"
#include "host/model/membership.hpp"
#include "host/model/statistics.hpp"

namespace smoothcut {

/// Of the share's rows.
struct Points {
  MatrixBuffer rows;        ///< As Statistics says; zero for a node without features.
  Buffer<float> squares;    ///< Of the prepared features, which show what the projection hides.
  Buffer<float> described;  ///< Only in Arrivals.
};

Points points_of(Backend& backend, const Statistics& statistics, const PreparedFeatures& features);

struct Arrivals {
  const Share& share;
  const Graph* graph;                ///< Null if the statistics use no edges.
  Points points;                     ///< Without columns if they use no features.
  std::span<const int32_t> batches;  ///< Empty, or as in Layout.
  const Labels& known;               ///< -1 for a new node.
};

/// Returns every node's cluster, and fills in what the diagnosis says of each node. There must be features or a known
/// node.
Labels place(const Model& model, Arrivals arrivals, bool keep_memberships, Diagnosis& diagnosis,
             const Monitor& monitor);

}  // namespace smoothcut
