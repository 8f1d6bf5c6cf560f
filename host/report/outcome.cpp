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

}  // namespace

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
      "{} clusters of {} nodes by {} on {} in {:.2f} s\nsizes: {}{}\nmodularity {:.3f}  silhouette {:.3f}\n",
      run.sizes.size(), result.input.nodes, name_of(outcome.options.method), outcome.device.name, result.fit_seconds,
      fmt::join(std::span(run.sizes).first(std::min(run.sizes.size(), kMostSizes)), " "),
      run.sizes.size() > kMostSizes ? " ..." : "", run.modularity, result.silhouette);
  if (const LayoutAccount& layout = result.layout; layout.origin != GraphOrigin::given) {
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
