#include "host/clustering/cuts.hpp"

#include <algorithm>
#include <cmath>
#include <queue>
#include <tuple>

#include "host/nodes/partition.hpp"
#include "host/nodes/rows.hpp"

namespace smoothcut {
namespace {

struct Piece {
  double size;
  std::vector<double> sum;
};

double joining_cost(const Piece& a, const Piece& b, Linkage linkage) {
  double dot = 0;
  double distance = 0;
  for (size_t j = 0; j < a.sum.size(); ++j) {
    const double x = a.sum[j] / a.size;
    const double y = b.sum[j] / b.size;
    dot += x * y;
    distance += (x - y) * (x - y);
  }
  if (linkage == Linkage::average) return -dot;
  const double ward = distance * a.size * b.size / (a.size + b.size);
  return linkage == Linkage::ward
             ? ward
             : ward / (a.size * std::log1p(b.size / a.size) + b.size * std::log1p(a.size / b.size));
}

}  // namespace

KmeansResult quick_kmeans(Backend& backend, ConstMatrix points, int32_t clusters, int32_t restarts, uint64_t seed,
                          const Monitor& monitor) {
  const KmeansPlan plan{.clusters = static_cast<int32_t>(std::min<int64_t>(clusters, points.rows)),
                        .restarts = restarts,
                        .seed = seed,
                        .max_iterations = 32};
  return kmeans_on_sample(backend, points, std::max<int64_t>(5000, int64_t{100} * clusters), plan, monitor);
}

std::vector<int32_t> join_clusters(Backend& backend, ConstMatrix points, std::span<const int32_t> labels,
                                   int64_t clusters, Linkage linkage) {
  const std::vector<int32_t> joined = largest_first(labels);
  const std::vector<int64_t> sizes = cluster_sizes(joined);
  const int64_t count = std::ssize(sizes);
  const std::vector<float> sums =
      download(backend, cluster_sums(backend, one_hot(backend, Buffer<int32_t>(backend, joined), count), points));
  std::vector<Piece> pieces;
  pieces.reserve(count);
  for (int64_t b = 0; b < count; ++b) {
    pieces.push_back(
        {static_cast<double>(sizes[b]), {sums.begin() + b * points.cols, sums.begin() + (b + 1) * points.cols}});
  }

  // The cost of a pair stays the same until one of its pieces is joined, which the version numbers show.
  using Offer = std::tuple<double, int32_t, int32_t, int32_t>;  // The cost, two pieces, and the sum of their versions.
  std::priority_queue<Offer, std::vector<Offer>, std::greater<>> offers;
  std::vector<int32_t> versions(count);
  const auto offer = [&](int32_t a, int32_t b) {
    offers.emplace(joining_cost(pieces[a], pieces[b], linkage), std::min(a, b), std::max(a, b),
                   versions[a] + versions[b]);
  };
  std::vector<int32_t> owner(count);
  for (int32_t b = 0; b < count; ++b) {
    owner[b] = b;
    for (int32_t a = 0; a < b; ++a) offer(a, b);
  }
  for (int64_t left = count; left > clusters;) {
    const auto [cost, kept, gone, version] = offers.top();
    offers.pop();
    if (version != versions[kept] + versions[gone]) continue;
    --left;
    ++versions[kept];
    ++versions[gone];
    pieces[kept].size += pieces[gone].size;
    std::ranges::transform(pieces[kept].sum, pieces[gone].sum, pieces[kept].sum.begin(), std::plus{});
    std::ranges::replace(owner, gone, kept);
    for (int32_t other = 0; other < count; ++other) {
      if (other != kept && owner[other] == other) offer(kept, other);
    }
  }
  std::vector<int32_t> new_labels(std::ranges::max(labels) + 1);
  for (size_t point = 0; point < labels.size(); ++point) new_labels[labels[point]] = owner[joined[point]];
  return new_labels;
}

Cuts::Cuts(Backend& backend, ConstMatrix rows, int64_t even, int32_t clusters, bool by_direction, uint64_t seed,
           const Monitor& monitor)
    : backend_(backend),
      monitor_(monitor),
      clusters_(clusters),
      by_direction_(by_direction),
      axes_(backend, copy_of(backend, rows), by_direction, 2 * int64_t{clusters}) {
  const MatrixBuffer scores = axes_.scores(rows.row_range(0, even));
  pieces_[0] = quick_kmeans(backend, points(0, scores), clusters, 3, seed, monitor);
  for (const auto& [kind, linkage] : {std::pair(1, Linkage::ward_per_nat), std::pair(2, Linkage::average)}) {
    const MatrixBuffer cut = points(kind, scores);
    pieces_[kind] = quick_kmeans(backend, cut, 2 * clusters + 2, 1, seed, monitor);
    owners_[kind] = join_clusters(backend, cut, pieces_[kind].labels, clusters, linkage);
  }
}

// The first kind sees the leading k components, the second the directions of all, and the third all as they are.
MatrixBuffer Cuts::points(int kind, ConstMatrix scores) const {
  MatrixBuffer out =
      copy_of(backend_, scores.col_range(0, kind == 0 ? std::min<int64_t>(clusters_, scores.cols) : scores.cols));
  if (kind == 0 && by_direction_) axes_.whiten(out);
  if (kind == 1 || (kind == 0 && by_direction_)) normalise_rows(backend_, out);
  return out;
}

std::vector<std::vector<int32_t>> Cuts::apply(ConstMatrix rows, int first, int count) const {
  std::vector<std::vector<int32_t>> partitions(count);
  for_each_block(backend_, rows, [&](int64_t /*first_row*/, ConstMatrix block) {
    monitor_.poll();
    const MatrixBuffer scores = axes_.scores(block);
    for (int kind = first; kind < first + count; ++kind) {
      for (const int32_t piece : nearest_centres(backend_, points(kind, scores), pieces_[kind]))
        partitions[kind - first].push_back(kind == 0 ? piece : owners_[kind][piece]);
    }
  });
  return partitions;
}

}  // namespace smoothcut
