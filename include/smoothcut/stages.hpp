// Single stages, for programs that want only one fast kernel.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "smoothcut/cluster.hpp"

namespace smoothcut {

enum class Filter : std::uint8_t {
  low_pass,  ///< (I + D^-1/2 (A + I) D^-1/2) / 2 of the undirected graph, as the methods use it.
  stored,    ///< The matrix as it is.
};

struct PropagateOptions {
  int steps = 1;
  Filter filter = Filter::low_pass;
};

/// Memory of the caller's for a matrix whose rows lie side by side.
struct DenseOutput {
  std::span<float> values;
  bool on_device = false;
};

/// out = filter^steps features. `out` has room for as many values as the features have when dense.
void propagate(Device& device, const SparseView& adjacency, const FeatureView& features, const DenseOutput& out,
               const PropagateOptions& options = {}, const ProgressCallback& progress = {});

struct KmeansOptions {
  int clusters = 8;
  int restarts = 10;
  int max_iterations = 300;
  Metric metric = Metric::euclidean;
  std::uint64_t seed = 0;
};

struct Partition {
  std::vector<std::int32_t> clusters;  ///< For each point; numbered from 0, largest cluster first.
  DenseMatrix centres;                 ///< One row for each cluster that has points.
  double inertia = 0;                  ///< The sum of squared distances; for the cosine, between unit vectors.
  int iterations = 0;
};

/// Lloyd's iteration from greedy k-means++. The restart with the least inertia wins.
Partition kmeans(Device& device, const DenseView& points, const KmeansOptions& options = {},
                 const ProgressCallback& progress = {});

struct NeighbourOptions {
  int count = 15;
  bool exact = false;  ///< Otherwise, of more than 16,384 points' true neighbours about 97% are found.
};

/// For each point `count` others, nearest first, and the lower of two that are equally near.
struct NearestRows {
  std::vector<std::int32_t> rows;
  DenseMatrix distances;  ///< Euclidean.
};

NearestRows nearest_neighbours(Device& device, const DenseView& points, const NeighbourOptions& options = {},
                               const ProgressCallback& progress = {});

}  // namespace smoothcut
