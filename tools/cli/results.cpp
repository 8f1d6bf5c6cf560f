#include "tools/cli/results.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/resource.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <fstream>
#include <nlohmann/json.hpp>
#include <numeric>

#include "tools/cli/output_folder.hpp"

namespace smoothcut::cli {
namespace {

using Json = nlohmann::ordered_json;

constexpr int kFormatVersion = 1;
constexpr const char* kClusters = "clusters.csv";
constexpr const char* kEmbedding = "embedding.npy";
constexpr const char* kEdges = "edges.csv";
constexpr const char* kSummary = "summary.json";
constexpr std::array<std::pair<const char*, double Metrics::*>, 4> kScores{
    {{"acc", &Metrics::acc}, {"nmi", &Metrics::nmi}, {"f1", &Metrics::f1}, {"ari", &Metrics::ari}}};

Json json_of(const Value& value) {
  return std::visit(
      []<class T>(const T& held) {
        if constexpr (std::is_same_v<T, std::monostate>) {
          return Json();
        } else {
          return Json(held);
        }
      },
      value);
}

Json json_of(const Facts& facts) {
  Json object = Json::object();
  for (const auto& [name, value] : facts) object[name] = json_of(value);
  return object;
}

Json json_of(const Metrics& metrics) {
  Json object;
  for (const auto& [name, member] : kScores) object[name] = metrics.*member;
  return object;
}

// The mean over runs, and the sample standard deviation.
std::pair<Metrics, Metrics> mean_and_deviation(const std::vector<Metrics>& runs) {
  const auto count = static_cast<double>(runs.size());
  Metrics mean;
  Metrics deviation;
  for (const auto& [name, member] : kScores) {
    for (const Metrics& run : runs) mean.*member += run.*member / count;
    for (const Metrics& run : runs) deviation.*member += std::pow(run.*member - mean.*member, 2) / (count - 1);
    deviation.*member = std::sqrt(deviation.*member);
  }
  return {mean, deviation};
}

int64_t peak_host_bytes() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return int64_t{usage.ru_maxrss} * 1024;
}

Json settings_json(const Outcome& outcome) {
  Json object{{"k", outcome.options.clusters == kChooseClusters ? Json("auto") : Json(outcome.options.clusters)},
              {"preset", outcome.preset.empty() ? Json() : Json(outcome.preset)}};
  for (const Setting& setting : settings(outcome.options)) object[setting.name] = json_of(setting.value);
  const DeviceOptions& device = outcome.device_options;
  object["threads"] = device.threads > 0 ? Json(device.threads) : Json();
  object["memory_limit"] = device.memory_limit > 0 ? Json(device.memory_limit) : Json();
  return object;
}

void add_runs(Json& summary, const Outcome& outcome) {
  for (size_t index = 0; index < outcome.result.runs.size(); ++index) {
    const Run& run = outcome.result.runs[index];
    Json entry{{"seed", run.seed},
               {"clusters", run.sizes.size()},
               {"epochs", run.losses.size()},
               {"merit", run.merit.value_or(0)},
               {"modularity", run.modularity},
               {"chosen", json_of(run.chosen)}};
    if (!outcome.metrics.empty()) entry["metrics"] = json_of(outcome.metrics[index]);
    summary["runs"].push_back(entry);
  }
  if (outcome.metrics.empty()) return;
  const auto [mean, deviation] = mean_and_deviation(outcome.metrics);
  summary["metrics_mean"] = json_of(mean);
  summary["metrics_deviation"] = json_of(deviation);
}

void add_diagnosis(Json& summary, const Diagnosis& diagnosis) {
  const Structure& structure = diagnosis.structure;
  summary["structure"] = {{"found", structure.exists()},
                          {"edges", structure.edges},
                          {"features", structure.features},
                          {"shared", structure.shared}};
  for (const auto& [k, score] : diagnosis.k_scores) summary["k_scores"].push_back({{"k", k}, {"score", score}});
  for (const std::vector<Marker>& markers : diagnosis.markers) {
    Json& listed = summary["markers"].emplace_back(Json::array());
    for (const Marker& marker : markers) listed.push_back({{"feature", marker.feature}, {"lead", marker.lead}});
  }
}

void add_rounds(Json& summary, const Outcome& outcome) {
  const std::vector<Round>& rounds = outcome.result.best().rounds;
  if (!outcome.homophily.empty()) summary["homophily"] = outcome.homophily.front();
  for (size_t index = 0; index < rounds.size(); ++index) {
    Json entry{{"added", rounds[index].added.size()},
               {"removed", rounds[index].removed.size()},
               {"edges", rounds[index].edges}};
    if (!outcome.homophily.empty()) entry["homophily"] = outcome.homophily[index + 1];
    summary["rounds"].push_back(entry);
  }
}

Json summary_json(const Outcome& outcome) {
  const Result& result = outcome.result;
  const InputCounts& input = result.input;
  const Run& run = result.best();
  Json summary{
      {"format_version", kFormatVersion},
      {"smoothcut_version", SMOOTHCUT_VERSION},
      {"method", name_of(outcome.options.method)},
      {"device", outcome.device.name},
      {"device_model", outcome.device.model},
      {"seed", run.seed},
      {"nodes", input.nodes},
      {"edges", input.edges},
      {"features", input.features},
      {"clusters", run.sizes.size()},
      {"cluster_sizes", run.sizes},
      {"epochs", run.losses.size()},
      {"modularity", run.modularity},
      {"silhouette", result.silhouette},
      {"silhouette_nodes", result.silhouette_nodes},
      {"notes", notes(outcome)},
      {"settings", settings_json(outcome)},
      {"chosen", json_of(run.chosen)},
      {"input",
       {{"self_loops", input.self_loops},
        {"repeated_edges", input.repeated_edges},
        {"zero_weight_edges", input.zero_weight_edges},
        {"isolated_nodes", input.isolated_nodes},
        {"repeated_feature_entries", input.repeated_feature_entries},
        {"empty_feature_rows", input.empty_feature_rows}}},
      {"seconds",
       {{"load", outcome.load_seconds},
        {"device_start", outcome.start_seconds},
        {"fit", result.fit_seconds},
        {"epoch", run.seconds_per_epoch},
        {"total", outcome.total_seconds}}},
      {"peak_memory_bytes", {{"host", peak_host_bytes()}, {"device", result.peak_device_bytes}}},
      {"files", result_file_names(outcome)},
  };
  if (!outcome.metrics.empty()) {
    summary["metrics"] = json_of(outcome.metrics[result.best_run]);
    summary["labelled_nodes"] = outcome.metrics.front().labelled;
  }
  if (result.runs.size() > 1) add_runs(summary, outcome);
  add_rounds(summary, outcome);
  if (run.diagnosis) add_diagnosis(summary, *run.diagnosis);
  if (!run.orders.empty()) {
    std::vector<int64_t> histogram(std::ranges::max(run.orders) + 1);
    for (const int32_t order : run.orders) ++histogram[order];
    summary["mean_order"] =
        std::accumulate(run.orders.begin(), run.orders.end(), 0.0) / static_cast<double>(input.nodes);
    summary["order_histogram"] = histogram;
  }
  summary["losses"] = run.losses;
  return summary;
}

void write_clusters(std::ostream& out, const Run& run) {
  out << "node,cluster" << (run.orders.empty() ? "" : ",order") << (run.diagnosis ? ",confidence" : "") << '\n';
  fmt::memory_buffer line;
  for (size_t node = 0; node < run.clusters.size(); ++node) {
    line.clear();
    fmt::format_to(std::back_inserter(line), "{},{}", node, run.clusters[node]);
    if (!run.orders.empty()) fmt::format_to(std::back_inserter(line), ",{}", run.orders[node]);
    if (run.diagnosis) fmt::format_to(std::back_inserter(line), ",{:.4f}", run.diagnosis->confidence[node]);
    line.push_back('\n');
    out.write(line.data(), static_cast<std::streamsize>(line.size()));
  }
}

void write_edges(std::ostream& out, const std::vector<Edge>& edges) {
  out << "source,target\n";
  for (const auto& [source, target] : edges) out << source << ',' << target << '\n';
}

// An optional file is ours to remove only if the summary that is there says that we wrote it.
std::vector<std::string> earlier_optional_files(const std::filesystem::path& folder) {
  const Json earlier = Json::parse(std::ifstream(folder / kSummary), nullptr, false);
  std::vector<std::string> names;
  if (!earlier.is_object()) return names;
  for (const Json& name : earlier.value("files", Json::array())) {
    if (name == kEmbedding || name == kEdges) names.push_back(name);
  }
  return names;
}

std::string percentages(const Metrics& m) {
  return fmt::format("ACC {:.2f}  NMI {:.2f}  F1 {:.2f}  ARI {:.2f}", 100 * m.acc, 100 * m.nmi, 100 * m.f1,
                     100 * m.ari);
}

}  // namespace

std::vector<std::string> notes(const Outcome& outcome) {
  std::vector<std::string> found;
  const size_t clusters = outcome.result.best().sizes.size();
  if (std::cmp_less(clusters, outcome.options.clusters)) {
    found.push_back(fmt::format("only {} of the {} clusters have nodes, because there are too few distinct points",
                                clusters, outcome.options.clusters));
  }
  if (const auto& diagnosis = outcome.result.best().diagnosis) {
    if (!diagnosis->structure.exists()) {
      found.emplace_back(
          "neither the edges nor the features show more cluster structure than noise would; these clusters are "
          "arbitrary");
    } else if (!diagnosis->k_scores.empty() && diagnosis->structure.features > 0 && diagnosis->structure.shared < 1) {
      found.emplace_back(
          "the features do not agree along the edges, so the number of clusters is unreliable; give -k if you can");
    }
  }
  return found;
}

std::vector<std::string> result_file_names(const Outcome& outcome) {
  std::vector<std::string> names{kClusters};
  if (outcome.options.keep_embedding) names.emplace_back(kEmbedding);
  if (outcome.learned_edges) names.emplace_back(kEdges);
  names.emplace_back(kSummary);
  return names;
}

void write_results(const std::filesystem::path& folder, const Outcome& outcome) {
  std::vector<OutputFile> files{{kClusters, [&](std::ostream& out) { write_clusters(out, outcome.result.best()); }}};
  if (outcome.options.keep_embedding)
    files.push_back({kEmbedding, [&](std::ostream& out) { write_npy(out, outcome.result.embedding.view()); }});
  if (outcome.learned_edges)
    files.push_back({kEdges, [&](std::ostream& out) { write_edges(out, *outcome.learned_edges); }});
  files.push_back({kSummary, [&](std::ostream& out) { out << summary_json(outcome).dump(2) << '\n'; }});
  replace_files(folder, files, earlier_optional_files(folder));
}

std::string describe(const Outcome& outcome) {
  const Result& result = outcome.result;
  const Run& run = result.best();
  constexpr size_t kMostSizes = 20;
  std::string text = fmt::format(
      "{} clusters of {} nodes by {} on {} in {:.2f} s\nsizes: {}{}\nmodularity {:.3f}  silhouette {:.3f}\n",
      run.sizes.size(), result.input.nodes, name_of(outcome.options.method), outcome.device.name, result.fit_seconds,
      fmt::join(std::span(run.sizes).first(std::min(run.sizes.size(), kMostSizes)), " "),
      run.sizes.size() > kMostSizes ? " ..." : "", run.modularity, result.silhouette);
  if (outcome.metrics.empty()) return text;
  if (result.runs.size() == 1) return text + percentages(outcome.metrics.front()) + "\n";
  for (size_t index = 0; index < result.runs.size(); ++index) {
    text += fmt::format("seed {:<5}{}{}\n", result.runs[index].seed, percentages(outcome.metrics[index]),
                        index == result.best_run ? "  (kept: best without labels)" : "");
  }
  const auto [mean, deviation] = mean_and_deviation(outcome.metrics);
  return text + fmt::format("mean      {}\ndeviation {}\n", percentages(mean), percentages(deviation));
}

}  // namespace smoothcut::cli
