// Bookkeeping for stacks of orders and for the sweep's early exit.
#pragma once

#include <cmath>

#include "kernels/views.hpp"

namespace smoothcut::ops {

/// Zeroes the rows of a stack of orders that the mask leaves out. The mask's order is that of the first layer.
struct ZeroMaskedRows {
  Matrix stack;
  int64_t nodes;
  RowMask mask;
  SMOOTHCUT_HD void operator()(int64_t row, int64_t j) const {
    if (mask.last_orders[row % nodes] < mask.order + row / nodes) stack(row, j) = 0;
  }
};

/// Reduces each selected pair of rows to their dot product, and adds it to a column.
struct AddOverlaps {
  ConstMatrix a;
  ConstMatrix b;
  RowMask mask;
  Matrix column;
  SMOOTHCUT_HD double term(int64_t row, int64_t j) const { return mask(row) ? a(row, j) * b(row, j) : 0; }
  SMOOTHCUT_HD void finish(int64_t row, double total) const { column(row, 0) += static_cast<float>(total); }
};

/// The same for a whole stack, with a segment for each of its rows: out(i, t) = rows[i] . stack_t[i] up to each node's
/// halting order, and zero after it.
struct LayerOverlaps {
  ConstMatrix rows;
  ConstMatrix stack;
  const int32_t* orders;
  Matrix out;
  SMOOTHCUT_HD float term(int64_t row, int64_t j) const {
    const int64_t node = row % rows.rows;
    return row / rows.rows < orders[node] ? rows(node, j) * stack(row, j) : 0;
  }
  SMOOTHCUT_HD void finish(int64_t row, float total) const { out(row % rows.rows, row / rows.rows) = total; }
};

/// Reduces each column of each layer to the mean of its entries, or of their squares.
struct PoolColumns {
  ConstMatrix stack;
  int64_t nodes;
  bool squared;
  Matrix out;  ///< Orders x columns.
  SMOOTHCUT_HD double term(int64_t segment, int64_t node) const {
    const double value = stack(segment / stack.cols * nodes + node, segment % stack.cols);
    return squared ? value * value : value;
  }
  SMOOTHCUT_HD void finish(int64_t segment, double total) const {
    out(segment / stack.cols, segment % stack.cols) = static_cast<float>(total / static_cast<double>(nodes));
  }
};

/// Turns mean squares into standard deviations.
struct Deviations {
  ConstMatrix means;
  Matrix squares;
  SMOOTHCUT_HD void operator()(int64_t t, int64_t j) const {
    squares(t, j) = sqrtf(greater(squares(t, j) - means(t, j) * means(t, j), 0.0F));
  }
};

struct Broadcast {
  const int32_t* value;
  int32_t* out;
  SMOOTHCUT_HD void operator()(int64_t i) const { out[i] = *value; }
};

/// A row matters until its horizon: the last order at which it can still reach an active node in time. That is
/// the largest order for an active node, and otherwise one less than the best of its neighbours. Nodes only ever
/// halt, so one relaxation for each order keeps an upper bound, which is all that skipping rows needs.
struct RelaxHorizons {
  Csr graph;
  const int32_t* orders;
  int32_t order;  ///< The order that has just been sensed.
  int32_t max_order;
  Gate any_active;
  const int32_t* before;  ///< For all nodes, as is the next.
  int32_t* after;
  SMOOTHCUT_HD void operator()(int64_t row) const {
    const int64_t node = graph.node(row);
    if (any_active.closed() || before[node] <= order) {
      after[node] = 0;
    } else if (orders[row] > order) {
      after[node] = max_order;
    } else {
      int32_t best = 0;
      for (int64_t e = graph.offsets[row]; e < graph.offsets[row + 1] && best < before[node]; ++e) {
        best = greater(best, before[graph.indices[e]] - 1);
      }
      after[node] = lesser(best, before[node]);
    }
  }
};

}  // namespace smoothcut::ops
