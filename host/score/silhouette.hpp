#pragma once

#include "host/support.hpp"
#include "kernels/buffer.hpp"

namespace smoothcut {

struct Silhouette {
  double mean = 0;
  int64_t nodes = 0;
};

/// The mean Euclidean silhouette, as scikit-learn defines it, among all nodes or an even sample of 4,096.
/// Zero if there is only one cluster.
Silhouette silhouette(Backend& backend, ConstMatrix embedding, std::span<const int32_t> clusters,
                      const Monitor& monitor);

}  // namespace smoothcut
