// Refining and scoring a partition without labels; kernels/ops/block_model.hpp has the model.
#pragma once

#include "host/clustering/evidence.hpp"

namespace smoothcut {

/// Mean-field EM, on the testimony of all nodes. No cluster vanishes. It stops after a round that moves
/// less than the `settled` share of the nodes. The labels that it returns have no gaps.
std::vector<int32_t> refine(const Evidence& evidence, const Testimony& whole, std::span<const int32_t> labels,
                            int rounds, double settled = 0);

/// A node's cluster is a surprise of -log(its share of the nodes). The node's features explain some of that
/// surprise, and so do its neighbours.
struct Explanation {
  int64_t clusters = 0;  ///< Those that have jurors.
  double surprise = 0;   ///< The mean, in nats.
  double gain = 0;       ///< The mean of what the two explain together, so at most twice the surprise.
  /// The mean share of a node's own surprise that is explained. Unlike the gain it does not favour equal sizes.
  double merit = 0;
  /// For each juror, the log-probability of its cluster by its features; then the same by its neighbours.
  std::vector<float> log_probabilities;
};

/// The labels are those of all nodes that the testimony reaches.
Explanation explain(const Evidence& evidence, const Testimony& heard, std::span<const int32_t> labels);

}  // namespace smoothcut
