#include "host/model/regrowth.hpp"

#include <algorithm>
#include <limits>
#include <map>

#include "host/clustering/linkage.hpp"
#include "host/core/refuse.hpp"
#include "host/model/lineage.hpp"
#include "host/model/subsets.hpp"

namespace smoothcut {
namespace {

struct Leaves {
  Labels labels;
  std::vector<int32_t> clusters;   // For each leaf, as is the next.
  std::vector<int32_t> ancestors;  // Its earlier leaf, or a number that is none.
};

Leaves leaves_within(const Links& links, const Labels& earlier, const Labels& labels, int64_t least_size,
                     const Monitor& monitor) {
  constexpr int64_t kFragment = 3;
  Backend& backend = links.share.backend();
  Labels leaves = inside(
      backend, intersect(backend, labels, with_added(backend, earlier, outside(backend, labels, earlier))), earlier);
  keep_clusters(backend, leaves, std::max(kFragment, least_size));
  const Labels kept = copy_of(backend, leaves);
  grow_clusters(backend, confine(backend, links, labels), leaves, monitor);

  // The rest join their cluster's first leaf, or make one.
  std::vector<int32_t> firsts = least_by_cluster(backend, inside(backend, labels, kept), kept.data()).download();
  for (int32_t& first : firsts)
    first = first == std::numeric_limits<int32_t>::max() ? static_cast<int32_t>(leaves.count++) : first;
  leaves = filled(backend, leaves, renumbered(backend, labels, firsts, leaves.count));
  number_largest_first(backend, leaves);
  Leaves found{{},
               least_by_cluster(backend, leaves, labels.data()).download(),
               least_by_cluster(backend, inside(backend, leaves, kept), earlier.data()).download()};
  found.labels = std::move(leaves);
  return found;
}

// Makes the earlier joins again, each in every cluster that has leaves from both its sides.
class Replay {
 public:
  Replay(const Leaves& leaves, int64_t earlier_leaves) : roots_(earlier_leaves), members_(earlier_leaves) {
    std::iota(roots_.begin(), roots_.end(), 0);
    for (int32_t leaf = 0; leaf < leaves.labels.count; ++leaf) {
      if (leaves.ancestors[leaf] < earlier_leaves) members_[leaves.ancestors[leaf]][leaves.clusters[leaf]] = leaf;
    }
  }

  void join(const Edge& earlier) {
    int32_t kept = root(earlier.first);
    int32_t gone = root(earlier.second);
    if (kept == gone) return;
    if (members_[kept].size() < members_[gone].size()) std::swap(kept, gone);
    roots_[gone] = kept;
    members_[kept].merge(members_[gone]);
    for (const auto& [cluster, leaf] : std::exchange(members_[gone], {}))
      joins.emplace_back(members_[kept][cluster], leaf);
  }

  Joins joins;

 private:
  int32_t root(int32_t leaf) {
    while (roots_[leaf] != leaf) leaf = roots_[leaf] = roots_[roots_[leaf]];
    return leaf;
  }

  std::vector<int32_t> roots_;
  std::vector<std::map<int32_t, int32_t>> members_;  // For each group of earlier leaves, a leaf of each cluster.
};

}  // namespace

void regrow_finer_levels(const Links& links, const Previous& previous, const Labels& labels, int64_t least_size,
                         Tree& tree, const Monitor& monitor) {
  Backend& backend = links.share.backend();
  const Tree& before = previous.model.tree;
  if (before.chosen + 1 == before.levels.size()) return;
  monitor.report("nesting", 0, 1);
  const Leaves leaves = leaves_within(links, earlier_leaves(backend, previous), labels, least_size, monitor);
  const int64_t count = leaves.labels.count;
  if (count == labels.count) return;

  Replay replay(leaves, before.levels.back().clusters);
  std::vector<int64_t> counts;  // Of the finer levels, from fine to coarse.
  size_t level = before.levels.size() - 1;
  for (int64_t left = before.levels.back().clusters; const Edge& join : before.joins) {
    for (; level > before.chosen && before.levels[level].clusters >= left; --level)
      counts.push_back(count - std::ssize(replay.joins));
    replay.join(join);
    --left;
  }
  if (count - std::ssize(replay.joins) != labels.count) refuse("the model is damaged: its joins cannot be right");
  counts.erase(std::ranges::unique(counts).begin(), counts.end());
  std::erase(counts, labels.count);

  std::vector<int32_t> of_clusters(labels.count);
  for (int32_t leaf = 0; leaf < count; ++leaf) of_clusters[leaves.clusters[leaf]] = leaf;
  for (const auto& [kept, gone] : tree.joins) replay.joins.emplace_back(of_clusters[kept], of_clusters[gone]);
  for (Tree::Level& coarse : tree.levels) {
    const std::vector<int32_t> groups = std::exchange(coarse.of_leaves, leaves.clusters);
    for (int32_t& cluster : coarse.of_leaves) cluster = groups[cluster];
  }
  tree.joins = std::move(replay.joins);
  tree.leaves = leaves.labels.download();
  for (size_t at = counts.size(); at-- > 0;) {
    Labels groups = renumbered(backend, leaves.labels, groups_after(tree.joins, count, counts[at]), counts[at]);
    number_largest_first(backend, groups);
    tree.levels.push_back({least_by_cluster(backend, leaves.labels, groups.data()).download(), groups.count,
                           modularity(backend, links, groups)});
  }
}

}  // namespace smoothcut
