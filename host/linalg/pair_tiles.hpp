// The tile engine: sums of a function over pairs of points, in memory linear in their number.
#pragma once

#include "host/core/monitor.hpp"
#include "kernels/buffer.hpp"

namespace smoothcut {

enum class Pairs : std::uint8_t { within_groups, between_groups };

/// What kernels/pairs.hpp describes, with what must be in host memory here.
struct PairJob {
  ConstMatrix points;
  ConstMatrix carried;
  const float* weights;
  std::span<const int32_t> groups;  ///< Ascending, one for each point. Make all equal to get every pair.
  Pairs pairs;
  ops::PairFunction function;
};

struct PairTotals {
  MatrixBuffer sums;
  double value = 0;
};

/// Covers the pairs with panels, leaving out what holds none of them.
/// The most that `sum_pairs` allocates, its result included.
int64_t pair_workspace(const Backend& backend, int64_t points, int64_t cols, int64_t carried_cols);
PairTotals sum_pairs(Backend& backend, const PairJob& job, const Monitor& monitor);

/// Scales the points so that the longest has length 1, and returns the length that it had.
float shrink_to_unit_ball(Backend& backend, Matrix points);

}  // namespace smoothcut
