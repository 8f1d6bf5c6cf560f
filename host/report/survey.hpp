// What the page shows of the arrays. Each function reads a bounded sample, or passes over the nodes once or twice.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "smoothcut/cluster.hpp"

namespace smoothcut {

/// The most clusters, and classes, that the page lists one by one.
inline constexpr int32_t kMostListed = 50;

/// A group is one of the largest clusters or, last, all the others together.
class Groups {
 public:
  explicit Groups(const Run& run);

  int32_t listed() const { return listed_; }
  int32_t count() const { return static_cast<int32_t>(sizes_.size()); }
  int32_t of(int64_t node) const { return std::min(clusters_[node], kMostListed); }
  int64_t size(int32_t group) const { return sizes_[group]; }
  int64_t nodes() const { return std::ssize(clusters_); }
  /// For each group, up to `most` members, evenly spaced.
  std::vector<std::vector<int32_t>> members(int64_t most) const;

 private:
  std::span<const int32_t> clusters_;
  int32_t listed_;
  std::vector<int64_t> sizes_;
};

using CountTable = std::vector<std::vector<int64_t>>;

struct Links {
  CountTable ends;  ///< Symmetric. An edge inside a group counts twice, so that a row sums to the group's degree.
  int64_t edges = 0;
  bool sampled = false;
};

/// Counts distinct edges, whatever their weights.
Links links_between(const Groups& groups, const SparseView& adjacency);

struct Confusion {
  std::vector<int32_t> classes;  ///< The largest, in descending size.
  int64_t other_classes = 0;     ///< If there are any, they share one last row.
  CountTable counts;             ///< A row for each class, a column for each group.
};

Confusion confusion_of(const Groups& groups, std::span<const int32_t> labels);

/// For each listed cluster, the stored features that lead most there, strongest first.
std::vector<std::vector<Marker>> typical_features(const Groups& groups, const FeatureView& features);

}  // namespace smoothcut
