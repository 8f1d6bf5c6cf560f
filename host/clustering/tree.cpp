#include "host/clustering/tree.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "host/clustering/linkage.hpp"
#include "host/nodes/bytes.hpp"
#include "host/nodes/sparse.hpp"

namespace smoothcut {
namespace {

// With parents, the links must be confined to them.
Joins link(Backend& backend, const Links& links, const Labels& labels, const Labels* parents = nullptr) {
  Links coarse = coarsen(backend, links, labels);
  const std::vector<int64_t> volumes = coarse.degrees.download(0, labels.count);
  const SparseMatrix table = download(std::move(coarse));
  if (parents == nullptr) return join_by_links(table, volumes);
  return join_by_links(table, volumes, least_by_cluster(backend, labels, parents->data()).download());
}

Labels joined(Backend& backend, const Labels& labels, const Joins& joins, int64_t clusters) {
  return look_up(backend, labels.values, upload_labels(backend, groups_after(joins, labels.count, clusters)));
}

// The rung inside the parents, to which the links are confined. Fragments that they cut off join their neighbours, and
// a parent's nodes that are left over stay together.
Labels divide(Backend& backend, const Links& links, const Labels& parents, const Rung& rung, const TreeOptions& options,
              const Monitor& monitor) {
  constexpr int64_t kFragment = 3;
  Labels labels = intersect(backend, parents, rung.labels);
  if (labels.count > rung.labels.count + rung.labels.count / 16) {
    move_nodes(backend, links, labels, {.resolution = rung.resolution, .sweeps = 1, .seed = options.seed}, monitor);
  }
  keep_clusters(backend, labels, std::max(kFragment, options.least_size));
  grow_clusters(backend, links, labels, monitor);
  backend.for_each(labels.size(), ops::PlaceRest{parents.data(), static_cast<int32_t>(labels.count), labels.data()});
  labels.count += parents.count;
  number_largest_first(backend, labels);
  if (options.least_size == 1) return labels;

  const Labels largest{least_by_cluster(backend, parents, labels.data()), labels.count};
  keep_clusters(backend, labels, options.least_size);
  backend.for_each(labels.size(), ops::PlaceRest{look_up(backend, parents.values, largest).data(), 0, labels.data()});
  labels.count = largest.count;
  number_largest_first(backend, labels);
  return labels;
}

// Nodes without a neighbour in their cluster say nothing of how fine a rung is.
double clusters_of(Backend& backend, const Rung& rung, int64_t least_size) {
  const auto is_kept = [&](int64_t size) { return size >= std::max<int64_t>(least_size, 4); };
  return static_cast<double>(std::ranges::count_if(cluster_sizes(backend, rung.labels), is_kept));
}

// Returns for each new level the joins that lead up to the one before.
std::vector<Joins> add_finer(Backend& backend, const Links& links, std::span<const Rung> rungs,
                             const TreeOptions& options, const Monitor& monitor, std::vector<Labels>& levels) {
  std::vector<double> counts;
  for (const Rung& rung : rungs) counts.push_back(clusters_of(backend, rung, options.least_size));
  const auto chosen = static_cast<double>(levels.back().count);
  const double range = std::ranges::max(counts) / chosen;
  std::vector<Joins> joins;
  if (range < 1.5) return joins;
  const auto steps =
      std::clamp<int64_t>(std::llround(std::log(range) / std::log(options.least_ratio)), 1, options.most_finer);
  auto last = counts.end();
  std::optional<Links> inside;
  for (int64_t step = 1; step <= steps; ++step) {
    monitor.report("nesting", step - 1, steps);
    const double aim = chosen * std::pow(range, static_cast<double>(step) / static_cast<double>(steps));
    const auto nearest = std::ranges::min_element(counts.begin(), last, {},
                                                  [&](double count) { return std::abs(std::log(count / aim)); });
    if (nearest == last) break;
    last = nearest;
    inside = confine(backend, inside ? *inside : links, levels.back());
    Labels labels = divide(backend, *inside, levels.back(), rungs[nearest - counts.begin()], options, monitor);
    if (labels.count <= levels.back().count) continue;
    joins.push_back(link(backend, *inside, labels, &levels.back()));
    levels.push_back(std::move(labels));
  }
  return joins;
}

}  // namespace

TreeCut cut_ladder(Backend& backend, const Links& links, const Components& components, std::span<const Rung> rungs,
                   int64_t clusters, int64_t least_size, const Monitor& monitor) {
  const int64_t nodes = links.share.total();
  const double mean_size = static_cast<double>(nodes) / static_cast<double>(clusters);
  // A speck with next to no edges would outlast every join.
  const int64_t speck = std::max<int64_t>(least_size, std::llround(mean_size / kStrayRatio));
  const auto without_specks = [&](Labels labels, int64_t least, int64_t component) {
    drop_strays(backend, components, component, labels);
    keep_clusters(backend, labels, least);
    return labels;
  };
  const int64_t component = least_component(components, mean_size);
  TreeCut cut;
  size_t source = 0;
  for (size_t at = rungs.size(); at-- > 0 && cut.labels.count < clusters;) {
    if (rungs[at].labels.count < clusters && least_size == 1) continue;
    Labels labels = without_specks(copy_of(backend, rungs[at].labels), speck, component);
    if (labels.count <= cut.labels.count) continue;
    cut.labels = std::move(labels);
    source = at;
  }
  // Then ever less is asked of the pieces.
  for (int attempt = 0; attempt < 3 && cut.labels.count < clusters && (least_size == 1 || cut.labels.count == 0);
       ++attempt) {
    cut.labels = without_specks(attempt == 0 ? copy_of(backend, rungs.front().labels) : singletons(backend, nodes), 1,
                                attempt == 2 ? 1 : component);
  }
  grow_clusters(backend, links, cut.labels, monitor);
  cut.is_a_rung = cut.labels.count == clusters;
  if (cut.labels.count > clusters) cut.labels = joined(backend, cut.labels, link(backend, links, cut.labels), clusters);
  for (size_t at = source == 0 ? 0 : source - 1; at <= source + 1 && at < rungs.size(); ++at) {
    if (at != source || !cut.is_a_rung)
      cut.persistence = std::max(cut.persistence, agreement_of(backend, cut.labels, rungs[at].labels));
  }
  return cut;
}

Tree build_tree(Backend& backend, const Links& links, const Csr& plain, std::span<const Rung> rungs,
                const Labels& chosen, const TreeOptions& options, const Monitor& monitor) {
  const Joins above = link(backend, links, chosen);
  const auto count = static_cast<double>(chosen.count);
  const double ratio = std::max(options.least_ratio, std::pow(count, 1 / (options.most_coarser + 1.0)));
  std::vector<Labels> levels;
  for (int32_t step = options.most_coarser; step > 0; --step) {
    const int64_t clusters = std::max<int64_t>(step == 1 ? 2 : 0, std::llround(count / std::pow(ratio, step)));
    if (clusters < 2 || clusters >= chosen.count) continue;
    levels.push_back(joined(backend, chosen, above, clusters));
    number_largest_first(backend, levels.back());
  }
  Tree tree{.chosen = levels.size()};
  levels.push_back(copy_of(backend, chosen));
  const std::vector<Joins> below = add_finer(backend, links, rungs, options, monitor, levels);

  const Labels& leaves = levels.back();
  tree.leaves = leaves.download();
  for (size_t at = levels.size(); at-- > tree.chosen;) {
    const std::vector<int32_t> leaf = least_by_cluster(backend, levels[at], leaves.data()).download();
    for (const auto& [kept, gone] : at == tree.chosen ? above : below[at - tree.chosen - 1])
      tree.joins.emplace_back(leaf[kept], leaf[gone]);
  }
  const Links scored(backend, plain);
  for (const Labels& level : levels) {
    tree.levels.push_back(
        {least_by_cluster(backend, leaves, level.data()).download(), level.count, modularity(backend, scored, level)});
  }
  return tree;
}

double tree_bytes(const Backend& backend, double nodes, double entries) {
  const double confined = 16 * nodes + 8 * entries;
  return 44 * nodes + confined +
         std::max({confined, label_bytes(backend, whole(nodes)),
                   48 * nodes + contraction_bytes(backend.traits(), whole(nodes), whole(entries))});
}

}  // namespace smoothcut
