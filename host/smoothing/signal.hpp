#pragma once

#include "host/core/monitor.hpp"
#include "host/nodes/features.hpp"

namespace smoothcut {

/// From a described node's features x to x matrix - shift. Another's row stays zero.
struct Directions {
  ConstMatrix matrix;
  const float* shift = nullptr;
  const float* described = nullptr;
};

/// Features on a graph, and where to work on them. The smoothed features of order t are Y_t = filter^t features.
struct Signal {
  Backend& backend;
  const Monitor& monitor;
  Csr filter;
  const Features& features;
  /// Where the orders start. With 0 they are still counted from 1, so the sensor's first step sees the features
  /// themselves; that takes the cached ordering.
  int32_t first_order = 1;
  bool packed = false;      ///< Whether a Walk stores them at half width.
  Directions directions{};  ///< Optional, and only for a Walk: what it smooths in place of the features.

  const Share& share() const { return features.share(); }
  /// Those whose rows this process holds.
  int64_t nodes() const { return features.rows(); }
  int64_t width() const { return directions.shift == nullptr ? features.cols() : directions.matrix.cols; }

  /// Calls `visit(order, Y_order, spare)` for orders 1 to `orders`, on one slice of the columns. A visit that has
  /// itself put the next order into `spare` returns true.
  template <class Visit>
  void walk_orders(int64_t first_column, Matrix current, Matrix spare, int32_t orders, const Visit& visit) const {
    bool advanced = first_order == 0;
    features.copy_columns(first_column, advanced ? spare : current);
    for (int32_t order = 1; order <= orders; ++order) {
      monitor.poll();
      if (!advanced) propagate(backend, {filter, current, spare});
      std::swap(current, spare);
      advanced = visit(order, current, spare);
    }
  }

  /// Smoothing treats every column alone, so memory is bounded by going through slices of them: this is
  /// `walk_orders` over each slice, calling `visit(first_column, order, Y_order, spare)`.
  template <class Visit>
  void walk_slices(int64_t slice_width, int32_t orders, const Visit& visit) const {
    const MatrixBuffer current(backend, nodes(), slice_width);
    const MatrixBuffer spare(backend, nodes(), slice_width);
    for (int64_t first = 0; first < width(); first += slice_width) {
      const int64_t count = lesser(slice_width, width() - first);
      walk_orders(first, current.view().col_range(0, count), spare.view().col_range(0, count), orders,
                  [&](int32_t order, Matrix smooth, Matrix next) { return visit(first, order, smooth, next); });
    }
  }

  /// The width of a slice of which `layers` copies are in use at once.
  int64_t slice_width(int64_t layers) const {
    constexpr int64_t kStep = 16;
    const int64_t column_bytes = layers * share().total() * 4;
    const int64_t wanted = greater<int64_t>(128, backend.traits().working_set / column_bytes);
    return lesser(width(), greater(kStep, lesser(wanted, backend.memory_limit() / 4 / column_bytes) / kStep * kStep));
  }
};

}  // namespace smoothcut
