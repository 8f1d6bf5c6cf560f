// Gathers what the page shows. The scripts in page/ draw it.
#include "smoothcut/report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "host/report/outcome.hpp"
#include "host/report/page_parts.hpp"
#include "host/report/survey.hpp"
#include "page_sources.hpp"

namespace smoothcut {
namespace {

// Pickles keep this data. page/stored.js brings that of earlier versions up to date.
constexpr int kDataVersion = 2;
constexpr int32_t kMostInMatrix = 50;  // Clusters, and classes. The others share a last row or column.
constexpr int64_t kMostNeighbours = 5;
constexpr int64_t kMostCurvePoints = 400;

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

double rounded(double share) { return std::round(share * 1e4) / 1e4; }

// Each is an id, and then its caption if it has one.
Json members_json(std::span<const int32_t> nodes, const Names& names) {
  Json members = Json::array();
  for (const int32_t node : nodes) {
    Json& member = members.emplace_back(Json::array({shortened(names.node(node))}));
    if (!caption_of(names, node).empty()) member.push_back(shortened(called(names, node)));
  }
  return members;
}

Json card_json(const Profile& profile, const Names& names, const Wording& wording) {
  Json card{{"number", profile.cluster},
            {"size", profile.size},
            {"name", profile.name},
            {"traits", Json::array()},
            {"connected", members_json(profile.best_connected, names)},
            {"typical", members_json(profile.typical, names)}};
  for (const Trait& trait : profile.traits) {
    const auto [subject, inside, elsewhere] = wording.phrase(trait);
    card["traits"].push_back({wording.list_of(trait), subject, inside, elsewhere});
  }
  if (profile.links_inside) card["inside"] = rounded(*profile.links_inside);
  if (profile.stability) card["stability"] = rounded(*profile.stability);
  if (profile.main_class)
    card["class"] = Json::array({shortened(names.class_name(*profile.main_class)), rounded(profile.main_class_share)});
  return card;
}

// Each is a cluster's place, and its share of this one's links.
Json neighbours_json(const Counts& ends, int32_t own) {
  Json neighbours = Json::array();
  for (const int32_t other : largest_of(ends, kMostNeighbours + 1)) {
    if (other != own && other < kMostCards && std::ssize(neighbours) < kMostNeighbours)
      neighbours.push_back({other, rounded(share_of(ends, other))});
  }
  return neighbours;
}

// A column for each cluster. `row_of` gives a key's row.
template <class RowOf>
Json matrix_of(const Tally& tally, int64_t rows, const RowOf& row_of) {
  std::vector matrix(std::min<int64_t>(rows, kMostInMatrix + 1),
                     std::vector<int64_t>(std::min<size_t>(tally.size(), kMostInMatrix + 1)));
  for (int32_t cluster = 0; cluster < std::ssize(tally); ++cluster) {
    for (const auto& [key, count] : tally[cluster]) matrix[row_of(key)][std::min(cluster, kMostInMatrix)] += count;
  }
  return matrix;
}

// Returns the classes that have a row of their own.
std::vector<int32_t> add_confusion(Json& data, const Run& run, const Input& input) {
  const Tally tally = classes_in(run, input.labels);
  Counts sizes;
  for (const Counts& classes : tally) {
    for (const auto& [label, count] : classes) sizes[label] += count;
  }
  std::vector<int32_t> listed = largest_of(sizes, kMostInMatrix);
  if (listed.empty()) return listed;
  const auto row_of = [&](int32_t label) { return std::ranges::find(listed, label) - listed.begin(); };
  Json& confusion = data["confusion"] = {{"other_classes", sizes.size() - listed.size()},
                                         {"counts", matrix_of(tally, std::ssize(sizes), row_of)}};
  for (const int32_t label : listed) confusion["classes"].push_back(shortened(input.names.class_name(label)));
  return listed;
}

}  // namespace

std::string report_data(const Outcome& outcome, const Input& input, const Profiles& profiles) {
  const Run& run = outcome.result.best();
  check_names(outcome.result.input, input.names);
  if (profiles.clusters.size() != run.sizes.size())
    refuse("there are {} profiles for {} clusters", profiles.clusters.size(), run.sizes.size());
  Describer describer(run, input);

  Json data{{"version", kDataVersion},
            {"summary", brief_summary(outcome)},
            {"findings", findings(outcome, profiles)},
            {"rows_sampled", profiles.rows_sampled},
            {"sizes", curve_of(run.sizes)},
            {"losses", curve_of(run.losses)},
            {"tree", tree_json(run, describer)},
            {"search", search_json(run, input.names)}};
  for (int32_t cluster = 0; cluster < std::min<int64_t>(kMostCards, std::ssize(run.sizes)); ++cluster) {
    Json card = card_json(profiles.clusters[cluster], input.names, describer.wording());
    card["neighbours"] = profiles.edges > 0 ? neighbours_json(profiles.ends[cluster], cluster) : Json::array();
    data["clusters"].push_back(std::move(card));
  }
  if (profiles.edges > 0) {
    const auto row_of = [](int32_t cluster) { return std::min(cluster, kMostInMatrix); };
    data["links"] = {{"ends", matrix_of(profiles.ends, std::ssize(run.sizes), row_of)},
                     {"edges", profiles.edges},
                     {"sampled", profiles.edges_sampled}};
  }
  const std::vector<int32_t> classes = add_confusion(data, run, input);
  if (input.layout.coordinates.empty()) {
    data["map"] = map_json(outcome.result, input, classes);
  } else {
    data["slides"] = slides_json(run, input);
  }
  return text_of(data);
}

std::string report_data(const Outcome& outcome, const SparseView& adjacency, const FeatureView& features,
                        std::span<const int32_t> labels, const Names& names) {
  const Input input{adjacency, features, labels, names};
  return report_data(outcome, input, profile_clusters(outcome.result, input));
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
