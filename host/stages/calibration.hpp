#pragma once

#include "host/stages/evidence.hpp"

namespace smoothcut {

/// Keeps the best of the partitions that it is shown, by their merit after two rounds of refinement. Having all
/// the clusters comes before the merit.
class Contest {
 public:
  Contest(const Evidence& evidence, int32_t clusters, bool refines = true)
      : evidence_(evidence), clusters_(clusters), refines_(refines) {}

  /// Both return whether the lead changed.
  bool enter(std::span<const int32_t> labels);
  bool enter_cuts(ConstMatrix embedding, bool by_direction, uint64_t seed);

  /// The leader, refined further.
  std::vector<int32_t> winner() const;

 private:
  const Evidence& evidence_;
  int32_t clusters_;
  bool refines_;
  std::vector<int32_t> leader_;
  std::pair<int64_t, double> rank_{0, 0};
};

/// Calls `visit(N, the sum of Y_0 ... Y_N)` for N = 2, 4, ... 128, from one sweep, until it returns false. That sum
/// is what an untrained sensor gives whose halting unit is always 1 / (N + 1).
void for_each_smoothing(const Evidence& evidence, const std::function<bool(int32_t, ConstMatrix)>& visit);

struct Smoothing {
  int32_t order = 0;  ///< Zero if none took the lead.
  MatrixBuffer embedding;
};

/// Enters each smoothing's cuts, and goes past order 32 only while the newest order wins.
Smoothing calibrate(const Evidence& evidence, Contest& contest, uint64_t seed);

/// The halting bias at which an untrained sensor mixes about so many orders evenly.
double halt_bias_for(int32_t orders);

struct ClusterCount {
  std::vector<int32_t> labels;
  std::vector<std::pair<int, double>> scores;  ///< By rising k.
};

/// Cuts into twice the most clusters, joins them pair by pair, and returns the level that scores best.
ClusterCount choose_cluster_count(const Evidence& evidence, ConstMatrix embedding, int32_t fewest, int32_t most,
                                  uint64_t seed);

}  // namespace smoothcut
