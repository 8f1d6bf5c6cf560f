// The files that `smoothcut cluster` writes. docs/output.md describes them.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "smoothcut/smoothcut.hpp"

namespace smoothcut::cli {

struct Outcome {
  std::string preset;
  Options options;
  DeviceOptions device_options;
  DeviceInfo device;
  Result result;
  std::vector<Metrics> metrics;   ///< For each run, if there are labels.
  std::vector<double> homophily;  ///< If there are labels and rounds.
  std::optional<std::vector<Edge>> learned_edges;
  double load_seconds = 0;
  double start_seconds = 0;
  double total_seconds = 0;
};

/// What a user should know about this result.
std::vector<std::string> notes(const Outcome& outcome);
std::vector<std::string> result_file_names(const Outcome& outcome);
void write_results(const std::filesystem::path& folder, const Outcome& outcome);
/// A few lines for standard output.
std::string describe(const Outcome& outcome);

}  // namespace smoothcut::cli
