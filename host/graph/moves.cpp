#include "host/graph/moves.hpp"

#include <algorithm>
#include <cmath>

#include "host/nodes/blocks.hpp"
#include "host/nodes/sparse.hpp"
#include "kernels/cpu/cpu_backend.hpp"

namespace smoothcut {
namespace {

// The nodes of a turn move at once, so two may swap or many crowd into one cluster. Few nodes can afford more turns.
int32_t turns_for(int64_t nodes) { return nodes < 512 ? 16 : 4; }

// Moves nodes between the clusters of some labels, and keeps their volumes.
class Mover {
 public:
  Mover(Backend& backend, const Links& links, const Labels& labels, double resolution)
      : backend_(backend),
        share_(links.share),
        volumes_(cluster_totals(backend, labels, labels.size(), links.degrees.data())),
        moves_{labels.data(), links.degrees.data(), volumes_.data()},
        job_{links.graph,          labels.data(),   labels.count,
             links.degrees.data(), volumes_.data(), resolution / links.volume} {}

  /// It does nothing unless `called_for` is met, and counts its moves in `moved`.
  void sweep(Turn turn, bool only_unplaced, Quorum called_for, Quorum moved) {
    const Buffer<int32_t> choices(backend_, turn.runs(job_.graph.rows));
    job_.choices = choices.data();
    job_.only_unplaced = only_unplaced;
    job_.quorum = called_for;
    moves_.made = moved;
    for (job_.turn = turn; job_.turn.turn < turn.turns; ++job_.turn.turn) {
      backend_.rank_links(job_);
      backend_.for_each(choices.size(), ops::TakeBestOffers{job_.turn, choices.data(), moves_.from(share_.first())});
      follow_ranks(share_, moves_);
    }
  }

 private:
  Backend& backend_;
  const Share& share_;
  Buffer<int64_t> volumes_;
  ops::Moves moves_;
  LinkRanking job_;
};

}  // namespace

Links::Links(Backend& backend, const Csr& matrix)
    : graph(matrix), share(backend, matrix), degrees(Buffer<int64_t>::zeros(backend, share.total())) {
  const ops::EntryRuns runs = entry_runs(backend, matrix);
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
  const ops::EntryRuns runs = entry_runs(backend, links.graph);
  backend.for_each(runs.count(), ops::AddLinks{runs, labels.data(), inside.data()});
  const Buffer<double> total(backend, 1);
  backend.reduce(1, share.count(),
                 ops::ScaleLinks{labels.data() + share.first(), inside.data(), links.degrees.data() + share.first(),
                                 degrees + share.first(), total.data()});
  Cohesion cohesion{share.sum(total.download().front()) / volume};
  for (const int64_t part : volumes) cohesion.chance += std::pow(static_cast<double>(part) / volume, 2);
  return cohesion;
}

void move_nodes(Backend& backend, const Links& links, Labels& labels, const MoveOptions& options,
                const Monitor& monitor) {
  Mover mover(backend, links, labels, options.resolution);
  const ops::Random random(options.seed, ops::Purpose::moves);
  const auto moves = Buffer<int64_t>::zeros(backend, options.sweeps);
  const auto needed = static_cast<int64_t>(options.settled * static_cast<double>(labels.size())) + 1;
  Quorum last;
  for (int32_t sweep = 0; sweep < options.sweeps; ++sweep) {
    monitor.poll();
    const Quorum moved{moves.data() + sweep, needed};
    mover.sweep({random.fork(sweep), 0, turns_for(labels.size())}, false, std::exchange(last, moved), moved);
  }
  keep_clusters(backend, labels);
}

// A move only adds one cluster to another's group, so groups need a further pass to join.
Labels move_clusters(Backend& backend, const Links& coarse, const MoveOptions& options, const Monitor& monitor) {
  constexpr int64_t kCheap = 1 << 19;
  constexpr int64_t kTable = 1 << 14;  // One core is done with so small a table before a GPU has started its turns.
  if (!backend.traits().shares_host_memory && coarse.share.is_whole() &&
      coarse.graph.rows + coarse.graph.entries <= kTable) {
    const std::unique_ptr<Backend> host = cpu::make_backend(1, 0);
    const Links table(*host, upload(*host, download(backend, coarse.graph)),
                      {*host, coarse.degrees.download(0, coarse.graph.rows)}, coarse.volume);
    return upload_labels(backend, move_clusters(*host, table, options, monitor).download());
  }
  Labels groups = singletons(backend, coarse.share.total());
  move_nodes(backend, coarse, groups, options, monitor);
  if (5 * groups.count > 4 * groups.size() ||
      std::min(coarse.graph.all_entries(), groups.count * groups.count) > kCheap)
    return groups;
  return look_up(backend, groups.values, move_clusters(backend, coarsen(backend, coarse, groups), options, monitor));
}

void grow_clusters(Backend& backend, const Links& links, Labels& labels, const Monitor& monitor) {
  constexpr int64_t kSweepsPerLook = 4;
  if (labels.count == 0) return;
  Mover mover(backend, links, labels, 1);
  Buffer<int64_t> moves(backend, kSweepsPerLook);
  do {
    monitor.poll();
    moves.zero();
    for (int64_t sweep = 0; sweep < kSweepsPerLook; ++sweep)
      mover.sweep({}, true, {sweep == 0 ? nullptr : moves.data() + sweep - 1, 1}, {moves.data() + sweep, 1});
  } while (moves.download().back() > 0);
}

Links coarsen(Backend& backend, const Links& links, const Labels& labels) {
  CsrBuffer own =
      backend.contract({links.graph, labels.data() + links.share.first(), labels.count, labels.data(), labels.count});
  return {backend, links.share.is_whole() ? std::move(own) : add_over_ranks(backend, std::move(own)),
          cluster_totals(backend, labels, labels.size(), links.degrees.data()), links.volume};
}

Links confine(Backend& backend, const Links& links, const Labels& labels) {
  const Csr& graph = links.graph;
  Buffer<int64_t> degrees(backend, links.degrees.size());
  backend.copy(degrees.data(), links.degrees.data(), degrees.bytes());
  return {backend,
          as_block(links.share, build_rows(backend, graph.rows, graph.cols, ops::InsideEdges{graph, labels.data()})),
          std::move(degrees), links.volume};
}

SparseMatrix download(Links coarse) {
  return download(coarse.share.backend(), joined_rows(coarse.share, std::move(coarse.storage)).view());
}

Labels connected_pieces(Backend& backend, const Csr& graph, const Labels* labels) {
  const int64_t nodes = graph.all_rows();
  const Labels parents = singletons(backend, nodes);
  const ops::EntryRuns runs = entry_runs(backend, graph);
  backend.for_each(runs.count(), ops::JoinEnds{runs, labels == nullptr ? nullptr : labels->data(), {parents.data()}});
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
