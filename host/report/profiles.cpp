#include "smoothcut/profiles.hpp"

#include <cmath>
#include <numeric>

#include "host/report/describer.hpp"
#include "host/report/sketch.hpp"
#include "host/report/survey.hpp"

namespace smoothcut {
namespace {

constexpr int64_t kMostMembers = 5;
constexpr int64_t kMostDescribed = 10'000;
constexpr int64_t kMostValues = 2'000'000;
constexpr int64_t kLeastRows = 32'768;

void add_links(Profiles& profiles, const Run& run, const SparseView& adjacency) {
  Links links = links_between(run, adjacency, kMostMembers);
  for (int32_t cluster = 0; cluster < std::ssize(run.sizes); ++cluster) {
    Profile& profile = profiles.clusters[cluster];
    profile.best_connected = std::move(links.best_connected[cluster]);
    if (!links.ends[cluster].empty()) profile.links_inside = share_of(links.ends[cluster], cluster);
  }
  profiles.ends = std::move(links.ends);
  profiles.edges = links.edges;
  profiles.edges_sampled = links.sampled;
}

void add_classes(Profiles& profiles, const Tally& classes) {
  for (size_t cluster = 0; cluster < classes.size(); ++cluster) {
    if (classes[cluster].empty()) continue;
    Profile& profile = profiles.clusters[cluster];
    profile.main_class = largest_of(classes[cluster], 1).front();
    profile.main_class_share = share_of(classes[cluster], *profile.main_class);
  }
}

// A cluster with few nodes in the embedding's sample has no centre there. Confidence then says which are typical.
void add_typical(Profiles& profiles, const Run& run, const Sample& sample, std::span<const Part> parts) {
  const auto central = central_nodes(run, sample.nodes, sketch_of(sample.points));
  for (int32_t cluster = 0; cluster < std::ssize(run.sizes); ++cluster) {
    std::vector<int32_t>& typical = profiles.clusters[cluster].typical;
    if (std::ssize(central[cluster]) >= std::min(run.sizes[cluster], 3 * kMostMembers)) {
      typical.assign(central[cluster].begin(), central[cluster].begin() + std::min(kMostMembers, run.sizes[cluster]));
    } else if (run.diagnosis && !run.diagnosis->confidence.empty() && cluster < kMostDescribed) {
      typical = parts[cluster].rows;
      keep_least(typical, kMostMembers,
                 [&](int32_t node) { return std::pair(-run.diagnosis->confidence[node], node); });
    }
  }
}

template <class Cells, class CellOf>
Cells cells_of(const Profiles& profiles, const CellOf& cell_of) {
  std::vector<std::remove_const_t<typename Cells::element_type>> cells;
  cells.reserve(profiles.clusters.size());
  for (const Profile& profile : profiles.clusters) cells.push_back(std::invoke(cell_of, profile));
  return cells;
}

}  // namespace

Profiles profile_clusters(const Result& result, const Input& input) {
  const Run& run = result.best();
  Describer describer(run, input);

  Profiles profiles;
  std::vector<int64_t> sizes(std::min(std::ssize(run.sizes), kMostDescribed + 1));
  for (int32_t cluster = 0; cluster < std::ssize(run.sizes); ++cluster) {
    Profile& profile = profiles.clusters.emplace_back(run.number(cluster), run.sizes[cluster]);
    if (run.diagnosis && cluster < std::ssize(run.diagnosis->stability))
      profile.stability = run.diagnosis->stability[cluster];
    sizes[std::min<int64_t>(cluster, kMostDescribed)] += profile.size;
  }
  const int64_t most = describer.rows_for_each(sizes, kMostValues, kLeastRows);
  const std::vector<Part> parts = sample_parts(std::ssize(run.clusters), sizes, most, [&](int32_t node) {
    return std::min<int32_t>(run.clusters[node], kMostDescribed);
  });
  profiles.rows_sampled = describer.has_features() && most < std::ranges::max(sizes);

  if (is_readable(input.adjacency, std::ssize(run.clusters))) add_links(profiles, run, input.adjacency);
  add_typical(profiles, run, result.sample, parts);
  add_classes(profiles, classes_in(run, input.labels));
  const std::span all(profiles.clusters);
  const size_t described = std::min(std::ssize(run.sizes), kMostDescribed);
  describer.describe(all.first(described), parts);
  describer.wording().name(all.subspan(described));
  return profiles;
}

Table profiles_table(const Profiles& profiles, const Names& names) {
  Table table;
  const auto add_shares = [&](const char* name, const auto& value_of) {
    table.columns.push_back({name, cells_of<Column::Doubles>(profiles, value_of)});
  };
  const auto add_texts = [&](const char* name, const auto& text_of) {
    std::vector<int32_t> places(profiles.clusters.size());
    std::iota(places.begin(), places.end(), 0);
    table.columns.push_back({name, Column::Texts{places, cells_of<Shared<std::string>>(profiles, text_of)}});
  };
  const auto listed = [&](const std::vector<int32_t>& nodes) {
    std::string text;
    for (const int32_t node : nodes) text += (text.empty() ? "" : "; ") + called(names, node);
    return text;
  };
  double nodes = 0;
  for (const Profile& profile : profiles.clusters) nodes += static_cast<double>(profile.size);

  table.columns.push_back({"cluster", cells_of<Column::Integers>(profiles, &Profile::cluster)});
  add_texts("name", &Profile::name);
  table.columns.push_back({"size", cells_of<Column::Integers>(profiles, &Profile::size)});
  add_shares("share", [&](const Profile& each) { return static_cast<double>(each.size) / nodes; });
  add_texts("description", &Profile::description);
  add_texts("best_connected", [&](const Profile& each) { return listed(each.best_connected); });
  add_texts("typical", [&](const Profile& each) { return listed(each.typical); });
  add_shares("links_inside", [](const Profile& each) { return each.links_inside.value_or(NAN); });
  add_shares("stability", [](const Profile& each) { return each.stability.value_or(NAN); });
  if (std::ranges::any_of(profiles.clusters, [](const Profile& each) { return each.main_class.has_value(); })) {
    add_texts("main_class",
              [&](const Profile& each) { return each.main_class ? names.class_name(*each.main_class) : ""; });
    add_shares("main_class_share", [](const Profile& each) { return each.main_class ? each.main_class_share : NAN; });
  }
  return table;
}

}  // namespace smoothcut
