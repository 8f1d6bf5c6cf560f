#include "host/graph/moves.hpp"

#include <algorithm>
#include <cmath>

#include "host/nodes/sums.hpp"

namespace smoothcut {
namespace {

// The nodes of a turn move at once, so two may swap or many crowd into one cluster. Few nodes can afford more turns.
int32_t turns_for(int64_t nodes) { return nodes < 512 ? 16 : 4; }

void sweep(Backend& backend, LinkRanking job, const ops::Moves& moves) {
  const int64_t runs = job.turn.runs(job.graph.rows);
  const Buffer<BestOffers> offers(backend, runs);
  job.offers = offers.data();
  for (job.turn.turn = 0; job.turn.turn < job.turn.turns; ++job.turn.turn) {
    backend.rank_links(job);
    backend.for_each(runs, ops::TakeBestOffers{job.turn, offers.data(), moves});
  }
}

const int32_t* data_of(const Labels* labels) { return labels == nullptr ? nullptr : labels->data(); }

}  // namespace

Links::Links(Backend& backend, const Csr& matrix)
    : graph(matrix), degrees(Buffer<int64_t>::zeros(backend, matrix.rows)) {
  const ops::EntryRuns runs{matrix};
  backend.for_each(runs.count(), ops::AddLinks{runs, nullptr, degrees.data()});
  const Labels together{Buffer<int32_t>::zeros(backend, matrix.rows), 1};
  volume = std::max(
      1.0, static_cast<double>(cluster_totals(backend, together, matrix.rows, degrees.data()).download(0, 1).front()));
}

Cohesion cohesion_of(Backend& backend, const Links& links, const Labels& labels, const int64_t* degrees) {
  const int64_t nodes = links.graph.rows;
  const std::vector<int64_t> volumes = cluster_totals(backend, labels, nodes, degrees).download(0, labels.count);
  const auto volume = static_cast<double>(sum_of_sizes(volumes));
  if (volume == 0) return {};
  const auto inside = Buffer<int64_t>::zeros(backend, nodes);
  const ops::EntryRuns runs{links.graph};
  backend.for_each(runs.count(), ops::AddLinks{runs, labels.data(), inside.data()});
  const Buffer<double> total(backend, 1);
  reduce_nodes(backend, 1, nodes,
               ops::ScaleLinks{labels.data(), inside.data(), links.degrees.data(), degrees, total.data()});
  Cohesion cohesion{total.download().front() / volume};
  for (const int64_t part : volumes) cohesion.chance += std::pow(static_cast<double>(part) / volume, 2);
  return cohesion;
}

bool move_nodes(Backend& backend, const Links& links, Labels& labels, const MoveOptions& options,
                const Monitor& monitor) {
  const Buffer<int64_t> volumes = cluster_totals(backend, labels, labels.size(), links.degrees.data());
  const ops::Random random(options.seed, ops::Purpose::moves);
  int32_t done = 0;
  for (; done < options.sweeps; ++done) {
    monitor.poll();
    const Labels before = copy_of(backend, labels);
    sweep(backend,
          {.graph = links.graph,
           .labels = labels.data(),
           .clusters = labels.count,
           .degrees = links.degrees.data(),
           .volumes = volumes.data(),
           .price = options.resolution / links.volume,
           .turn = {random.fork(done), 0, turns_for(labels.size())},
           .within = data_of(options.within)},
          {labels.data(), links.degrees.data(), volumes.data()});
    if (static_cast<double>(count_changes(backend, before, labels)) <=
        options.settled * static_cast<double>(labels.size()))
      break;
  }
  keep_clusters(backend, labels);
  return done == 0;
}

// A move only adds one cluster to another's group, so groups need a further pass to join.
Labels move_clusters(Backend& backend, const Csr& coarse, const MoveOptions& options, const Monitor& monitor) {
  constexpr int64_t kCheap = 1 << 19;
  Labels groups = singletons(backend, coarse.rows);
  move_nodes(backend, Links(backend, coarse), groups, options, monitor);
  if (5 * groups.count > 4 * coarse.rows || std::min(coarse.entries, groups.count * groups.count) > kCheap)
    return groups;
  return look_up(backend, groups.values,
                 move_clusters(backend, coarsen(backend, coarse, groups).view(), options, monitor));
}

void grow_clusters(Backend& backend, const Links& links, Labels& labels, const Labels* within, const Monitor& monitor) {
  const Buffer<int64_t> volumes = cluster_totals(backend, labels, labels.size(), links.degrees.data());
  for (int64_t changes = labels.count; changes > 0;) {
    monitor.poll();
    const Labels before = copy_of(backend, labels);
    sweep(backend,
          {.graph = links.graph,
           .labels = labels.data(),
           .clusters = labels.count,
           .degrees = links.degrees.data(),
           .volumes = volumes.data(),
           .price = 1 / links.volume,
           .within = data_of(within),
           .only_unplaced = true},
          {labels.data(), links.degrees.data(), volumes.data()});
    changes = count_changes(backend, before, labels);
  }
}

CsrBuffer coarsen(Backend& backend, const Csr& graph, const Labels& labels, const Labels* within) {
  return backend.contract({graph, labels.data(), labels.count, labels.data(), labels.count, data_of(within)});
}

Labels connected_pieces(Backend& backend, const Csr& graph, const Labels* labels) {
  const Labels parents = singletons(backend, graph.rows);
  const ops::EntryRuns runs{graph};
  backend.for_each(runs.count(), ops::JoinEnds{runs, data_of(labels), {parents.data()}});
  Labels roots{{backend, graph.rows}, graph.rows};
  backend.for_each(graph.rows, ops::FindRoots{{parents.data()}, roots.data()});
  keep_clusters(backend, roots);
  return roots;
}

double move_bytes(const Backend& backend, int64_t nodes, int64_t entries) {
  return 48.0 * static_cast<double>(nodes) + 1.5 * contraction_bytes(backend.traits(), nodes / 2, entries);
}

}  // namespace smoothcut
