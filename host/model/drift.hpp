// Clusters that have come apart, or grown together, since a fit. Real clusters always have parts, and some always lie
// close, so it is the change that counts: the edges are compared with the fit's witnesses, a sample of its own.
#pragma once

#include "host/graph/moves.hpp"

namespace smoothcut {

struct DriftOptions {
  int64_t least_size = 10;  ///< Of a part, which must also have a tenth of its cluster.
  double lost = 0.05;       ///< A cluster is examined once it has lost this share of its witnesses,
  double grown = 1.5;       ///< or its volume has grown by this factor.
  double change = 2;        ///< The share of the edges between two parts must have changed by this factor,
  double nats = 10;         ///< and the witnesses must show that by this much.
  double apart = 0.5;       ///< Two parts are apart below this share of the edges that they would have as one.
  double mixed = 0.5;       ///< Two clusters are one above this share.
  uint64_t seed = 0;
};

/// Those of each node's witnesses that are its neighbours no more.
Labels lost_witnesses(const Links& links, const Labels& witnesses);
/// Gives a witness to each node that has none.
void draw_witnesses(const Links& links, const Labels& witnesses);

struct Drift {
  const Links& links;
  /// Each node's own features, in no columns if they have no say. It is called only if some cluster is examined.
  std::function<MatrixBuffer()> points;
  /// Null if the earlier result had none. Then only parts that are as distinct as two clusters count.
  const Labels* witnesses;
};

/// Looks for parts of the clusters of `examined`, which leaves the others out. Returns the parts of those that have
/// split. Some of their nodes may be in no part.
Labels split_clusters(const Drift& drift, const Labels& labels, const Labels& examined, const DriftOptions& options,
                      const Monitor& monitor);

/// For each cluster the lowest that it has merged with, or itself.
std::vector<int32_t> merged_clusters(const Drift& drift, const Labels& labels, const DriftOptions& options);

}  // namespace smoothcut
