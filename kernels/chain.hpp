// The part of the seam that takes a matrix through the orders of one stage.
#pragma once

#include "kernels/views.hpp"

namespace smoothcut {

/// A propagation for each layer, each from the result of the one before. A back end may keep what lies between them
/// to itself, and so needs only one launch.
struct Chain {
  Csr matrix;  ///< Square.
  /// Going forward they are the results. Going backward they are the addends of Horner's rule, from the last.
  Matrix layers;
  ConstMatrix before{};  ///< Going forward, where it starts. It may be any layer but the first.
  /// Going backward, order t reads layer (t + 1) % 2 of these two and writes the other. Only the last result is
  /// defined.
  Matrix carried{};
  int32_t first = 1;  ///< The order of the first layer.
  bool backward = false;
  const int32_t* orders = nullptr;  ///< Optional: a row is added only at orders below its entry here.
  Gate gate{};

  SMOOTHCUT_HD int32_t steps() const { return static_cast<int32_t>(layers.rows / matrix.rows); }
  SMOOTHCUT_HD int32_t order(int32_t step) const { return first + (backward ? steps() - 1 - step : step); }
  SMOOTHCUT_HD Matrix layer(int32_t step) const { return layers.layer(order(step) - first, matrix.rows); }

  SMOOTHCUT_HD ConstMatrix in(int32_t step) const {
    if (backward) return carried.layer((order(step) + 1) % 2, matrix.rows);
    return step == 0 ? before : layer(step - 1);
  }
  SMOOTHCUT_HD Matrix out(int32_t step) const {
    return backward ? carried.layer(order(step) % 2, matrix.rows) : layer(step);
  }
  SMOOTHCUT_HD RowMask added(int32_t step) const { return {orders, order(step) + 1}; }
};

}  // namespace smoothcut
