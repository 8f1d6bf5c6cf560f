#pragma once

#include "host/nodes/labels.hpp"

namespace smoothcut {

/// Owns what ops::Odds refers to, for the rows that this process holds.
struct Odds {
  MatrixBuffer values;
  Buffer<int32_t> clusters{};

  /// Room for so many clusters that differ from row to row.
  static Odds listed(Backend& backend, int64_t rows, int64_t count) {
    return {{backend, rows, count}, {backend, rows * count}};
  }
  ops::Odds view() const { return {values, clusters.size() == 0 ? nullptr : clusters.data()}; }
};

}  // namespace smoothcut
