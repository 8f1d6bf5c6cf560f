// Communities that are new to a partition.
#pragma once

#include "host/graph/moves.hpp"

namespace smoothcut {

struct BirthOptions {
  int64_t least_size = 10;
  /// Its edges must save so many times the nats that it takes to name its nodes. Those of a tree save them once.
  double saving = 1.5;
  uint64_t seed = 0;
};

/// A partition of all nodes, of which some are in question.
struct Newcomers {
  const Links& links;
  ConstMatrix points;      ///< Of the features, in no columns if those have no say.
  const Labels& labels;    ///< Every node's.
  const Labels& earlier;   ///< -1 for the new nodes.
  const Labels& anchored;  ///< -1 for those in question: the new ones, and perhaps others.
};

/// Groups of them that keep most of their edges among themselves, and are no mere outgrowth of one cluster. Its time
/// follows the edges of the nodes in question, after one pass over all.
Labels born_by_edges(const Newcomers& nodes, const BirthOptions& options, const Monitor& monitor);

/// At most one group: the new nodes whose points are far from their clusters, if they are many and lie together.
Labels born_by_features(const Newcomers& nodes, const BirthOptions& options);

}  // namespace smoothcut
