// Partitions at falling resolutions: small pure pieces, coarsened and joined up to a few clusters, with the nodes free
// to move at every step. Time and memory follow the edges.
#pragma once

#include "host/graph/moves.hpp"

namespace smoothcut {

/// The graph's weights, each times how alike its ends' rows are.
CsrBuffer weigh_by_likeness(Backend& backend, const Csr& graph, ConstMatrix points);

struct LadderOptions {
  uint64_t seed = 0;
  // A clear partition holds over a wider range of resolutions the more clusters it has, so the first steps can be
  // longer.
  double long_step = 4;
  double short_step = 2;
  double short_below = 64;
  double last_resolution = 0.25;
  /// A graph with more entries gets fewer sweeps, which cost the arxiv shape no ARI.
  int64_t many_entries = 500'000;
  int32_t brief_sweeps = 2;
  /// Above this mean degree, a long step takes one sweep. Sparser graphs would be left with impure pieces.
  double high_degree = 32;
  /// A long step that finds no clusters halves the number of pieces. From this ratio on, the nodes get their sweeps.
  int64_t found_ratio = 3;
};

struct Rung {
  double resolution;
  Labels labels;
  double persistence = 0;  ///< Its adjusted Rand index with the rung before or after it, whichever is higher.
};

/// From fine to coarse; at least one. The rungs need not nest.
std::vector<Rung> climb(Backend& backend, const Links& links, const LadderOptions& options, const Monitor& monitor);

/// The adjusted Rand index of two partitions of all nodes, on an even sample if there are many.
double agreement_of(Backend& backend, const Labels& first, const Labels& second);

/// What the rungs hold. Climbing takes `move_bytes` besides.
double rung_bytes(double nodes);

}  // namespace smoothcut
