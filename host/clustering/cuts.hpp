// Ways to cut an embedding into k clusters.
#pragma once

#include <array>

#include "host/clustering/kmeans.hpp"
#include "host/linalg/axes.hpp"

namespace smoothcut {

/// A few iterations, on a small sample.
KmeansResult quick_kmeans(Backend& backend, ConstMatrix points, int32_t clusters, int32_t restarts, uint64_t seed,
                          const Monitor& monitor);

enum class Linkage : std::uint8_t {
  ward,
  ward_per_nat,  ///< Ward's cost over the label entropy that the join saves, which spares small clusters.
  average,       ///< The largest dot product of centres.
};

/// Joins clusters, cheapest pair first, until at most `clusters` are left. Returns each label's new label.
std::vector<int32_t> join_clusters(Backend& backend, ConstMatrix points, std::span<const int32_t> labels,
                                   int64_t clusters, Linkage linkage);

/// Three partitions that are found from some rows of an embedding, and then apply to any. k-means suits equal sizes;
/// cutting into 2k + 2 pieces and joining them finds unequal ones.
class Cuts {
 public:
  static constexpr int kKinds = 3;

  /// The first `even` rows are an even sample, and only they are cut; the others help to find the axes.
  /// Words differ in direction, so take them `by_direction`; measurements differ in size too.
  Cuts(Backend& backend, ConstMatrix rows, int64_t even, int32_t clusters, bool by_direction, uint64_t seed,
       const Monitor& monitor);

  /// The rows' labels under `count` kinds of cut, from `first` on.
  std::vector<std::vector<int32_t>> apply(ConstMatrix rows, int first = 0, int count = kKinds) const;

 private:
  MatrixBuffer points(int kind, ConstMatrix scores) const;

  Backend& backend_;
  const Monitor& monitor_;
  int32_t clusters_;
  bool by_direction_;
  PrincipalAxes axes_;
  std::array<KmeansResult, kKinds> pieces_;
  std::array<std::vector<int32_t>, kKinds> owners_;
};

}  // namespace smoothcut
