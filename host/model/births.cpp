#include "host/model/births.hpp"

#include <algorithm>
#include <cmath>

#include "host/clustering/ladder.hpp"
#include "host/clustering/mending.hpp"
#include "host/model/centres.hpp"
#include "host/model/subsets.hpp"

namespace smoothcut {
namespace {

// Whether a group is no stray beside the clusters.
bool is_sizeable(int64_t size, const Scatter& scatter) {
  return static_cast<double>(size) * kStrayRatio >= typical_size(scatter.sizes());
}

// The anchored nodes of each cluster become one node, and the ladder is climbed on that graph. An ordinary newcomer
// then joins a cluster, and a new community stays apart.
class Search {
 public:
  Search(const Newcomers& nodes, const Labels& loose, const BirthOptions& options)
      : backend_(nodes.links.share.backend()),
        nodes_(nodes),
        options_(options),
        clusters_(nodes.labels.count),
        contracted_(with_added(backend_, nodes.anchored, loose)),
        coarse_(coarsen(backend_, nodes.links, contracted_)),
        homes_(of_coarse_nodes(nodes.labels)),
        earlier_(of_coarse_nodes(nodes.earlier)),
        born_(unplaced(backend_, contracted_.count)) {
    const std::vector<int64_t> degrees = coarse_.degrees.download(0, contracted_.count);
    const double loose_share =
        static_cast<double>(sum_of_sizes(std::span(degrees).subspan(clusters_))) / coarse_.volume;
    const double usual = cohesion_of(backend_, coarse_, homes_, coarse_.degrees.data()).inside;
    least_inside_ = loose_share + (1 - loose_share) * std::min(0.5, usual);
  }

  Labels run(const Monitor& monitor) && {
    const std::vector<Rung> rungs = climb(backend_, coarse_, {.seed = options_.seed}, monitor);
    for (size_t at = rungs.size(); at-- > 0;) {
      const Labels groups = candidates(rungs[at].labels);
      if (groups.count > 0) born_ = with_added(backend_, born_, accepted(groups));
    }
    return look_up(backend_, contracted_.values, born_);
  }

 private:
  Labels of_coarse_nodes(const Labels& labels) const {
    Labels found{least_by_cluster(backend_, contracted_, labels.data()), clusters_};
    backend_.for_each(clusters_, ops::Iota<int32_t>{found.data()});
    return found;
  }

  // The groups that are large enough, and hold neither anchored nodes nor any that a coarser rung has given birth to.
  Labels candidates(const Labels& rung) const {
    const std::vector<int64_t> sizes = cluster_sizes(backend_, rung);
    const std::vector<int64_t> taken = cluster_sizes(backend_, inside(backend_, rung, born_));
    std::vector<int32_t> table = least_by_cluster(backend_, rung).download();
    int32_t count = 0;
    for (int64_t group = 0; group < rung.count; ++group)
      table[group] =
          table[group] >= clusters_ && taken[group] == 0 && sizes[group] >= options_.least_size ? count++ : -1;
    return renumbered(backend_, rung, table, count);
  }

  // Whether each group's features differ from those of the clusters that its nodes were put in.
  std::vector<bool> are_unlike(const Labels& groups, const Scatter& scatter, std::span<const int64_t> sizes) const {
    const int64_t cols = nodes_.points.cols;
    std::vector<bool> unlike(groups.count, true);
    if (cols == 0) return unlike;
    const Scatter own(nodes_.links.share, nodes_.points, look_up(backend_, contracted_.values, groups));
    const SparseMatrix homes = overlaps(backend_, groups, homes_);
    for (int64_t group = 0; group < groups.count; ++group) {
      std::vector<float> expected(cols);
      for (int64_t e = homes.offsets[group]; e < homes.offsets[group + 1]; ++e) {
        for (int64_t j = 0; j < cols; ++j)
          expected[j] += scatter.centre(homes.indices[e])[j] * homes.values[e] / static_cast<float>(sizes[group]);
      }
      unlike[group] = scatter.tells_apart(own.centre(group), expected, sizes[group]);
    }
    return unlike;
  }

  Labels accepted(const Labels& groups) {
    if (!scatter_) scatter_.emplace(nodes_.links.share, nodes_.points, nodes_.anchored);
    const std::vector<int64_t> sizes = cluster_sizes(backend_, groups);
    const std::vector<bool> unlike = are_unlike(groups, *scatter_, sizes);
    const SparseMatrix origins = overlaps(backend_, groups, earlier_);
    const Labels all = with_added(backend_, homes_, groups);
    const SparseMatrix links = download(coarsen(backend_, coarse_, all));
    const std::vector<int64_t> volumes =
        cluster_totals(backend_, all, all.size(), coarse_.degrees.data()).download(0, all.count);
    const auto share_of = [&](int64_t cluster) { return static_cast<double>(volumes[cluster]) / coarse_.volume; };

    std::vector<int32_t> table(groups.count, -1);
    int32_t count = 0;
    for (int64_t group = 0; group < groups.count; ++group) {
      const int64_t row = clusters_ + group;
      const auto size = static_cast<double>(sizes[group]);
      double inner = 0;
      double outer = 0;
      std::pair<double, int32_t> closest{0, 0};
      for (int64_t e = links.offsets[row]; e < links.offsets[row + 1]; ++e) {
        (links.indices[e] == row ? inner : outer) += links.values[e];
        if (links.indices[e] != row) closest = std::max(closest, {links.values[e], links.indices[e]});
      }
      if (inner <= closest.first || inner < least_inside_ * (inner + outer)) continue;
      const double saved = inner / 2 * std::log(inner / (inner + outer) / share_of(row));
      if (saved < options_.saving * size * std::log(static_cast<double>(nodes_.labels.size()) / size)) continue;
      // A part of one cluster is for the test of splits.
      if (std::any_of(origins.values.begin() + origins.offsets[group],
                      origins.values.begin() + origins.offsets[group + 1],
                      [&](double members) { return 2 * members >= size; }))
        continue;
      const bool leans = closest.first >= outer * (1 + share_of(closest.second)) / 2;
      if (!leans || (unlike[group] && is_sizeable(sizes[group], *scatter_))) table[group] = count++;
    }
    return renumbered(backend_, groups, table, count);
  }

  Backend& backend_;
  const Newcomers& nodes_;
  const BirthOptions& options_;
  int64_t clusters_;
  Labels contracted_;  // Each node's coarse node. The labels that follow are those of coarse nodes.
  Links coarse_;
  Labels homes_;
  Labels earlier_;
  Labels born_;
  double least_inside_ = 0;
  std::optional<Scatter> scatter_;
};

}  // namespace

Labels born_by_edges(const Newcomers& nodes, const BirthOptions& options, const Monitor& monitor) {
  Backend& backend = nodes.links.share.backend();
  Labels loose = outside(backend, singletons(backend, nodes.labels.size()), nodes.anchored);
  keep_clusters(backend, loose);
  if (loose.count < options.least_size) return unplaced(backend, nodes.labels.size());
  return Search(nodes, loose, options).run(monitor);
}

Labels born_by_features(const Newcomers& nodes, const BirthOptions& options) {
  constexpr double kUsuallyFar = 0.01;
  const Share& share = nodes.links.share;
  Backend& backend = share.backend();
  Labels none = unplaced(backend, share.total());
  const Labels arrivals = outside(backend, nodes.labels, nodes.earlier);
  const int64_t arrived = count_placed(backend, arrivals);
  if (nodes.points.cols == 0 || arrived < options.least_size) return none;

  const Scatter scatter(share, nodes.points, nodes.earlier);
  const auto distances = [&](const Labels& of) {
    return squared_distances(share, nodes.points, scatter.centres(), of);
  };
  const float bound = quantile(share, distances(nodes.earlier), 1 - kUsuallyFar);
  Labels far = renumbered(backend, by_value(share, arrivals, distances(arrivals).data(), bound, true),
                          std::vector<int32_t>(arrivals.count), 1);
  const int64_t size = count_placed(backend, far);
  if (size < options.least_size || static_cast<double>(size) < 10 * kUsuallyFar * static_cast<double>(arrived) ||
      !is_sizeable(size, scatter))
    return none;
  // Nodes that are far only because their points are noisier lie around the old centres, and not around their own.
  const Scatter own(share, nodes.points, far);
  if (quantile(share, squared_distances(share, nodes.points, own.centres(), far), 0.5) > bound) return none;
  for (int64_t c = 0; c < nodes.labels.count; ++c) {
    if (!scatter.tells_apart(own.centre(0), scatter.centre(c), size)) return none;
  }
  return far;
}

}  // namespace smoothcut
