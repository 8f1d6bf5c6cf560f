#pragma once

#include "host/methods/auto/ground.hpp"
#include "host/sensor/sensor.hpp"

namespace smoothcut {

/// The default method's partition, before it is mended.
struct Found {
  Fit fit;  ///< Its labels may leave nodes out, and it may lack an embedding.
  std::vector<Labels>
      peers;  ///< Other partitions that were about as good: of all nodes, or of those that the sample reaches.
  bool peers_are_sampled = false;
  BlockModelOptions model;
  CountScores scores;  ///< If it chose the number of clusters.
  bool columns_lead = false;
};

/// Whether the full block model serves so many clusters. The plan has room for it only then.
inline bool are_few(int64_t clusters, const Options& options) {
  if (options.clusters > kFewClusters) return false;
  const int64_t fewest = std::get<Auto>(options.method).min_clusters;
  return clusters <= (options.clusters == kChooseClusters ? std::clamp(fewest, kMostCut, kFewClusters) : kFewClusters);
}

/// Chooses the number of clusters if it must, and between the ladder's partition and the cuts of the embeddings.
Found search(const Problem& problem, const Ground& ground, const Auto& options);

/// Trains a small sensor on the stored orders of the sample, from the calibrated order, and enters the cuts of its
/// embedding as it goes. Returns its parameters when they last took the lead.
std::optional<SensorParameters> train_sensor(const Problem& problem, const Observed& observed,
                                             std::span<const MatrixBuffer> layers, int64_t width, int32_t order,
                                             int32_t epochs, Candidates& candidates, Fit& result);

}  // namespace smoothcut
