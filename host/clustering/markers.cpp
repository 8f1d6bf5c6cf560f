#include "host/clustering/markers.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "host/nodes/rows.hpp"

namespace smoothcut {
namespace {

constexpr int64_t kFewClusters = 64;

// Features x the first clusters.
std::vector<float> sums_by_cluster(Backend& backend, const Features& features, const Labels& clusters, int64_t count) {
  MatrixBuffer table(backend, features.cols(), count);
  if (count <= kFewClusters && features.is_sparse()) {
    features.multiply_transposed(one_hot(features.share(), clusters.data(), count), table);
    return download(backend, table);
  }
  std::vector<int32_t> numbers(clusters.count, -1);
  std::iota(numbers.begin(), numbers.begin() + count, 0);
  const Buffer<int32_t> leading(backend, numbers);
  MatrixBuffer sums(backend, count, features.cols());
  sums.zero();
  features.for_each_block([&](int64_t first, ConstMatrix block) {
    const Labels part{{backend, block.rows}, count};
    backend.for_each(block.rows,
                     ops::LookUp{clusters.data() + features.share().first() + first, leading.data(), part.data()});
    backend.for_each(sums, ops::AddScaled{sum_rows_by_cluster(backend, part, block), 1, sums});
  });
  features.share().sum(sums);
  backend.for_each(table, ops::Transpose{sums, table});
  return download(backend, table);
}

}  // namespace

std::vector<std::vector<Marker>> markers(Backend& backend, const Features& features,
                                         const FeatureStatistics& statistics, const Labels& clusters) {
  constexpr int64_t kMost = 10;
  std::vector<std::vector<Marker>> found(clusters.count);
  if (features.cols() == 0 || clusters.count == 1) return found;
  const std::vector<int64_t> sizes = cluster_sizes(backend, clusters);
  const int64_t k = std::min(clusters.count, std::max(kFewClusters, (int64_t{1} << 24) / features.cols()));
  const std::vector<float> sums = sums_by_cluster(backend, features, clusters, k);
  for (int64_t c = 0; c < k; ++c) {
    std::vector<Marker> best;
    for (int64_t feature = 0; feature < features.cols(); ++feature) {
      const double inside = sums[feature * k + c];
      const double lead = inside / static_cast<double>(sizes[c]) -
                          (statistics.sums[feature] - inside) / static_cast<double>(features.nodes() - sizes[c]);
      if (lead > 0 && statistics.variances[feature] > 0)
        best.push_back({feature, lead / std::sqrt(statistics.variances[feature])});
    }
    const auto end = best.begin() + std::min(kMost, std::ssize(best));
    std::ranges::partial_sort(best, end, {},
                              [](const Marker& marker) { return std::pair(-marker.lead, marker.feature); });
    found[c] = {best.begin(), end};
  }
  return found;
}

}  // namespace smoothcut
