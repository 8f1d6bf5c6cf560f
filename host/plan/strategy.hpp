// How a fit keeps within its memory, and its time in step with the graph.
#pragma once

#include "smoothcut/cluster.hpp"

namespace smoothcut {

class Backend;

/// What planning needs to know of the input. The entries are estimates, from a few draws.
struct Survey {
  std::int64_t nodes = 0;
  std::int64_t stored_edges = 0;
  std::int64_t graph_entries = 0;  ///< Both directions of each edge, and the diagonal.
  bool weighted = false;
  bool sorted = true;
  std::int64_t features = 0;
  std::int64_t feature_entries = 0;  ///< Those that are not zero.
  bool stored_sparse = false;
  std::int64_t graph_bytes = 0;  ///< These two are what the arrays take in host memory.
  std::int64_t feature_bytes = 0;
  bool mapped = false;
  std::int64_t layout_bytes = 0;  ///< What building the graph, or aligning batches, needs beside the features.
};

/// The arrays must be valid.
Survey survey(Backend& device, const SparseView& adjacency, const FeatureView& features);

struct Strategy {
  bool streamed = false;             ///< Dense features are read from the caller's array at every use.
  bool packed = false;               ///< Smoothed features are stored at half width.
  std::int64_t reduced_width = 0;    ///< The most columns that calibration smooths.
  std::int64_t jurors = 0;           ///< The nodes on which candidates are judged: all, or a sample.
  std::int32_t locality_groups = 0;  ///< Into how many groups the first sweep sorts the nodes, for the caches; or none.
  std::int32_t stored_orders = 0;    ///< How many calibration keeps for the default method's sensor.
  std::int64_t training_nodes = 0;
  bool cached = false;  ///< Whether the sensor trains on stored orders.

  std::int64_t peak_bytes = 0;
  std::int64_t reserved_bytes = 0;  ///< The part of the peak that the back end does not allocate.
};

/// A juror is heard with at most so many of its neighbours.
inline constexpr std::int64_t kNeighboursHeard = 6;
/// k-means tries its restarts on at most so many points.
inline std::int64_t kmeans_points(std::int64_t clusters) { return 32'768 + 128 * clusters; }

/// Whether propagating a projection costs less than multiplying smoothed features of this width by the weights.
bool projecting_is_cheaper(const Backend& backend, std::int64_t graph_entries, std::int64_t nodes, std::int64_t width);

/// Takes the fastest and most exact strategy that fits. Throws MemoryError, with the bytes, if none does.
Strategy choose_strategy(const Backend& backend, const Survey& input, const Options& options);
Facts describe(const Strategy& strategy, const Options& options);

// What the options imply.
Preparation preparation(const Options& options);
/// Null unless the method is NAS-GC or AS-GC.
const SensorOptions* sensor_options(const Options& options);
/// The clusters that were asked for, or the most that may be chosen.
std::int64_t most_clusters(const Options& options);
/// Whether the fit rates partitions without labels.
bool uses_evidence(const Options& options);
/// By default, the methods that learn reduce wide features to at most 128 columns before they smooth them.
bool smooths_reduced_features(const Options& options);

}  // namespace smoothcut
