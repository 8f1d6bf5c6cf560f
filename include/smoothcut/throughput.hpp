#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "smoothcut/cluster.hpp"

namespace smoothcut {

struct ThroughputOptions {
  int clusters = 16;
  int orders = 16;
  int repeats = 5;
};

struct StageThroughput {
  std::string name;
  std::string work;  ///< What one repeat does.
  double warm_up_seconds = 0;
  std::vector<double> seconds;  ///< One for each repeat, ascending.
  double edge_columns = 0;      ///< Stored entries of the filter times the columns gathered along them.
  double bytes = 0;             ///< Read and written, counting every gather; caches may serve some of them.
  std::int64_t peak_bytes = 0;
  std::optional<double> early_exit_saved;  ///< The share of the sensor's steps that halting spared.

  double median() const { return (seconds[(seconds.size() - 1) / 2] + seconds[seconds.size() / 2]) / 2; }
};

struct Throughput {
  InputCounts input;
  double copy_bytes_per_second = 0;  ///< Read plus written, in a copy larger than the caches.
  std::vector<StageThroughput> stages;
};

/// Times each stage on this graph. Seeds and iteration counts are fixed, so every device does the same work.
Throughput measure_throughput(Device& device, const SparseView& adjacency, const FeatureView& features,
                              const ThroughputOptions& options = {}, const ProgressCallback& progress = {});

}  // namespace smoothcut
