#pragma once

#include "host/core/monitor.hpp"
#include "kernels/buffer.hpp"

namespace smoothcut {

/// The nodes whose rows of an embedding are scored: all, or an even sample of 4,096.
Buffer<int32_t> scored_rows(Backend& backend, int64_t nodes);

/// The mean Euclidean silhouette, as scikit-learn defines it. Zero if there is only one cluster.
double silhouette(Backend& backend, ConstMatrix rows, std::span<const int32_t> labels, const Monitor& monitor);

}  // namespace smoothcut
