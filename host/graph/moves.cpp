#include "host/graph/moves.hpp"

#include <algorithm>
#include <cmath>

#include "host/nodes/blocks.hpp"
#include "host/nodes/sparse.hpp"
#include "host/nodes/sums.hpp"

namespace smoothcut {
namespace {

// The nodes of a turn move at once, so two may swap or many crowd into one cluster. Few nodes can afford more turns.
int32_t turns_for(int64_t nodes) { return nodes < 512 ? 16 : 4; }

void sweep(Backend& backend, LinkRanking job, const ops::Moves& moves) {
  const int64_t runs = job.turn.runs(job.graph.rows);
  const Buffer<BestOffers> offers(backend, runs);
  const Share share(backend, job.graph);
  job.offers = offers.data();
  for (job.turn.turn = 0; job.turn.turn < job.turn.turns; ++job.turn.turn) {
    backend.rank_links(job);
    backend.for_each(runs, ops::TakeBestOffers{job.turn, offers.data(), moves.from(share.first())});
    follow_ranks(share, moves);
  }
}

const int32_t* data_of(const Labels* labels) { return labels == nullptr ? nullptr : labels->data(); }

}  // namespace

Links::Links(Backend& backend, const Csr& matrix)
    : graph(matrix), share(backend, matrix), degrees(Buffer<int64_t>::zeros(backend, share.total())) {
  const ops::EntryRuns runs{matrix};
  backend.for_each(runs.count(), ops::AddLinks{runs, nullptr, degrees.data() + share.first()});
  share.spread(degrees.data());
  const Labels together{Buffer<int32_t>::zeros(backend, share.total()), 1};
  volume = std::max(1.0, static_cast<double>(
                             cluster_totals(backend, together, share.total(), degrees.data()).download(0, 1).front()));
}

void follow_ranks(const Share& share, const ops::Moves& moves) {
  if (share.is_whole()) return;
  Backend& backend = share.backend();
  const Buffer<int32_t> all(backend, share.total());
  if (share.count() > 0) backend.copy(all.data() + share.first(), moves.labels + share.first(), 4 * share.count());
  share.spread(all.data());
  backend.for_each(all.size(), ops::FollowMoves{all.data(), moves});
}

Cohesion cohesion_of(Backend& backend, const Links& links, const Labels& labels, const int64_t* degrees) {
  const Share& share = links.share;
  const std::vector<int64_t> volumes =
      cluster_totals(backend, labels, share.total(), degrees).download(0, labels.count);
  const auto volume = static_cast<double>(sum_of_sizes(volumes));
  if (volume == 0) return {};
  const auto inside = Buffer<int64_t>::zeros(backend, share.count());
  const ops::EntryRuns runs{links.graph};
  backend.for_each(runs.count(), ops::AddLinks{runs, labels.data(), inside.data()});
  const Buffer<double> total(backend, 1);
  reduce_nodes(backend, 1, share.count(),
               ops::ScaleLinks{labels.data() + share.first(), inside.data(), links.degrees.data() + share.first(),
                               degrees + share.first(), total.data()});
  Cohesion cohesion{share.sum(total.download().front()) / volume};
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
  Labels groups = singletons(backend, coarse.all_rows());
  move_nodes(backend, Links(backend, coarse), groups, options, monitor);
  if (5 * groups.count > 4 * coarse.all_rows() || std::min(coarse.all_entries(), groups.count * groups.count) > kCheap)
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
  CsrBuffer own = backend.contract(
      {graph, labels.data() + graph.first, labels.count, labels.data(), labels.count, data_of(within)});
  return graph.blocks == nullptr ? std::move(own) : add_over_ranks(backend, std::move(own));
}

SparseMatrix coarse_table(Backend& backend, const Csr& graph, const Labels& labels, const Labels* within) {
  CsrBuffer coarse = coarsen(backend, graph, labels, within);
  const Share share(backend, coarse.view());
  return download(backend, joined_rows(share, std::move(coarse)).view());
}

Labels connected_pieces(Backend& backend, const Csr& graph, const Labels* labels) {
  const int64_t nodes = graph.all_rows();
  const Labels parents = singletons(backend, nodes);
  const ops::EntryRuns runs{graph};
  backend.for_each(runs.count(), ops::JoinEnds{runs, data_of(labels), {parents.data()}});
  Labels roots{{backend, nodes}, nodes};
  pass_around(Share(backend, graph), parents.data(), roots.data(), nodes,
              [&] { backend.for_each(nodes, ops::JoinRoots{roots.data(), {parents.data()}}); });
  backend.for_each(nodes, ops::FindRoots{{parents.data()}, roots.data()});
  keep_clusters(backend, roots);
  return roots;
}

double move_bytes(const Backend& backend, int64_t nodes, int64_t entries) {
  return 48.0 * static_cast<double>(nodes) + 1.5 * contraction_bytes(backend.traits(), nodes / 2, entries);
}

}  // namespace smoothcut
