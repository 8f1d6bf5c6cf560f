#include <fmt/format.h>
#include <fmt/ranges.h>

#include "host/report/outcome.hpp"
#include "host/report/page_parts.hpp"

namespace smoothcut {
namespace {

// Hennig's (2007) marks for a cluster's mean Jaccard index.
constexpr double kStable = 0.75;
constexpr double kDissolved = 0.5;

std::string counted(int64_t count, std::string_view thing) {
  return fmt::format("{} {}{}", grouped(count), thing, count == 1 ? "" : "s");
}

// "a, b and c", or "a, b, c and 4 more".
std::string in_a_row(std::vector<std::string> items) {
  constexpr size_t kMost = 6;
  if (items.size() > kMost) {
    items[kMost - 1] = fmt::format("{} more", grouped(std::ssize(items) - kMost + 1));
    items.resize(kMost);
  }
  const std::string last = items.back();
  items.pop_back();
  return items.empty() ? last : fmt::format("{} and {}", fmt::join(items, ", "), last);
}

std::string count_found(const Outcome& outcome) {
  const Run& run = outcome.result.best();
  const std::string sizes = run.sizes.front() == run.sizes.back()
                                ? grouped(run.sizes.front())
                                : fmt::format("{} to {}", grouped(run.sizes.back()), grouped(run.sizes.front()));
  const int asked = outcome.options.clusters;
  return fmt::format("The {} fall into {} of {} {}. {}", counted(outcome.result.input.nodes, "node"),
                     counted(std::ssize(run.sizes), "cluster"), sizes, run.sizes.front() == 1 ? "node" : "nodes",
                     asked == kChooseClusters                  ? "The data gave that number."
                     : std::cmp_equal(asked, run.sizes.size()) ? "That number was asked for."
                                                               : fmt::format("{} were asked for.", grouped(asked)));
}

std::string clarity(const Run& run, const Profiles& profiles, GraphOrigin origin) {
  if (run.diagnosis && !run.diagnosis->structure.exists())
    return "They are arbitrary: neither the edges nor the features show more structure than noise would.";
  if (profiles.edges == 0 || run.sizes.size() == 1) return "";
  double inside = 0;
  double chance = 0;
  for (int32_t cluster = 0; const auto& ends : profiles.ends) {
    double degree = 0;
    for (const auto& [other, count] : ends) {
      const double share = static_cast<double>(count) / static_cast<double>(2 * profiles.edges);
      degree += share;
      inside += other == cluster ? share : 0;
    }
    chance += degree * degree;
    ++cluster;
  }
  const double gain = chance < 1 ? (inside - chance) / (1 - chance) : 0;
  const char* verdict = gain >= 0.7    ? "stand well apart"
                        : gain >= 0.35 ? "stand apart, with many links between them"
                        : gain >= 0.1  ? "overlap a good deal"
                                       : "hardly follow the links";
  return fmt::format("They {}: {} of the links{} stay inside a cluster, where chance would keep {}.", verdict,
                     share_text(inside),
                     origin == GraphOrigin::given         ? ""
                     : origin == GraphOrigin::coordinates ? " between neighbours in space"
                                                          : " between the most alike nodes",
                     share_text(chance));
}

std::string stability(const Profiles& profiles) {
  int64_t stable = 0;
  std::vector<std::string> doubtful;
  for (const Profile& profile : profiles.clusters) {
    if (!profile.stability) return "";
    stable += *profile.stability >= kStable ? 1 : 0;
    if (*profile.stability < kDissolved) doubtful.push_back(std::to_string(profile.cluster));
  }
  const int64_t all = std::ssize(profiles.clusters);
  if (all == 1) return "";
  std::string text = stable == 0 ? "None is stable: other good partitions draw their borders elsewhere."
                                 : fmt::format("{} stable: other good partitions find {} too.",
                                               stable == all ? "All are"
                                                             : fmt::format("{} of the {} {}", grouped(stable),
                                                                           grouped(all), stable == 1 ? "is" : "are"),
                                               stable == 1 ? "it" : "them");
  if (!doubtful.empty() && std::ssize(doubtful) < all)
    text += fmt::format(" Treat cluster{} {} with caution.", doubtful.size() == 1 ? "" : "s", in_a_row(doubtful));
  return text;
}

std::string decision(const Influence& influence, GraphOrigin origin) {
  std::vector<Influence::Column> columns = by_name(influence.columns);
  std::ranges::stable_sort(columns, std::greater(), &Influence::Column::say);
  std::vector<std::string> kept;
  std::vector<std::string> set_aside;
  for (const Influence::Column& column : columns) {
    const std::string& name = column.block.name;
    const bool is_numbered = name.find_first_not_of("0123456789. to") == std::string::npos;
    (column.say > 0 ? kept : set_aside)
        .push_back((!is_numbered             ? ""
                    : column.block.width > 1 ? "columns "
                                             : "column ") +
                   shortened(name, 24));
  }
  const char* edges = origin == GraphOrigin::coordinates ? "places" : "edges";
  std::string text;
  if (origin == GraphOrigin::features) {
    text = "There was no graph, so the columns decided.";
  } else if (influence.decided_by == Decider::edges) {
    text = fmt::format("The {} alone decided{}.", edges, columns.empty() ? ", since there are no features" : "");
  } else if (influence.decided_by == Decider::columns) {
    text = fmt::format("The columns decided; the {} {}.", edges,
                       influence.edges_set_aside ? "were set aside as noise" : "only settled doubtful nodes");
  } else {
    text = fmt::format("The {} and the columns decided together.", edges);
    if (columns.size() > 1 && !kept.empty())
      text +=
          fmt::format(" {}: {}.", kept.size() > 1 ? "The columns that counted, most first" : "The column that counted",
                      in_a_row(kept));
  }
  if (!set_aside.empty() && !influence.edges_set_aside)
    text += fmt::format(" Set aside as unrelated to the {}: {}.", edges, in_a_row(set_aside));
  return text;
}

std::string changes(const Lineage& lineage, int64_t nodes) {
  std::vector<std::string> events;
  for (const auto& [kind, name] : {std::pair{Change::Kind::born, "new cluster"},
                                   {Change::Kind::ended, "ended cluster"},
                                   {Change::Kind::split, "split"},
                                   {Change::Kind::merged, "merger"}}) {
    if (const int64_t count = std::ranges::count(lineage.changes, kind, &Change::kind); count > 0)
      events.push_back(counted(count, name));
  }
  return fmt::format("Since the earlier result, {} came and {} left. Of the {} that stayed, {} changed cluster. {}.",
                     counted(nodes - lineage.known_nodes, "node"), grouped(lineage.missing_nodes),
                     grouped(lineage.known_nodes), grouped(lineage.moved_nodes),
                     events.empty() ? "The clusters are the same ones" : "That made " + in_a_row(events));
}

}  // namespace

std::vector<std::string> findings(const Outcome& outcome, const Profiles& profiles) {
  const Run& run = outcome.result.best();
  const GraphOrigin origin = outcome.result.layout.origin;
  std::vector<std::string> told{count_found(outcome),
                                run.lineage ? changes(*run.lineage, outcome.result.input.nodes) : "",
                                clarity(run, profiles, origin)};
  // After an earlier result, stability only repeats what the changes have said.
  if (run.diagnosis && run.diagnosis->structure.exists() && !run.lineage) told.push_back(stability(profiles));
  if (run.diagnosis) told.push_back(decision(run.diagnosis->influence, origin));
  std::erase(told, "");
  return told;
}

}  // namespace smoothcut
