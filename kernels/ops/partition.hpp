// The partition during training: a cosine k-means whose centres are running means over all epochs.
//
// Unless the orders are stored, the embedding x_i = sum_t q_it Y_t[i] is never formed. Its norm comes from the node's
// Gram matrix over orders, and its products with the cluster means and centres from projections that are only 2k wide.
// An embedding that is formed stands in for the orders, as a single one of weight 1.
#pragma once

#include <cmath>

#include "kernels/views.hpp"

namespace smoothcut::ops {

/// Each node's halting order N and its weights q_1 ... q_N. Column t - 1 holds order t; later columns are stale.
struct Halting {
  ConstMatrix weights;
  const int32_t* orders;
};

/// Sums over the nodes of one cluster.
struct ClusterTotals {
  double size;
  double squares;  ///< The sum of |x_i|^2.
  double seen;     ///< The sum of sizes over all epochs.
};

/// overlaps(i, t) = x_i . Y_t[i] = (K_i q_i)_t.
struct OwnOverlaps {
  Halting halting;
  ConstMatrix grams;  ///< One layer of M x M for each node.
  Matrix overlaps;
  SMOOTHCUT_HD void operator()(int64_t node, int64_t t) const {
    const int64_t order = halting.orders[node];
    float total = 0;
    if (t < order) {
      for (int64_t u = 0; u < order; ++u) total += halting.weights(node, u) * grams(node * grams.cols + u, t);
    }
    overlaps(node, t) = total;
  }
};

/// out[i] = sum_t q_it stack_t[i].
struct MixLayers {
  Halting halting;
  ConstMatrix stack;
  Matrix out;
  SMOOTHCUT_HD void operator()(int64_t node, int64_t j) const {
    float total = 0;
    const int64_t order = halting.orders[node];
    for (int64_t t = 0; t < order; ++t) total += halting.weights(node, t) * stack(t * out.rows + node, j);
    out(node, j) = total;
  }
};

struct AssignByCosine {
  Halting halting;
  ConstMatrix overlaps;
  ConstMatrix dots;              ///< Nodes x clusters: x_i . centre_j.
  const double* centre_squares;  ///< Zero for a centre that does not exist.
  int32_t* labels;
  float* squares;
  SMOOTHCUT_HD void operator()(int64_t node) const {
    float square = 0;
    for (int64_t t = 0; t < halting.orders[node]; ++t) square += halting.weights(node, t) * overlaps(node, t);
    squares[node] = square;
    float best = -INFINITY;
    int32_t label = 0;
    for (int32_t j = 0; j < dots.cols; ++j) {
      if (centre_squares[j] == 0) continue;
      const float cosine = dots(node, j) / sqrtf(static_cast<float>(centre_squares[j]));
      if (cosine > best) {
        best = cosine;
        label = j;
      }
    }
    labels[node] = label;
  }
};

/// Fills a stack of orders whose transposed projection is [sums of x_i | sums of x_i / |x_i|] by cluster.
struct SpreadMembership {
  Halting halting;
  const int32_t* labels;
  const float* squares;
  Matrix stack;
  SMOOTHCUT_HD void operator()(int64_t t, int64_t node) const {
    float* row = stack.row(t * halting.weights.rows + node);
    for (int64_t j = 0; j < stack.cols; ++j) row[j] = 0;
    if (t >= halting.orders[node] || !(squares[node] > 0)) return;
    row[labels[node]] = halting.weights(node, t);
    row[stack.cols / 2 + labels[node]] = halting.weights(node, t) / sqrtf(squares[node]);
  }
};

/// Two segments for each cluster: its size, and the sum of its squared norms.
struct SumClusters {
  const int32_t* labels;
  const float* squares;
  ClusterTotals* totals;
  SMOOTHCUT_HD double term(int64_t segment, int64_t node) const {
    const float value = segment % 2 == 0 ? 1 : squares[node];
    return labels[node] == segment / 2 ? value : 0;
  }
  SMOOTHCUT_HD void finish(int64_t segment, double total) const {
    ClusterTotals& cluster = totals[segment / 2];
    if (segment % 2 == 0) {
      cluster.size = total;
      cluster.seen += total;
    } else {
      cluster.squares = total;
    }
  }
};

/// `basis` is features x [means | centres], and `sums` is laid out alike.
struct UpdateBasis {
  ConstMatrix sums;
  const ClusterTotals* totals;
  Matrix basis;
  SMOOTHCUT_HD void operator()(int64_t feature, int64_t j) const {
    const int64_t centre = basis.cols / 2 + j;
    const auto size = static_cast<float>(totals[j].size);
    const auto seen = static_cast<float>(totals[j].seen);
    basis(feature, j) = sums(feature, j) / greater(size, 1.0F);
    basis(feature, centre) += (sums(feature, centre) - size * basis(feature, centre)) / greater(seen, 1.0F);
  }
};

/// The squared norm of each column of the basis, and last that of the sum of all means.
struct BasisSquares {
  ConstMatrix basis;
  double* squares;
  SMOOTHCUT_HD double term(int64_t column, int64_t feature) const {
    double value = 0;
    if (column < basis.cols) {
      value = basis(feature, column);
    } else {
      for (int64_t j = 0; j < basis.cols / 2; ++j) value += basis(feature, j);
    }
    return value * value;
  }
  SMOOTHCUT_HD void finish(int64_t column, double total) const { squares[column] = total; }
};

}  // namespace smoothcut::ops
