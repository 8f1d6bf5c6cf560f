#include "host/stages/cuts.hpp"

#include <algorithm>
#include <cmath>
#include <queue>
#include <tuple>

#include "host/score/partition.hpp"
#include "host/stages/eigenproblem.hpp"
#include "host/stages/kmeans.hpp"
#include "host/stages/rows.hpp"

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

MatrixBuffer PrincipalComponents::leading(Backend& backend, int64_t count) const {
  return copy_of(backend, scores.view().col_range(0, std::min(count, scores.view().cols)));
}

MatrixBuffer PrincipalComponents::whitened(Backend& backend, int64_t count) const {
  MatrixBuffer out = leading(backend, count);
  std::vector<float> factors(deviations.size());
  std::ranges::transform(deviations, factors.begin(),
                         [](double deviation) { return static_cast<float>(1 / deviation); });
  backend.for_each(out, ops::ScaleColumns{out, Buffer<float>(backend, factors).data()});
  return out;
}

PrincipalComponents principal_components(Backend& backend, ConstMatrix rows, bool by_direction, int64_t count) {
  const MatrixBuffer centred = copy_of(backend, rows);
  if (by_direction) normalise_rows(backend, centred);
  centre_columns(backend, centred);
  const MatrixBuffer gram(backend, rows.cols, rows.cols);
  backend.multiply({.a = centred, .b = centred, .out = gram, .transpose_a = true});
  const Eigensystem system = solve_symmetric(download(backend, gram), rows.cols);

  count = std::min(count, rows.cols);
  const MatrixBuffer directions(backend, rows.cols, rows.cols,
                                std::vector<float>(system.vectors.begin(), system.vectors.end()));
  PrincipalComponents result{MatrixBuffer(backend, rows.rows, count), {}};
  backend.multiply({.a = centred, .b = directions.view().col_range(0, count), .out = result.scores});
  for (int64_t j = 0; j < count; ++j) {
    result.deviations.push_back(
        std::sqrt(std::max(system.values[j], 1e-4 * system.values[0]) / static_cast<double>(rows.rows) + 1e-12));
  }
  return result;
}

std::vector<int32_t> quick_kmeans(Backend& backend, ConstMatrix points, int32_t clusters, int32_t restarts,
                                  uint64_t seed, const Monitor& monitor) {
  const int64_t count = std::min(points.rows, std::max<int64_t>(5000, int64_t{100} * clusters));
  const KmeansPlan plan{.clusters = static_cast<int32_t>(std::min<int64_t>(clusters, count)),
                        .restarts = restarts,
                        .seed = seed,
                        .max_iterations = 32};
  const Buffer<int32_t> sample = sample_rows(backend, points.rows, count, {seed, ops::Purpose::kmeans_sample});
  const KmeansResult found = kmeans(backend, gather_rows(backend, points, sample), plan, monitor);
  return count == points.rows ? found.labels : nearest_centres(backend, points, found);
}

std::vector<int32_t> join_clusters(Backend& backend, ConstMatrix points, std::span<const int32_t> labels,
                                   int64_t clusters, Linkage linkage) {
  std::vector<int32_t> joined = largest_first(labels);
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
  for (int32_t& label : joined) label = owner[label];
  return joined;
}

std::vector<std::vector<int32_t>> cuts(Backend& backend, ConstMatrix embedding, int32_t clusters, bool by_direction,
                                       uint64_t seed, const Monitor& monitor) {
  const PrincipalComponents components = principal_components(backend, embedding, by_direction, 2 * int64_t{clusters});
  const MatrixBuffer leading =
      by_direction ? components.whitened(backend, clusters) : components.leading(backend, clusters);
  if (by_direction) normalise_rows(backend, leading);
  const MatrixBuffer directions = copy_of(backend, components.scores);
  normalise_rows(backend, directions);
  const auto split_and_join = [&](ConstMatrix points, Linkage linkage) {
    return join_clusters(backend, points, quick_kmeans(backend, points, 2 * clusters + 2, 1, seed, monitor), clusters,
                         linkage);
  };
  return {quick_kmeans(backend, leading, clusters, 3, seed, monitor), split_and_join(directions, Linkage::ward_per_nat),
          split_and_join(components.scores, Linkage::average)};
}

}  // namespace smoothcut
