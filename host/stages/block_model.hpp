// Refining and scoring a partition without labels; kernels/ops/block_model.hpp has the model.
#pragma once

#include "host/stages/evidence.hpp"

namespace smoothcut {

/// Mean-field EM. It stops before a cluster would vanish. The labels that it returns have no gaps.
std::vector<int32_t> refine(const Evidence& evidence, std::span<const int32_t> labels, int rounds);

/// A node's cluster is a surprise of -log(its share of the nodes). The node's features explain some of that
/// surprise, and so do its neighbours.
struct Explanation {
  double surprise = 0;  ///< The mean, in nats.
  double gain = 0;      ///< The mean of what the two explain together, so at most twice the surprise.
  /// The mean share of a node's own surprise that is explained. Unlike the gain it does not favour equal sizes.
  double merit = 0;
  /// For each node, the log-probability of its cluster by its features; then the same by its neighbours.
  std::vector<float> log_probabilities;
};

Explanation explain(const Evidence& evidence, std::span<const int32_t> labels);

}  // namespace smoothcut
