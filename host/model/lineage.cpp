#include "host/model/lineage.hpp"

#include <algorithm>
#include <map>

#include "host/core/refuse.hpp"
#include "host/model/subsets.hpp"

namespace smoothcut {
namespace {

// The other partition's cluster with which one shares the most nodes.
struct Partner {
  int32_t cluster = -1;
  double shared = 0;
  double all = 0;  // With any.

  void consider(int32_t other, double nodes) {
    all += nodes;
    if (nodes < shared || (nodes == shared && other > cluster)) return;
    cluster = other;
    shared = nodes;
  }
};

}  // namespace

void validate(const Previous& previous, int64_t nodes) {
  validate(previous.model);
  if (std::ssize(previous.rows) != nodes) refuse("there are {} earlier rows for {} nodes", previous.rows.size(), nodes);
  std::vector<bool> taken(previous.model.nodes());
  for (const int32_t row : previous.rows) {
    if (row == -1) continue;
    if (row < 0 || row >= std::ssize(taken) || taken[row]) refuse("the model has no row {}, or two nodes have it", row);
    taken[row] = true;
  }
}

Labels earlier_leaves(Backend& backend, const Previous& previous) {
  const Tree& tree = previous.model.tree;
  return look_up(backend, {backend, previous.rows}, {{backend, tree.leaves}, tree.levels.back().clusters});
}

Labels earlier_clusters(Backend& backend, const Previous& previous) {
  const Tree::Level& level = previous.model.tree.levels[previous.model.tree.chosen];
  return renumbered(backend, earlier_leaves(backend, previous), level.of_leaves, level.clusters);
}

void trace_lineage(Backend& backend, const Previous& previous, const Labels& labels, Run& run) {
  const Model& model = previous.model;
  const SparseMatrix table = overlaps(backend, earlier_clusters(backend, previous), labels);
  std::vector<Partner> heirs(table.rows());
  std::vector<Partner> sources(labels.count);
  Lineage& lineage = run.lineage.emplace(Lineage{.next_number = model.next_number});
  for (int32_t old = 0; old < table.rows(); ++old) {
    for (int64_t e = table.offsets[old]; e < table.offsets[old + 1]; ++e) {
      heirs[old].consider(table.indices[e], table.values[e]);
      sources[table.indices[e]].consider(old, table.values[e]);
    }
  }
  lineage.known_nodes = std::ssize(previous.rows) - std::ranges::count(previous.rows, -1);
  lineage.missing_nodes = model.nodes() - lineage.known_nodes;
  lineage.moved_nodes = lineage.known_nodes;
  const double known_share = static_cast<double>(lineage.known_nodes) / static_cast<double>(labels.size());
  const auto keeps = [&](int32_t old) { return heirs[old].cluster >= 0 && sources[heirs[old].cluster].cluster == old; };

  std::map<int32_t, Change> splits;
  for (int32_t cluster = 0; cluster < labels.count; ++cluster) {
    const Partner& source = sources[cluster];
    if (source.cluster >= 0 && heirs[source.cluster].cluster == cluster) {
      run.numbers.push_back(model.numbers[source.cluster]);
      lineage.moved_nodes -= static_cast<int64_t>(source.shared);
      continue;
    }
    if (lineage.next_number == kMostNumbers) refuse("all {} cluster numbers have been used", kMostNumbers);
    run.numbers.push_back(lineage.next_number++);
    if (2 * source.shared <= known_share * static_cast<double>(run.sizes[cluster])) {
      lineage.changes.push_back({Change::Kind::born, {}, {run.numbers.back()}, run.sizes[cluster]});
      continue;
    }
    const int32_t number = model.numbers[source.cluster];
    Change& split = splits.try_emplace(source.cluster, Change{Change::Kind::split, {number}}).first->second;
    if (split.to.empty() && keeps(source.cluster)) {
      split.to = {number};
      split.nodes = run.sizes[heirs[source.cluster].cluster];
    }
    split.to.push_back(run.numbers.back());
    split.nodes += run.sizes[cluster];
  }
  for (auto& [old, split] : splits) lineage.changes.push_back(std::move(split));

  const Tree::Level& level = model.tree.levels[model.tree.chosen];
  std::vector<int64_t> sizes;
  std::map<int32_t, Change> merges;
  for (int32_t old = 0; old < table.rows(); ++old) {
    if (keeps(old)) continue;
    const int32_t heir = heirs[old].cluster;
    if (2 * heirs[old].shared <= heirs[old].all) {
      if (sizes.empty())
        sizes = cluster_sizes(backend,
                              renumbered(backend, {{backend, model.tree.leaves}}, level.of_leaves, level.clusters));
      lineage.changes.push_back({Change::Kind::ended, {model.numbers[old]}, {}, sizes[old]});
      continue;
    }
    const Change opened{
        Change::Kind::merged, {model.numbers[sources[heir].cluster]}, {run.numbers[heir]}, run.sizes[heir]};
    merges.try_emplace(heir, opened).first->second.from.push_back(model.numbers[old]);
  }
  for (auto& [heir, merge] : merges) lineage.changes.push_back(std::move(merge));
}

}  // namespace smoothcut
