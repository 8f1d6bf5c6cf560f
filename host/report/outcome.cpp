#include "host/report/outcome.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "host/core/refuse.hpp"
#include "smoothcut/learned_graph.hpp"

namespace smoothcut {
namespace {

std::string percentages(const Metrics& m) {
  return fmt::format("ACC {:.2f}  NMI {:.2f}  F1 {:.2f}  ARI {:.2f}", 100 * m.acc, 100 * m.nmi, 100 * m.f1,
                     100 * m.ari);
}

std::string say_in_words(const Influence& influence) {
  constexpr size_t kMostNames = 12;
  if (influence.edges_set_aside) return "set aside as noise: the edges\n";
  std::vector<std::string> names;
  for (const Influence::Column& column : by_name(influence.columns)) {
    if (column.say == 0) names.push_back(column.block.name);
    // A name may hold anything, and a terminal obeys control characters.
    if (column.say == 0)
      std::ranges::replace_if(names.back(), [](unsigned char c) { return c < ' ' || c == 0x7f; }, '?');
  }
  if (names.empty()) return "";
  return fmt::format("set aside as unrelated to the edges: {}{}\n",
                     fmt::join(std::span(names).first(std::min(names.size(), kMostNames)), ", "),
                     names.size() > kMostNames ? fmt::format(" and {} more", names.size() - kMostNames) : "");
}

std::string lineage_in_words(const Run& run, const Lineage& lineage) {
  constexpr size_t kMostChanges = 20;
  const int64_t arrived = std::ssize(run.clusters) - lineage.known_nodes;
  if (lineage.is_assigned)
    return fmt::format("{} known nodes, and {} new ones, of which {} fit no cluster\n", lineage.known_nodes, arrived,
                       count_misfits(run));
  std::string text =
      fmt::format("{} of the {} known nodes keep their number; {} are new, and {} have gone\n",
                  lineage.known_nodes - lineage.moved_nodes, lineage.known_nodes, arrived, lineage.missing_nodes);
  for (const Change& change : std::span(lineage.changes).first(std::min(lineage.changes.size(), kMostChanges))) {
    text +=
        fmt::format("{}: {}{}{} ({} nodes)\n", name_of(change.kind), fmt::join(change.from, ", "),
                    change.from.empty() || change.to.empty() ? "" : " into ", fmt::join(change.to, ", "), change.nodes);
  }
  if (lineage.changes.size() > kMostChanges)
    text += fmt::format("and {} more changes\n", lineage.changes.size() - kMostChanges);
  return text;
}

}  // namespace

int64_t count_clusters(const Run& run) { return std::ssize(run.sizes) - std::ranges::count(run.sizes, 0); }

int64_t count_misfits(const Run& run) { return run.diagnosis ? std::ranges::count(run.diagnosis->misfits, 1) : 0; }

std::string_view name_of(Change::Kind kind) {
  return std::array{"born", "ended", "split", "merged"}.at(static_cast<size_t>(kind));
}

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

std::string_view name_of(Decider decider) {
  return decider == Decider::both ? "both" : decider == Decider::edges ? "edges" : "columns";
}

std::vector<Influence::Column> by_name(std::span<const Influence::Column> columns) {
  std::vector<Influence::Column> merged;
  std::map<std::string, size_t> places;
  for (Influence::Column column : columns) {
    Block& block = column.block;
    if (block.name.empty()) {
      block.name = block.width == 1 ? std::to_string(block.first)
                                    : fmt::format("{}..{}", block.first, block.first + block.width - 1);
    }
    const auto [place, is_new] = places.try_emplace(block.name, merged.size());
    if (is_new) merged.push_back(column);
    merged[place->second].say = std::max(merged[place->second].say, column.say);
  }
  return merged;
}

void check_names(const InputCounts& input, const Names& names) {
  if (!names.nodes.empty() && std::ssize(names.nodes) != input.nodes)
    refuse("there are {} names for {} nodes", names.nodes.size(), input.nodes);
  if (!names.features.empty() && std::ssize(names.features) != input.features)
    refuse("there are {} names for {} features", names.features.size(), input.features);
}

void score_runs(Outcome& outcome, const SparseView& adjacency, std::span<const int32_t> labels) {
  outcome.metrics.clear();
  outcome.homophily.clear();
  if (std::ranges::none_of(labels, [](int32_t label) { return label >= 0; })) return;
  for (const Run& run : outcome.result.runs) outcome.metrics.push_back(score(labels, run.clusters));
  const std::vector<Round>& rounds = outcome.result.best().rounds;
  if (!rounds.empty() && !adjacency.on_device) outcome.homophily = edge_homophily(adjacency, rounds, labels);
}

std::vector<std::string> notes(const Outcome& outcome) {
  std::vector<std::string> found = outcome.input_notes;
  const size_t clusters = outcome.result.best().sizes.size();
  if (std::cmp_less(clusters, outcome.options.clusters)) {
    found.push_back(fmt::format(
        "only {} of the {} clusters have nodes: there are too few distinct points, or training emptied some", clusters,
        outcome.options.clusters));
  }
  if (const auto& lineage = outcome.result.best().lineage; lineage && lineage->known_nodes == 0)
    found.emplace_back("none of the nodes is one of the earlier result's");
  if (const auto& diagnosis = outcome.result.best().diagnosis) {
    if (!diagnosis->structure.exists()) {
      found.emplace_back(
          "neither the edges nor the features show more cluster structure than noise would; these clusters are "
          "arbitrary");
    }
  }
  return found;
}

std::string describe(const Outcome& outcome) {
  const Result& result = outcome.result;
  const Run& run = result.best();
  constexpr size_t kMostSizes = 20;
  std::string text = fmt::format(
      "{} clusters of {} nodes by {} on {} in {:.2f} s\n", count_clusters(run), result.input.nodes,
      run.is_assigned() ? "their model" : name_of(outcome.options.method), outcome.device.name, result.fit_seconds);
  std::vector<std::string> sizes;
  for (size_t c = 0; c < std::min(run.sizes.size(), kMostSizes); ++c)
    sizes.push_back(run.lineage ? fmt::format("{}:{}", run.numbers[c], run.sizes[c]) : std::to_string(run.sizes[c]));
  text += fmt::format("sizes: {}{}\n", fmt::join(sizes, " "), run.sizes.size() > kMostSizes ? " ..." : "");
  if (!run.is_assigned())
    text += fmt::format("modularity {:.3f}  silhouette {:.3f}\n", run.modularity, result.silhouette);
  if (run.lineage) text += lineage_in_words(run, *run.lineage);
  if (const LayoutAccount& layout = result.layout; layout.neighbours > 0) {
    text += fmt::format("graph: the {} nearest neighbours in the {}{}\n", layout.neighbours, name_of(layout.origin),
                        layout.batches > 1 ? fmt::format(", with {} batches", layout.batches) : "");
  }
  if (run.diagnosis) text += say_in_words(run.diagnosis->influence);
  if (outcome.metrics.empty()) return text;
  if (result.runs.size() == 1) return text + percentages(outcome.metrics.front()) + "\n";
  for (size_t index = 0; index < result.runs.size(); ++index) {
    text += fmt::format("seed {:<5}{}{}\n", result.runs[index].seed, percentages(outcome.metrics[index]),
                        index == result.best_run ? "  (kept: best without labels)" : "");
  }
  const auto [mean, deviation] = mean_and_deviation(outcome.metrics);
  return text + fmt::format("mean      {}\ndeviation {}\n", percentages(mean), percentages(deviation));
}

}  // namespace smoothcut
