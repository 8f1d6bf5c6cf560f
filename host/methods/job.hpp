// The sizes of a fit, and how it is to keep within its memory. Methods state their workspaces in these terms.
#pragma once

#include "host/nodes/bytes.hpp"
#include "smoothcut/cluster.hpp"

namespace smoothcut {

/// What planning needs to know of the input. The entries are estimates, from a few draws. On ranks, the sizes
/// are those of the largest blocks.
struct Survey {
  std::int64_t nodes = 0;
  std::int64_t ranks = 0;  ///< Zero without any.
  std::int64_t all_nodes = nodes;
  std::int64_t stored_edges = 0;
  std::int64_t graph_entries = 0;  ///< Both directions of each edge, and the diagonal.
  bool weighted = false;
  bool derived = false;  ///< Whether the graph is to be built from the features.
  bool sorted = true;
  std::int64_t features = 0;
  std::int64_t feature_entries = 0;  ///< Those that are not zero.
  std::int64_t blocks = 1;           ///< Of features; more than 1 wherever there may be.
  bool stored_sparse = false;
  std::int64_t graph_bytes = 0;  ///< These two are what the arrays take in host memory.
  std::int64_t feature_bytes = 0;
  bool mapped = false;
  std::int64_t layout_bytes = 0;  ///< What building the graph, or aligning batches, needs beside the features.
};

struct Strategy {
  bool streamed = false;             ///< Dense features are read from the caller's array at every use.
  bool packed = false;               ///< Smoothed features are stored at half width.
  std::int64_t reduced_width = 0;    ///< The most columns that calibration smooths.
  std::int64_t sampled_nodes = 0;    ///< The nodes on which candidates are judged: all, or a sample.
  std::int32_t locality_groups = 0;  ///< Into how many groups the first sweep sorts the nodes, for the caches; or none.
  std::int32_t stored_orders = 0;    ///< How many calibration keeps for the default method's sensor.
  std::int64_t training_nodes = 0;
  bool cached = false;  ///< Whether the sensor trains on stored orders.

  std::int64_t step_bytes = 0;  ///< What a rank receives in one step of smoothing.
  std::int64_t peak_bytes = 0;
  std::int64_t reserved_bytes = 0;  ///< The part of the peak that the back end does not allocate.
};

/// k-means tries its restarts on at most so many points.
inline std::int64_t kmeans_points(std::int64_t clusters) { return 32'768 + 128 * clusters; }

/// Whether propagating a projection costs less than multiplying smoothed features of this width by the weights.
bool projecting_is_cheaper(const Backend& backend, std::int64_t graph_entries, std::int64_t nodes, std::int64_t width);

/// Up to so many clusters, the default method cuts embeddings and the full block model refines. Both cost nodes x
/// clusters.
inline constexpr int64_t kFewClusters = 128;
/// Without k, it finds more clusters than this by its ladder alone.
inline constexpr int64_t kMostCut = 64;

struct Job {
  const Backend& backend;
  const Survey& input;
  const Options& options;
  const Strategy& strategy;
  double clusters;  ///< The most for which anything is held for each node.

  double nodes = static_cast<double>(input.nodes);
  double all_nodes = static_cast<double>(input.all_nodes);
  double entries = static_cast<double>(input.graph_entries);
  double features = static_cast<double>(input.features);
  double reduced = input.feature_entries == 0 ? 0 : std::min(features, static_cast<double>(strategy.reduced_width));
  double sampled = static_cast<double>(strategy.sampled_nodes);

  double matrix(double rows, double cols) const { return matrix_bytes(backend, rows, cols); }
  double filter() const { return 4 * entries; }
  bool is_sparse() const;
  /// The sample with the neighbours that it brings.
  double reached() const;

  // The most that the steps take which methods share.
  double reduced_held() const;  ///< By Reduced and Observed.
  double reducing() const;      ///< While they are made.
  double partitioning(double cols) const;
  double comparing() const;  ///< By Candidates.
  double calibrating() const;
  double refining() const;
};

}  // namespace smoothcut
