#pragma once

#include "host/core/monitor.hpp"
#include "kernels/buffer.hpp"

namespace smoothcut {

/// The mean Euclidean silhouette, as scikit-learn defines it. Zero if there is only one cluster.
double silhouette(Backend& backend, ConstMatrix rows, std::span<const int32_t> labels, const Monitor& monitor);

/// The most that it holds for the scored rows of such an embedding.
double silhouette_bytes(const Backend& backend, double nodes, double cols, double clusters);

}  // namespace smoothcut
