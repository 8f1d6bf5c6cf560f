// The part of the seam that sums over pairs of points without storing n x n numbers.
#pragma once

#include <algorithm>
#include <functional>
#include <span>

#include "kernels/ops/pairs.hpp"

namespace smoothcut {

/// The pairs i < j whose groups are equal, or those whose groups differ.
struct PairSet {
  const int32_t* groups;
  bool within;

  template <class Index>
  SMOOTHCUT_HD bool operator()(Index i, int32_t group_i, Index j, int32_t group_j) const {
    return i < j && (group_i == group_j) == within;
  }
};

struct PairPanel {
  int64_t first_row;
  int64_t rows;
  int64_t first_col;
  int64_t cols;
};

struct PairShape {
  int64_t points;
  int64_t cols;
  int64_t carried_cols;
  int64_t panel_rows;
  int64_t panel_cols;
};

/// With (v_ij, c_ij) the function's term for each pair of the set that a panel covers:
///   sums[i] += c_ij carried[j],   sums[j] += c_ij carried[i],   result += weights[i] weights[j] v_ij.
/// Pairs that the function marks as near are worked out from their difference instead, with d = |x_i - x_j|:
///   sums[i] -= weights[j] (x_i - x_j) / d, likewise for j,   result += weights[i] weights[j] d;   nothing if d = 0.
/// A device may round the points, the coefficients and the carried rows to 11 bits.
struct PairSum {
  ConstMatrix points;   ///< No row is longer than 1.
  ConstMatrix carried;  ///< No entry is larger than 1.
  const float* weights;
  PairSet pairs;
  ops::PairFunction function;
  Matrix sums;
  std::span<const PairPanel> panels;  ///< In host memory. There is at least one, and they do not overlap.
  std::function<void()> between_panels;

  int64_t most_rows() const { return std::ranges::max(panels, {}, &PairPanel::rows).rows; }
  int64_t most_cols() const { return std::ranges::max(panels, {}, &PairPanel::cols).cols; }
};

}  // namespace smoothcut
