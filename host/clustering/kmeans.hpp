#pragma once

#include "host/core/monitor.hpp"
#include "kernels/buffer.hpp"

namespace smoothcut {

struct KmeansPlan {
  int32_t clusters = 0;
  int32_t restarts = 10;
  Metric metric = Metric::euclidean;
  uint64_t seed = 0;
  int32_t max_iterations = 300;
  bool stop_early = true;  ///< Off only to measure a fixed amount of work.
};

struct KmeansResult {
  std::vector<int32_t> labels;  ///< Some are unused if there are fewer distinct points than clusters.
  MatrixBuffer centres;
  double inertia = 0;  ///< The sum of squared distances; for the cosine, between unit vectors.
  int32_t iterations = 0;
};

/// Lloyd's iteration from greedy k-means++, with all restarts as one batch; the one with the least inertia wins.
/// A restart ends when at most one point in 10,000 moves. An empty cluster takes the worst-served point.
KmeansResult kmeans(Backend& backend, MatrixBuffer point_buffer, const KmeansPlan& plan, const Monitor& monitor);

/// The same on an even sample of at most `most` points. Every point then takes its nearest centre; the inertia is
/// still the sample's. For the cosine, the points must have unit length.
KmeansResult kmeans_on_sample(Backend& backend, ConstMatrix points, int64_t most, const KmeansPlan& plan,
                              const Monitor& monitor);

/// Gives other points the nearest of the Euclidean centres that were found.
std::vector<int32_t> nearest_centres(Backend& backend, ConstMatrix points, const KmeansResult& found);

}  // namespace smoothcut
