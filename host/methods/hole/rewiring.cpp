#include "host/methods/hole/rewiring.hpp"

#include <algorithm>
#include <cmath>

#include "host/nodes/rows.hpp"

namespace smoothcut {
namespace {

std::vector<std::vector<int32_t>> confident_groups(const Clustered& clustered, const Rewiring& options, int round) {
  std::vector<std::vector<int32_t>> groups(options.correlation ? std::ranges::max(clustered.labels) + 1 : 1);
  for (int32_t node = 0; node < std::ssize(clustered.labels); ++node)
    groups[options.correlation ? clustered.labels[node] : 0].push_back(node);
  if (!options.correlation) return groups;
  for (std::vector<int32_t>& group : groups) {
    std::ranges::stable_sort(group, std::greater{}, [&](int32_t node) { return clustered.confidence[node]; });
    group.resize(static_cast<size_t>(std::min(1.0, options.gamma + 0.01 * round) * static_cast<double>(group.size())));
    std::ranges::sort(group);
  }
  return groups;
}

// The chosen pairs that are not edges yet.
KeyList recover(Backend& backend, const InputEdges& input, const KeyList& edges, const Clustered& clustered,
                const Rewiring& options, int round, uint64_t seed, const Monitor& monitor) {
  double pairs_per_node =
      options.xi * (1 + round) * 2 * static_cast<double>(input.edges.size) / static_cast<double>(input.nodes);
  if (options.max_added > 0) pairs_per_node = std::min<double>(pairs_per_node, options.max_added);
  KeyList added;
  for (const std::vector<int32_t>& group : confident_groups(clustered, options, round)) {
    const auto pairs = static_cast<int64_t>(pairs_per_node * static_cast<double>(group.size()));
    KeyList best = best_pairs(backend, clustered.points, group, input.edges, {.pairs = pairs, .seed = seed}, monitor);
    if (options.max_added > 0) cap_edges(backend, best, options.max_added);
    best.tidy(backend);
    added = concatenate(backend, added, best);
  }
  backend.for_each(added.size, ops::DropKnownKeys{edges.sorted(), added.keys.data()});
  added.tidy(backend);
  return added;
}

// Leaves zeros in `edges`.
KeyList remove_least_similar(Backend& backend, const KeyList& edges, const Clustered& clustered, Removal rule,
                             int64_t most) {
  if (most <= 0) return {};
  const Buffer<int32_t> labels(backend, rule == Removal::between ? clustered.labels : std::span<const int32_t>{});
  KeyList ranks(backend, edges.size);
  backend.reduce(edges.size, clustered.points.cols,
                 ops::RankUnlikeEdges{edges.keys.data(), clustered.points, labels.data(), ranks.keys.data()});
  ranks.tidy(backend);
  KeyList removed(backend, std::min(most, ranks.size));
  if (removed.size > 0)
    backend.copy(removed.keys.data(), ranks.keys.data() + ranks.size - removed.size, 8 * removed.size);
  backend.for_each(removed.size, ops::TakeRankedEdges{removed.keys.data(), edges.keys.data()});
  removed.tidy(backend);
  return removed;
}

KeyList link_lone_nodes(Backend& backend, const InputEdges& input, const KeyList& edges, ConstMatrix points,
                        const Monitor& monitor) {
  const Buffer<int32_t> flags(backend, input.nodes);
  const Buffer<int32_t> listed(backend, input.nodes + 1);
  backend.for_each(input.nodes, ops::Fill<int32_t>{flags.data(), 1});
  backend.for_each(edges.size, ops::ClearEnds{edges.keys.data(), flags.data()});
  backend.select(input.nodes, {flags.data(), 1}, listed.data() + 1, listed.data());
  const std::vector<int32_t> lone = listed.download(1, listed.download(0, 1).front());
  if (lone.empty()) return {};
  KeyList neighbours(backend, 2 * input.edges.size);
  backend.for_each(input.edges.size,
                   ops::FlaggedEntries{input.edges.keys.data(), flags.data(), neighbours.keys.data()});
  neighbours.tidy(backend);

  KeyList links(backend, 2 * std::ssize(lone));
  const int64_t step = std::clamp<int64_t>(backend.traits().working_set / 4 / input.nodes, 16, 1024);
  for (int64_t first = 0; first < std::ssize(lone); first += step) {
    monitor.poll();
    const Buffer<int32_t> nodes(backend, std::span(lone).subspan(first, std::min(step, std::ssize(lone) - first)));
    const MatrixBuffer scores(backend, nodes.size(), input.nodes);
    backend.multiply({.a = gather_rows(backend, points, nodes), .b = points, .out = scores, .transpose_b = true});
    backend.reduce(nodes.size(), input.nodes,
                   ops::LinkLoneNodes{nodes.data(), scores, neighbours.sorted(), links.keys.data() + 2 * first});
  }
  links.tidy(backend);
  return links;
}

}  // namespace

Round rewire(Backend& backend, const InputEdges& input, KeyList& edges, const Clustered& clustered,
             const Rewiring& options, int round, uint64_t seed, const Monitor& monitor) {
  const KeyList added =
      options.recovery ? recover(backend, input, edges, clustered, options, round, seed, monitor) : KeyList{};
  auto most = static_cast<int64_t>(options.eta * (1 - 0.05 * round) * static_cast<double>(edges.size + added.size));
  if (options.recovery) most = std::min(most, added.size);
  const KeyList removed =
      remove_least_similar(backend, edges, clustered, options.removal, options.removal == Removal::off ? 0 : most);
  const auto join = [&](const KeyList& more) {
    edges = concatenate(backend, edges, more);
    edges.tidy(backend);
  };
  join(added);
  const KeyList links = link_lone_nodes(backend, input, edges, clustered.points, monitor);
  if (links.size > 0) join(links);
  return {.removed = removed.edges(), .added = concatenate(backend, added, links).edges(), .edges = edges.size};
}

}  // namespace smoothcut
