#pragma once

#include "host/core/monitor.hpp"
#include "host/nodes/labels.hpp"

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
  Labels labels;  ///< Some are unused if there are fewer distinct points than clusters.
  MatrixBuffer centres;
  Buffer<float> offsets;  ///< For each centre, half its square; infinite for one that is unused.
  double inertia = 0;     ///< The sum of squared distances; for the cosine, between unit vectors.
  int32_t iterations = 0;
};

/// Lloyd's iteration from greedy k-means++, with all restarts as one batch; the one with the least inertia wins.
/// A restart ends when at most one point in 10,000 moves. An empty cluster takes the worst-served point.
KmeansResult kmeans(Backend& backend, MatrixBuffer point_buffer, const KmeansPlan& plan, const Monitor& monitor);

/// The same on an even sample of at most `most` points. Every point then takes its nearest centre; the inertia is
/// still the sample's. For the cosine, the points must have unit length.
KmeansResult kmeans_on_sample(Backend& backend, ConstMatrix points, int64_t most, const KmeansPlan& plan,
                              const Monitor& monitor);

/// A few iterations, on a small sample.
KmeansResult quick_kmeans(Backend& backend, ConstMatrix points, int64_t clusters, int32_t restarts, uint64_t seed,
                          const Monitor& monitor);

/// Half the square of each centre; without a seed, or with one that is not negative, and otherwise infinity.
Buffer<float> centre_offsets(Backend& backend, ConstMatrix centres, const int32_t* seeds = nullptr);
/// Gives each point the centre with the least offset - point . centre: with `centre_offsets`, the nearest.
Labels nearest_centres(Backend& backend, ConstMatrix points, ConstMatrix centres, const Buffer<float>& offsets);

/// The most that `kmeans` holds, with its points.
double kmeans_bytes(const Backend& backend, double points, double cols, double clusters, double restarts);

}  // namespace smoothcut
