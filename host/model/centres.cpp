#include "host/model/centres.hpp"

#include <algorithm>

#include "host/clustering/kmeans.hpp"
#include "host/nodes/rows.hpp"
#include "host/nodes/sparse.hpp"

namespace smoothcut {
namespace {

double squared_gap(std::span<const float> a, std::span<const float> b) {
  return std::transform_reduce(a.begin(), a.end(), b.begin(), 0.0, std::plus{},
                               [](double x, double y) { return (x - y) * (x - y); });
}

}  // namespace

Buffer<float> squared_distances(const Share& share, ConstMatrix points, ConstMatrix centres, const Labels& labels,
                                const float* described) {
  Buffer<float> distances(share.backend(), share.count());
  share.backend().for_each(share.count(), ops::DistanceToCentres{points, centres, labels.data() + share.first(),
                                                                 described, distances.data()});
  return distances;
}

Labels nearest_of(const Share& share, ConstMatrix points, ConstMatrix centres, std::span<const int64_t> sizes) {
  Backend& backend = share.backend();
  std::vector<int32_t> used(centres.rows);
  std::ranges::transform(sizes, used.begin(), [](int64_t size) { return size > 0 ? 0 : -1; });
  const Buffer<float> offsets = centre_offsets(backend, centres, Buffer<int32_t>(backend, used).data());
  return joined(share,
                share.count() > 0 ? nearest_centres(backend, points, centres, offsets) : Labels{{}, centres.rows});
}

float quantile(const Share& share, const Buffer<float>& values, double level) {
  Backend& backend = share.backend();
  std::vector<float> sample =
      download(backend, share.gather({values.data(), share.count(), 1, 1}, scored_rows(backend, share.total())));
  std::erase_if(sample, [](float value) { return !(value > 0); });
  if (sample.empty()) return 0;
  const auto place = sample.begin() + std::llround(level * static_cast<double>(sample.size() - 1));
  std::ranges::nth_element(sample, place);
  return *place;
}

Scatter::Scatter(const Share& share, ConstMatrix points, const Labels& labels)
    : cols_(points.cols), sizes_(cluster_sizes(share.backend(), labels)) {
  if (cols_ == 0) return;
  Backend& backend = share.backend();
  centres_ = cluster_means(share, labels, points);
  on_host_ = download(backend, centres_);
  const double nodes = std::max(1.0, static_cast<double>(sum_of_sizes(sizes_)));
  within_ =
      share.sum(sum_of(backend, squared_distances(share, points, centres_, labels).data(), share.count())) / nodes;
  std::vector<float> mean(cols_);
  for (int64_t at = 0; at < std::ssize(on_host_); ++at)
    mean[at % cols_] += on_host_[at] * static_cast<float>(static_cast<double>(sizes_[at / cols_]) / nodes);
  for (int64_t c = 0; c < labels.count; ++c)
    between_ += squared_gap(centre(c), mean) * static_cast<double>(sizes_[c]) / nodes;
}

// Two clusters are about 2 between_ apart, squared.
bool Scatter::tells_apart(std::span<const float> mean, std::span<const float> other, int64_t points) const {
  return squared_gap(mean, other) - within_ / static_cast<double>(points) > between_ / 4;
}

}  // namespace smoothcut
