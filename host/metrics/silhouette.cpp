#include "host/metrics/silhouette.hpp"

#include <algorithm>

#include "host/linalg/pair_tiles.hpp"
#include "host/nodes/bytes.hpp"
#include "host/nodes/partition.hpp"
#include "host/nodes/rows.hpp"

namespace smoothcut {

double silhouette(Backend& backend, ConstMatrix rows, std::span<const int32_t> labels, const Monitor& monitor) {
  const int64_t count = rows.rows;
  const std::vector<int64_t> sizes = cluster_sizes(labels);
  const int64_t k = std::ssize(sizes);

  // Carrying each node's cluster as a one-hot row gives its total distance to every cluster.
  const MatrixBuffer points = copy_of(backend, rows);
  centre_columns(backend, points);
  shrink_to_unit_ball(backend, points);
  const MatrixBuffer members = one_hot(backend, Buffer<int32_t>(backend, labels), k);
  const auto weights = Buffer<float>::zeros(backend, count);
  const std::vector<int32_t> one_group(count);
  const std::vector<float> totals = download(
      backend,
      sum_pairs(backend, {points, members, weights.data(), one_group, Pairs::within_groups, ops::Distance{}}, monitor)
          .sums);

  double sum = 0;
  for (int64_t i = 0; i < count; ++i) {
    const int64_t own = labels[i];
    if (sizes[own] == 1 || sizes[own] == count) continue;
    const double inside = totals[i * k + own] / static_cast<double>(sizes[own] - 1);
    double outside = INFINITY;
    for (int64_t c = 0; c < k; ++c) {
      if (c != own && sizes[c] > 0) outside = std::min(outside, totals[i * k + c] / static_cast<double>(sizes[c]));
    }
    if (inside != outside) sum += (outside - inside) / std::max(inside, outside);
  }
  return sum / static_cast<double>(count);
}

double silhouette_bytes(const Backend& backend, double nodes, double cols, double clusters) {
  const double rows = std::min<double>(nodes, kMostScoredRows);
  const double k = std::min(rows, clusters);
  return 2 * matrix_bytes(backend, rows, cols) + matrix_bytes(backend, rows, k) +
         static_cast<double>(pair_workspace(backend, whole(rows), whole(cols), whole(k)));
}

}  // namespace smoothcut
