// Gathers what the page shows. The scripts in page/ draw it.
#include "smoothcut/report.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "host/core/refuse.hpp"
#include "host/report/outcome.hpp"
#include "host/report/sketch.hpp"
#include "host/report/summary.hpp"
#include "host/report/survey.hpp"
#include "page_sources.hpp"

namespace smoothcut {
namespace {

constexpr int64_t kTypicalNodes = 5;
constexpr int64_t kMostCurvePoints = 400;

// A long name loses its middle, since URLs and paths differ at their ends.
std::string shortened(std::string name) {
  constexpr size_t kKeptAtEachEnd = 48;
  if (name.size() <= 2 * kKeptAtEachEnd + 8) return name;
  const auto character_at = [&](size_t byte) {
    while (byte > 0 && (static_cast<unsigned char>(name[byte]) & 0xC0U) == 0x80U) --byte;
    return byte;
  };
  return name.substr(0, character_at(kKeptAtEachEnd)) + "…" + name.substr(character_at(name.size() - kKeptAtEachEnd));
}

// [index, value] for evenly spaced entries, the first and the last among them.
template <class T>
Json curve_of(const std::vector<T>& values) {
  const int64_t count = std::min(std::ssize(values), kMostCurvePoints);
  Json points = Json::array();
  for (int64_t point = 0; point < count; ++point) {
    const int64_t index = point * (std::ssize(values) - 1) / std::max<int64_t>(1, count - 1);
    points.push_back({index, values[index]});
  }
  return points;
}

template <class View>
bool is_readable(const View& view, int64_t nodes) {
  if (view.on_device || view.rows == 0) return false;
  if (view.rows != nodes) refuse("the report was given {} rows for a fit of {} nodes", view.rows, nodes);
  return view.cols > 0;
}

Json clusters_json(const Groups& groups, const Outcome& outcome, const FeatureView& features, const DenseMatrix& sketch,
                   const Names& names) {
  const Run& run = outcome.result.best();
  std::vector<std::vector<Marker>> markers(groups.listed());
  if (run.diagnosis) {
    std::copy_n(run.diagnosis->markers.begin(), groups.listed(), markers.begin());
  } else if (std::visit([&](const auto& view) { return is_readable(view, groups.nodes()); }, features)) {
    markers = typical_features(groups, features);
  }
  const auto central = central_nodes(groups, outcome.result.sample.nodes, sketch, kTypicalNodes);
  const auto some = groups.members(kTypicalNodes);

  Json clusters = Json::array();
  for (int32_t group = 0; group < groups.listed(); ++group) {
    // A small cluster of a large graph may have no node in the sample.
    const bool is_sampled = !central[group].empty();
    Json entry{{"size", groups.size(group)}, {"features", Json::array()}, {"sampled", is_sampled}};
    for (const Marker& marker : markers[group])
      entry["features"].push_back({{"name", shortened(names.feature(marker.feature))}, {"lead", marker.lead}});
    for (const int32_t node : (is_sampled ? central : some)[group])
      entry["nodes"].push_back(shortened(names.node(node)));
    clusters.push_back(entry);
  }
  return clusters;
}

Json confusion_json(const Confusion& confusion, const Names& names) {
  Json object{{"classes", Json::array()}, {"other_classes", confusion.other_classes}, {"counts", confusion.counts}};
  for (const int32_t label : confusion.classes) {
    if (!names.classes.empty() && label >= std::ssize(names.classes)) refuse("class {} has no name", label);
    object["classes"].push_back(shortened(names.class_name(label)));
  }
  return object;
}

// A node's class is its row of the confusion matrix.
Json map_json(const Result& result, const DenseMatrix& sketch, std::span<const int32_t> labels,
              std::span<const int32_t> classes, const Names& names) {
  const Run& run = result.best();
  std::vector<std::string> ids;
  std::vector<int32_t> clusters;
  std::vector<int32_t> orders;
  std::vector<int64_t> rows;
  for (const int32_t node : result.sample.nodes) {
    ids.push_back(shortened(names.node(node)));
    clusters.push_back(run.clusters[node]);
    if (!run.orders.empty()) orders.push_back(run.orders[node]);
    if (!classes.empty())
      rows.push_back(labels[node] < 0 ? -1 : std::ranges::find(classes, labels[node]) - classes.begin());
  }
  const PackedRows packed = pack(sketch);
  return {{"nodes", ids},         {"clusters", clusters},    {"orders", orders},        {"classes", rows},
          {"width", sketch.cols}, {"digits", packed.digits}, {"scales", packed.scales}, {"packed", packed.text}};
}

}  // namespace

std::string report_data(const Outcome& outcome, const SparseView& adjacency, const FeatureView& features,
                        std::span<const int32_t> labels, const Names& names) {
  const Result& result = outcome.result;
  const Groups groups(result.best());
  if (!labels.empty() && std::ssize(labels) != groups.nodes())
    refuse("there are {} labels for {} nodes", labels.size(), groups.nodes());
  check_names(result.input, names);

  const DenseMatrix sketch = sketch_of(result.sample.points);
  const Confusion confusion = confusion_of(groups, labels);
  Json data{{"summary", brief_summary(outcome)},
            {"clusters", clusters_json(groups, outcome, features, sketch, names)},
            {"sizes", curve_of(result.best().sizes)},
            {"losses", curve_of(result.best().losses)},
            {"named_features", !names.features.empty()}};
  if (is_readable(adjacency, groups.nodes())) {
    const Links links = links_between(groups, adjacency);
    if (links.edges > 0) data["links"] = {{"ends", links.ends}, {"edges", links.edges}, {"sampled", links.sampled}};
  }
  if (!confusion.classes.empty()) data["confusion"] = confusion_json(confusion, names);
  if (!sketch.values.empty()) data["map"] = map_json(result, sketch, labels, confusion.classes, names);
  return text_of(data);
}

void write_report(std::ostream& out, std::string_view data) {
  // JSON has '<' only inside strings. Without any, no name can close the element that holds the data.
  std::string inert;
  for (size_t next = data.find('<'); next != std::string_view::npos; next = data.find('<')) {
    inert.append(data.substr(0, next)).append("\\u003c");
    data.remove_prefix(next + 1);
  }
  inert.append(data);
  out << kReportOpening
      << fmt::format(fmt::runtime(kPageHtml), fmt::arg("style", kPageStyle), fmt::arg("script", kPageScript),
                     fmt::arg("data", inert));
}

}  // namespace smoothcut
