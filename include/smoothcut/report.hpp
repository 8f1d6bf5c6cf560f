// A finished fit in words, as summary.json and as report.html. These functions are in the target smoothcut::report;
// docs/output.md and docs/report.md describe what they write.
#pragma once

#include <cstdint>
#include <ostream>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "smoothcut/cluster.hpp"
#include "smoothcut/metrics.hpp"
#include "smoothcut/names.hpp"
#include "smoothcut/profiles.hpp"

namespace smoothcut {

/// How ranks shared a fit. The bytes are the most of any one rank.
struct RanksAccount {
  int count = 1;
  std::string transport;
  std::int64_t bytes_received = 0;
  std::int64_t peak_host_bytes = 0;
};

/// A fit, and what was done around it.
struct Outcome {
  std::string preset;
  Options options;
  DeviceOptions device_options;
  DeviceInfo device;
  Result result;
  std::vector<Metrics> metrics;          ///< For each run, if there are labels.
  std::vector<double> homophily;         ///< If there are labels and rounds.
  Facts input_counts;                    ///< What reading merged, filled in or ignored.
  std::vector<std::string> input_notes;  ///< What a user should know about that.
  std::vector<std::string> files;        ///< The set that the summary belongs to.
  double load_seconds = 0;
  double start_seconds = 0;  ///< Of the device.
  double report_seconds = 0;
  double total_seconds = 0;
  std::optional<RanksAccount> ranks;
};

/// The most resident memory that this process has had.
std::int64_t peak_host_bytes();

/// Fills `metrics` and `homophily`, if any node is labelled. An adjacency on a device gives no homophily.
void score_runs(Outcome& outcome, const SparseView& adjacency, std::span<const std::int32_t> labels);

/// What a user should know about this result and its input.
std::vector<std::string> notes(const Outcome& outcome);

/// A few lines for a terminal.
std::string describe(const Outcome& outcome);

/// The text of summary.json.
std::string summary_json(const Outcome& outcome, const Names& names = {});

/// All that the page shows, as JSON text of bounded size, so that it can be kept when the arrays are gone. `profiles`
/// is what `profile_clusters` gave for this result and input.
std::string report_data(const Outcome& outcome, const Input& input, const Profiles& profiles);
/// The same from bare arrays. `labels` is empty, or one class for each node, where -1 means unlabelled.
std::string report_data(const Outcome& outcome, const SparseView& adjacency, const FeatureView& features,
                        std::span<const std::int32_t> labels = {}, const Names& names = {});

/// Writes the page for what `report_data` gave: one file of HTML that needs no network.
void write_report(std::ostream& out, std::string_view data);

/// How every such page begins.
inline constexpr std::string_view kReportOpening = "<!doctype html>\n<!-- A Smoothcut report -->\n";

}  // namespace smoothcut
