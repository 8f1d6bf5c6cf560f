#include "host/model/drift.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "host/clustering/kmeans.hpp"
#include "host/clustering/ladder.hpp"
#include "host/model/centres.hpp"
#include "host/model/subsets.hpp"
#include "host/nodes/rows.hpp"

namespace smoothcut {
namespace {

constexpr int64_t kMostParts = 10;

// The nats by which one draw at the rate p speaks against the rate q.
double divergence(double p, double q) {
  const auto term = [](double a, double b) { return a > 0 ? a * std::log(a / std::max(b, 1e-9)) : 0; };
  return term(p, q) + term(1 - p, 1 - q);
}

// Edges between clusters, in both directions.
class Table {
 public:
  Table() = default;
  explicit Table(const SparseMatrix& matrix) : rows_(matrix.rows()) {
    for (int32_t row = 0; row < matrix.rows(); ++row) {
      for (int64_t e = matrix.offsets[row]; e < matrix.offsets[row + 1]; ++e)
        rows_[row][matrix.indices[e]] = matrix.values[e];
    }
  }
  double operator()(int32_t a, int32_t b) const {
    const auto found = rows_[a].find(b);
    return found == rows_[a].end() ? 0 : found->second;
  }
  const std::map<int32_t, double>& row(int32_t a) const { return rows_[a]; }
  double between(std::span<const int32_t> these, std::span<const int32_t> those) const {
    double total = 0;
    for (const int32_t a : these) {
      for (const int32_t b : those) total += (*this)(a, b);
    }
    return total;
  }

 private:
  std::vector<std::map<int32_t, double>> rows_;
};

// Some clusters' edges, now and among the witnesses.
struct Comparison {
  Comparison(const Drift& drift, const Labels& labels) {
    Backend& backend = drift.links.share.backend();
    now = Table(download(coarsen(backend, drift.links, labels)));
    if (drift.witnesses != nullptr)
      before = Table(overlaps(backend, labels, look_up(backend, drift.witnesses->values, labels)));
    sizes = cluster_sizes(backend, labels);
    for (const int64_t volume :
         cluster_totals(backend, labels, labels.size(), drift.links.degrees.data()).download(0, labels.count))
      volumes.push_back(static_cast<double>(volume) / kLinkUnit);
  }

  Table now;
  Table before;
  std::vector<int64_t> sizes;
  std::vector<double> volumes;
};

using Groups = std::vector<std::vector<int32_t>>;

// Of the edges among some groups.
struct Crossing {
  Crossing(const Table& table, const Groups& groups) {
    std::vector<double> ends;
    for (const auto& group : groups) {
      ends.push_back(0);
      for (const auto& other : groups) {
        const double weight = table.between(group, other);
        ends.back() += weight;
        across += &group == &other ? 0 : weight;
      }
      total += ends.back();
    }
    for (const double part : ends) chance -= std::pow(part / std::max(total, 1e-9), 2);
  }
  double share() const { return (across + 0.5) / (total + 1); }

  double total = 0;
  double across = 0;
  double chance = 1;  // The share that would cross if they fell at random.
};

// Keeps, for each cluster, the parts with the strongest evidence among those that it is shown.
class Splitter {
 public:
  Splitter(const Drift& drift, const Labels& labels, const DriftOptions& options)
      : backend_(drift.links.share.backend()),
        drift_(drift),
        labels_(labels),
        options_(options),
        sizes_(cluster_sizes(backend_, labels)),
        evidence_(labels.count, options.nats),
        best_(unplaced(backend_, labels.size())) {
    if (drift.witnesses != nullptr) return;
    const Cohesion cohesion = cohesion_of(backend_, drift.links, labels, drift.links.degrees.data());
    usual_density_ = (1 - cohesion.inside) / std::max(1 - cohesion.chance, 1e-9);
  }

  // Each part lies in one cluster. Parts that were chosen by the edges are apart even where those are random, so they
  // must also shorten the edges' description.
  void consider(Labels parts, bool follow_edges) {
    keep_clusters(backend_, parts, options_.least_size);
    if (parts.count < 2) return;
    const std::vector<int32_t> parents = least_by_cluster(backend_, parts, labels_.data()).download();
    const std::vector<int64_t> sizes = cluster_sizes(backend_, parts);
    std::map<int32_t, Groups> large;
    for (int32_t part = 0; part < parts.count; ++part) {
      if (kMostParts * sizes[part] >= sizes_[parents[part]]) large[parents[part]].push_back({part});
    }
    std::erase_if(large, [](const auto& entry) { return entry.second.size() < 2; });
    if (large.empty()) return;

    const Comparison edges(drift_, parts);
    std::vector<int32_t> table(parts.count, -1);
    std::vector<int32_t> improved(labels_.count, -1);
    int32_t count = 0;
    for (auto& [cluster, groups] : large) {
      Groups best;
      for (; groups.size() > 1; join_closest(edges, groups)) {
        const double evidence = evidence_for(edges, groups, sizes_[cluster], follow_edges);
        if (evidence <= evidence_[cluster]) continue;
        evidence_[cluster] = evidence;
        improved[cluster] = 0;
        best = groups;
      }
      for (const auto& group : best) {
        for (const int32_t part : group) table[part] = count;
        ++count;
      }
    }
    if (count == 0) return;
    best_ = with_added(backend_, outside(backend_, best_, renumbered(backend_, labels_, improved, 1)),
                       renumbered(backend_, parts, table, count));
    keep_clusters(backend_, best_);
  }

  Labels best() && { return std::move(best_); }

 private:
  static double volume_of(const Comparison& edges, std::span<const int32_t> group) {
    double volume = 0;
    for (const int32_t part : group) volume += edges.volumes[part];
    return std::max(volume, 1e-9);
  }

  static void join_closest(const Comparison& edges, Groups& groups) {
    std::tuple<double, size_t, size_t> closest{-1, 0, 0};
    for (size_t b = 0; b < groups.size(); ++b) {
      for (size_t a = 0; a < b; ++a) {
        const double volumes = volume_of(edges, groups[a]) * volume_of(edges, groups[b]);
        closest = std::max(closest, {edges.now.between(groups[a], groups[b]) / volumes, a, b});
      }
    }
    const auto [density, kept, gone] = closest;
    groups[kept].insert(groups[kept].end(), groups[gone].begin(), groups[gone].end());
    groups.erase(groups.begin() + static_cast<int64_t>(gone));
  }

  double evidence_for(const Comparison& edges, const Groups& groups, int64_t whole_size, bool follow_edges) const {
    const Crossing now(edges.now, groups);
    if (now.share() > options_.apart * now.chance) return 0;
    std::vector<double> sizes;
    double volume = 0;
    for (const auto& group : groups) {
      sizes.push_back(0);
      for (const int32_t part : group) sizes.back() += static_cast<double>(edges.sizes[part]);
      volume += volume_of(edges, group);
    }
    const double size = std::reduce(sizes.begin(), sizes.end());
    if (2 * size < static_cast<double>(whole_size)) return 0;
    double saved = now.total / 2 * divergence(now.share(), now.chance);
    for (const double part : sizes) saved -= part * std::log(size / part);

    if (drift_.witnesses == nullptr) {
      const double density = now.across / now.chance / (volume * volume) * drift_.links.volume / kLinkUnit;
      const bool are_even = 3 * std::ranges::min(sizes) * static_cast<double>(sizes.size()) >= 2 * size;
      return are_even && density <= 1.5 * usual_density_ ? saved : 0;
    }
    const Crossing before(edges.before, groups);
    if ((follow_edges && saved < 0) || before.share() < options_.change * now.share()) return 0;
    return before.total * divergence(before.share(), now.share());
  }

  Backend& backend_;
  const Drift& drift_;
  const Labels& labels_;
  const DriftOptions& options_;
  std::vector<int64_t> sizes_;
  std::vector<double> evidence_;
  Labels best_;
  double usual_density_ = 0;  // Of the edges between clusters, over what chance would give.
};

// Each cluster's two halves by k-means. It takes a pass over the points for each cluster.
Labels halves_of(const Share& share, ConstMatrix points, Labels clusters, uint64_t seed, const Monitor& monitor) {
  constexpr int64_t kSampled = 2048;
  Backend& backend = share.backend();
  Labels halves = unplaced(backend, clusters.size());
  for (int64_t cluster = 0; cluster < clusters.count; ++cluster) {
    std::vector<int32_t> table(clusters.count, -1);
    table[cluster] = 0;
    const Labels members = renumbered(backend, clusters, table, 1);
    Labels places = inside(backend, singletons(backend, members.size()), members);
    keep_clusters(backend, places);
    const Buffer<int32_t> drawn =
        sample_rows(backend, places.count, std::min(places.count, kSampled), {seed, ops::Purpose::panel});
    const Labels nodes = look_up(backend, drawn, {least_by_cluster(backend, places)});
    const KmeansResult found = quick_kmeans(backend, share.gather(points, nodes.values), 2, 3, seed, monitor);
    halves = with_added(backend, halves, inside(backend, nearest_of(share, points, found.centres), members));
  }
  return halves;
}

}  // namespace

Labels lost_witnesses(const Links& links, const Labels& witnesses) {
  const Share& share = links.share;
  Labels lost = copy_of(share.backend(), witnesses);
  share.backend().for_each(share.count(), ops::LostWitnesses{links.graph, lost.data() + share.first()});
  share.spread(lost.data());
  return lost;
}

void draw_witnesses(const Links& links, const Labels& witnesses) {
  const Share& share = links.share;
  share.backend().for_each(share.count(),
                           ops::DrawWitnesses{links.graph, {6, ops::Purpose::panel}, witnesses.data() + share.first()});
  share.spread(witnesses.data());
}

Labels split_clusters(const Drift& drift, const Labels& labels, const Labels& examined, const DriftOptions& options,
                      const Monitor& monitor) {
  constexpr int64_t kMostHalved = 128;
  Backend& backend = drift.links.share.backend();
  Labels clusters = copy_of(backend, examined);
  keep_clusters(backend, clusters, 2 * options.least_size);
  if (clusters.count == 0) return clusters;

  Splitter splitter(drift, labels, options);
  Labels places = inside(backend, singletons(backend, labels.size()), clusters);
  keep_clusters(backend, places);
  const Links apart = coarsen(backend, confine(backend, drift.links, clusters), places);
  for (const Rung& rung : climb(backend, Links(backend, apart.graph), {.seed = options.seed}, monitor))
    splitter.consider(look_up(backend, places.values, rung.labels), true);
  if (clusters.count <= kMostHalved) {
    if (const MatrixBuffer points = drift.points(); points.view().cols > 0)
      splitter.consider(halves_of(drift.links.share, points, std::move(clusters), options.seed, monitor), false);
  }
  return std::move(splitter).best();
}

std::vector<int32_t> merged_clusters(const Drift& drift, const Labels& labels, const DriftOptions& options) {
  const Comparison edges(drift, labels);
  std::optional<Scatter> scatter;
  if (drift.witnesses == nullptr) scatter.emplace(drift.links.share, drift.points(), labels);
  const auto have_merged = [&](int32_t a, int32_t b) {
    const double inner =
        (edges.now(a, a) + edges.now(b, b)) / (std::pow(edges.volumes[a], 2) + std::pow(edges.volumes[b], 2));
    if (edges.now(a, b) <= options.mixed * inner * edges.volumes[a] * edges.volumes[b]) return false;
    if (scatter) {
      return inner * drift.links.volume / kLinkUnit > 1 &&
             !scatter->tells_apart(scatter->centre(a), scatter->centre(b), std::min(edges.sizes[a], edges.sizes[b]));
    }
    const Crossing now(edges.now, {{a}, {b}});
    const Crossing before(edges.before, {{a}, {b}});
    return now.share() > options.change * before.share() &&
           before.total * divergence(before.share(), now.share()) > options.nats;
  };
  std::vector<int32_t> lowest(labels.count);
  std::iota(lowest.begin(), lowest.end(), 0);
  for (int32_t b = 0; b < labels.count; ++b) {
    for (const auto& [a, weight] : edges.now.row(b)) {
      if (a < b && lowest[b] == b && have_merged(a, b)) lowest[b] = lowest[a];
    }
  }
  return lowest;
}

}  // namespace smoothcut
