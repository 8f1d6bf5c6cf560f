#include "host/report/summary.hpp"

#include <algorithm>
#include <fstream>
#include <numeric>

#include "host/report/outcome.hpp"

namespace smoothcut {
namespace {

constexpr int kFormatVersion = 1;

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
  const Influence& influence = diagnosis.influence;
  summary["say"] = {{"decided_by", name_of(influence.decided_by)},
                    {"edges", influence.edges},
                    {"edges_set_aside", influence.edges_set_aside},
                    {"columns", Json::array()}};
  for (const Influence::Column& column : by_name(influence.columns)) {
    summary["say"]["columns"].push_back(
        {{"name", column.block.name}, {"say", column.say}, {"set_aside", column.say == 0}});
  }
  for (const Tree::Level& level : diagnosis.tree.levels) {
    summary["levels"].push_back({{"clusters", level.clusters},
                                 {"score", level.modularity},
                                 {"chosen", &level == &diagnosis.tree.levels[diagnosis.tree.chosen]}});
  }
  for (const auto& [k, score] : diagnosis.k_scores) summary["k_scores"].push_back({{"k", k}, {"score", score}});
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

// Entry c goes to the place of cluster c's number.
template <class T>
Json by_number(const Run& run, const std::vector<T>& entries, const Json& absent = {}) {
  if (run.numbers.empty()) return entries;
  Json list(std::ranges::max(run.numbers) + 1, absent);
  for (size_t cluster = 0; cluster < entries.size(); ++cluster) list[run.numbers[cluster]] = entries[cluster];
  return list;
}

void add_lineage(Json& summary, const Run& run, const Lineage& lineage) {
  summary["previous"] = {{"known_nodes", lineage.known_nodes},
                         {"new_nodes", std::ssize(run.clusters) - lineage.known_nodes},
                         {"moved_nodes", lineage.moved_nodes},
                         {"missing_nodes", lineage.missing_nodes}};
  summary["next_number"] = lineage.next_number;
  if (lineage.is_assigned) {
    summary["misfits"] = count_misfits(run);
    for (const char* key : {"seed", "epochs", "silhouette", "silhouette_nodes", "settings", "chosen"})
      summary.erase(key);
    return;
  }
  summary["changes"] = Json::array();
  for (const Change& change : lineage.changes)
    summary["changes"].push_back(
        {{"kind", name_of(change.kind)}, {"from", change.from}, {"to", change.to}, {"nodes", change.nodes}});
}

// The top level's clusters have no parent.
void add_clusters(Json& summary, const Run& run, const Diagnosis& diagnosis) {
  const Tree& tree = diagnosis.tree;
  if (tree.levels.empty()) return;
  std::vector<Json> parents(diagnosis.pieces.size());
  for (size_t leaf = 0; tree.chosen > 0 && leaf < tree.levels.back().of_leaves.size(); ++leaf)
    parents[tree.levels[tree.chosen].of_leaves[leaf]] = tree.levels[tree.chosen - 1].of_leaves[leaf];
  summary["cluster_parents"] = by_number(run, parents);
  summary["cluster_stability"] = by_number(run, diagnosis.stability);
  summary["cluster_pieces"] = by_number(run, diagnosis.pieces, 0);
}

void add_markers(Json& summary, const Run& run, const Diagnosis& diagnosis, const Names& names) {
  std::vector<Json> lists;
  for (const std::vector<Marker>& markers : diagnosis.markers) {
    Json& listed = lists.emplace_back(Json::array());
    for (const Marker& marker : markers) {
      listed.push_back({{"feature", marker.feature}, {"name", names.feature(marker.feature)}, {"lead", marker.lead}});
    }
  }
  summary["markers"] = by_number(run, lists, Json::array());
}

}  // namespace

// getrusage would count the memory of the process that started this one.
int64_t peak_host_bytes() {
  std::ifstream status("/proc/self/status");
  int64_t kibibytes = 0;
  for (std::string word; status >> word && word != "VmHWM:";) continue;
  status >> kibibytes;
  return kibibytes * 1024;
}

Json brief_summary(const Outcome& outcome) {
  const Result& result = outcome.result;
  const InputCounts& input = result.input;
  const Run& run = result.best();
  const std::optional<RanksAccount>& ranks = outcome.ranks;
  const int64_t host_bytes = std::max(peak_host_bytes(), ranks ? ranks->peak_host_bytes : 0);
  Json summary{
      {"format_version", kFormatVersion},
      {"smoothcut_version", SMOOTHCUT_VERSION},
      {"method", name_of(outcome.options.method)},
      {"device", outcome.device.name},
      {"device_model", outcome.device.model},
      {"seed", run.seed},
      {"nodes", input.nodes},
      {"edges", input.edges},
      {"graph",
       {{"from", name_of(result.layout.origin)},
        {"neighbours", result.layout.neighbours > 0 ? Json(result.layout.neighbours) : Json()}}},
      {"batches", result.layout.batches},
      {"features", input.features},
      {"clusters", count_clusters(run)},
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
        {"report", outcome.report_seconds},
        {"total", outcome.total_seconds}}},
      {"stage_seconds", Json::object()},
      {"peak_memory_bytes", {{"host", host_bytes}, {"device", result.peak_device_bytes}}},
      {"files", outcome.files},
  };
  if (ranks)
    summary["ranks"] = {
        {"count", ranks->count}, {"transport", ranks->transport}, {"bytes_received", ranks->bytes_received}};
  summary["input"].update(json_of(outcome.input_counts));
  for (const auto& [stage, seconds] : result.stage_seconds) summary["stage_seconds"][stage] = seconds;
  if (!outcome.metrics.empty()) {
    summary["metrics"] = json_of(outcome.metrics[result.best_run]);
    summary["labelled_nodes"] = outcome.metrics.front().labelled;
  }
  if (result.runs.size() > 1) add_runs(summary, outcome);
  add_rounds(summary, outcome);
  if (run.lineage) add_lineage(summary, run, *run.lineage);
  if (run.diagnosis && !run.is_assigned()) add_diagnosis(summary, *run.diagnosis);
  if (!run.orders.empty()) {
    std::vector<int64_t> histogram(std::ranges::max(run.orders) + 1);
    for (const int32_t order : run.orders) ++histogram[order];
    summary["mean_order"] =
        std::accumulate(run.orders.begin(), run.orders.end(), 0.0) / static_cast<double>(input.nodes);
    summary["order_histogram"] = histogram;
  }
  return summary;
}

std::string summary_json(const Outcome& outcome, const Names& names) {
  const Run& run = outcome.result.best();
  check_names(outcome.result.input, names);
  Json summary = brief_summary(outcome);
  summary["cluster_sizes"] = by_number(run, run.sizes, 0);
  if (run.lineage) {
    std::vector<int32_t> numbers;
    for (size_t cluster = 0; cluster < run.sizes.size(); ++cluster) {
      if (run.sizes[cluster] > 0) numbers.push_back(run.numbers[cluster]);
    }
    std::ranges::sort(numbers);
    summary["cluster_numbers"] = numbers;
  }
  if (run.diagnosis && !run.is_assigned()) {
    add_clusters(summary, run, *run.diagnosis);
    add_markers(summary, run, *run.diagnosis, names);
  }
  if (!run.is_assigned()) summary["losses"] = run.losses;
  return text_of(summary, 2) + '\n';
}

}  // namespace smoothcut
