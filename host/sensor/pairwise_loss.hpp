#pragma once

#include "host/core/monitor.hpp"
#include "kernels/buffer.hpp"

namespace smoothcut {

/// Tightness and separation from true distances: the mean over distinct pairs within each cluster, averaged over
/// clusters, and the mean between each two clusters, averaged over those. Evaluates `objective` with them, and
/// writes its gradient with respect to the embedding. Equal rows give each other no gradient.
///
/// With more than about `most_nodes` nodes, each cluster is stood in for by a uniform sample of its nodes, so
/// every mean is that of an unbiased sample of its pairs.
void pairwise_loss(Backend& backend, ConstMatrix embedding, std::span<const int32_t> labels, int64_t most_nodes,
                   ops::Random random, ops::Objective& objective, Matrix gradient, const Monitor& monitor);

}  // namespace smoothcut
