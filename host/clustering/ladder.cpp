#include "host/clustering/ladder.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "host/nodes/bytes.hpp"
#include "host/nodes/rows.hpp"

namespace smoothcut {
namespace {

std::vector<double> resolutions(double next, const LadderOptions& options) {
  std::vector<double> all;
  while (next >= options.last_resolution) {
    all.push_back(next);
    next /= next > options.short_below ? options.long_step : options.short_step;
  }
  return all;
}

}  // namespace

CsrBuffer weigh_by_likeness(Backend& backend, const Csr& graph, ConstMatrix points) {
  constexpr float kFloor = 0.02F;  // No edge is cut altogether.
  CsrBuffer weighted(graph, Buffer<float>(backend, graph.entries));
  const ops::EntryRuns runs = entry_runs(backend, graph);
  const Share share(backend, graph);
  share.for_each_slice(points, [&](int64_t first, ConstMatrix slice) {
    backend.for_each(runs.count(), ops::EdgeDistances{runs, slice, weighted.values(), first > 0});
  });
  const double total = share.sum(sum_of(backend, weighted.values(), graph.entries));
  const double per_mean = total > 0 ? static_cast<double>(graph.all_entries() - share.total()) / total : 0;
  backend.for_each(graph.entries, ops::WeighByLikeness{graph, ops::bounded(per_mean), kFloor, weighted.values()});
  return weighted;
}

std::vector<Rung> climb(Backend& backend, const Links& links, const LadderOptions& options, const Monitor& monitor) {
  // Two nodes join only where one edge outweighs what their degrees lead to expect.
  const auto nodes = static_cast<double>(links.share.total());
  const double degree = static_cast<double>(links.graph.all_entries()) / nodes;
  const double first = std::exp2(std::floor(std::log2(std::max(2.0, nodes / std::max(16.0, 2 * degree)))));

  std::vector<Rung> rungs;
  Labels labels = singletons(backend, links.share.total());
  std::optional<Links> coarse;
  const bool is_large = links.graph.all_entries() > options.many_entries;
  bool settled = false;  // Joining clusters makes no node want to move, so from then on the coarse graph will do.
  for (const double resolution : resolutions(first, options)) {
    monitor.report("joining", std::ilogb(first / resolution), std::ilogb(first / options.last_resolution) + 1);
    MoveOptions moves{.resolution = resolution, .seed = options.seed + (uint64_t{rungs.size()} << 40U)};
    if (rungs.empty()) {
      move_nodes(
          backend, links, labels,
          {.resolution = resolution, .sweeps = is_large ? options.brief_sweeps : moves.sweeps, .seed = ~options.seed},
          monitor);
    }
    if (!coarse) coarse = coarsen(backend, links, labels);
    const bool hurries = resolution > options.short_below && degree > options.high_degree;
    if (coarse->graph.all_entries() > options.many_entries) moves.sweeps = hurries ? 1 : options.brief_sweeps;
    const Labels groups = move_clusters(backend, *coarse, moves, monitor);
    if (groups.count < labels.count) {
      labels = look_up(backend, labels.values, groups);
      coarse = settled ? std::optional(coarsen(backend, *coarse, groups)) : std::nullopt;
      const bool are_pieces = hurries && options.found_ratio * groups.count > groups.size();
      if (is_large) moves.sweeps = are_pieces ? 1 : options.brief_sweeps;
      if (!settled) {
        const Labels before = copy_of(backend, labels);
        move_nodes(backend, links, labels, moves, monitor);
        settled = is_large && static_cast<double>(count_changes(backend, before, labels)) <= moves.settled * nodes;
      }
    }
    rungs.push_back({resolution, copy_of(backend, labels)});
    if (rungs.size() == 1) continue;
    Rung& finer = rungs[rungs.size() - 2];
    rungs.back().persistence = agreement_of(backend, finer.labels, labels);
    finer.persistence = std::max(finer.persistence, rungs.back().persistence);
    if (labels.count == 1) break;
  }
  return rungs;
}

double agreement_of(Backend& backend, const Labels& first, const Labels& second) {
  // A cluster needs a few nodes in the sample for its pairs to count.
  const int64_t most = 16'384 + 4 * std::min(first.count, second.count);
  if (first.size() <= most) return adjusted_rand(overlaps(backend, first, second));
  const Buffer<int32_t> sample = sample_rows(backend, first.size(), most, {4, ops::Purpose::panel});
  return adjusted_rand(overlaps(backend, look_up(backend, sample, first), look_up(backend, sample, second)));
}

double rung_bytes(double nodes) { return 4 * nodes * (9 + std::log2(std::max(nodes / 1024, 1.0)) / 2); }

}  // namespace smoothcut
