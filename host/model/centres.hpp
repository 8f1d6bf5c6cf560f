#pragma once

#include "host/nodes/means.hpp"

namespace smoothcut {

/// For each of the share's rows, as ops::DistanceToCentres says.
Buffer<float> squared_distances(const Share& share, ConstMatrix points, ConstMatrix centres, const Labels& labels,
                                const float* described = nullptr);

/// Each node's nearest centre, among those of the clusters with nodes if sizes are given.
Labels nearest_of(const Share& share, ConstMatrix points, ConstMatrix centres, std::span<const int64_t> sizes = {});

/// Of the share's values that are not zero, on an even sample.
float quantile(const Share& share, const Buffer<float>& values, double level);

/// How points lie around the centres of their clusters, and those around their mean.
class Scatter {
 public:
  /// The points may have no columns.
  Scatter(const Share& share, ConstMatrix points, const Labels& labels);

  ConstMatrix centres() const { return centres_; }
  std::span<const float> centre(int64_t cluster) const { return std::span(on_host_).subspan(cluster * cols_, cols_); }
  const std::vector<int64_t>& sizes() const { return sizes_; }
  /// Whether the mean of so many points, at this offset from another, belongs to a cluster of its own. It must be a
  /// third as far as two clusters typically are.
  bool tells_apart(std::span<const float> mean, std::span<const float> other, int64_t points) const;

 private:
  int64_t cols_;
  std::vector<int64_t> sizes_;
  MatrixBuffer centres_;
  std::vector<float> on_host_;
  double within_ = 0;
  double between_ = 0;
};

}  // namespace smoothcut
