// Tightness and separation as mean squared distances.
//
// With K clusters that have nodes, means m_j, their sum T, and s_j the mean of |x|^2 in cluster j, the mean squared
// distance between clusters j and l is s_j + s_l - 2 m_j . m_l. Averaging over j = l and over j != l:
//   tightness  = (2 / K) sum_j (s_j - |m_j|^2)
//   separation = (2 K sum_j s_j - 2 |T|^2 - K tightness) / (K (K - 1))
// For node i in cluster j, which has n_j nodes:
//   d tightness / dx_i  = 4 / (K n_j) (x_i - m_j)
//   d separation / dx_i = 4 / (K n_j) (x_i - (T - m_j) / (K - 1))
// and dL/dq_it is the product of dL/dx_i with Y_t[i].
#pragma once

#include "kernels/ops/objective.hpp"
#include "kernels/ops/partition.hpp"

namespace smoothcut::ops {

struct SquaredLoss {
  const ClusterTotals* totals;
  const double* basis_squares;
  int32_t clusters;
  Objective* objective;
  int32_t* occupied;
  SMOOTHCUT_HD void operator()(int64_t /*only*/) const {
    double squares = 0;
    double spread = 0;
    int32_t count = 0;
    for (int32_t j = 0; j < clusters; ++j) {
      if (totals[j].size == 0) continue;
      squares += totals[j].squares / totals[j].size;
      spread += totals[j].squares / totals[j].size - basis_squares[j];
      ++count;
    }
    const double k = count;
    const double all_pairs = 2 * k * squares - 2 * basis_squares[2 * int64_t{clusters}];
    objective->evaluate(2 * spread / k, count > 1 ? (all_pairs - 2 * spread) / (k * (k - 1)) : 0, count);
    *occupied = count;
  }
};

struct SquaredLossGradient {
  const int32_t* orders;
  const int32_t* labels;
  ConstMatrix overlaps;   ///< x_i . Y_t[i]
  ConstMatrix mean_dots;  ///< A stack of orders: m_j . Y_t[i]
  const ClusterTotals* totals;
  const Objective* objective;
  const int32_t* occupied;
  Matrix weight_gradient;
  SMOOTHCUT_HD void operator()(int64_t t, int64_t node) const {
    float gradient = 0;
    if (t < orders[node]) {
      const float* dots = mean_dots.row(t * overlaps.rows + node);
      const float own = dots[labels[node]];
      float others = -own;
      for (int64_t j = 0; j < mean_dots.cols; ++j) others += dots[j];
      const auto k = static_cast<float>(*occupied);
      const float tight = static_cast<float>(objective->tightness_weight) * (overlaps(node, t) - own);
      const float apart =
          static_cast<float>(objective->separation_slope) * (overlaps(node, t) - others / greater(k - 1, 1.0F));
      gradient = 4 / (k * static_cast<float>(totals[labels[node]].size)) * (tight + apart);
    }
    weight_gradient(node, t) = gradient;
  }
};

/// The same where the embedding is formed, as dL/dx_i = own_i x_i + sum_l shares(i, l) m_l.
struct SquaredLossShares {
  const int32_t* labels;
  const ClusterTotals* totals;
  const Objective* objective;
  const int32_t* occupied;
  float* own;
  Matrix shares;
  SMOOTHCUT_HD void operator()(int64_t node, int64_t l) const {
    const auto k = static_cast<float>(*occupied);
    const float factor = 4 / (k * static_cast<float>(totals[labels[node]].size));
    const float tight = factor * static_cast<float>(objective->tightness_weight);
    const float apart = factor * static_cast<float>(objective->separation_slope);
    shares(node, l) = l == labels[node] ? -tight : -apart / greater(k - 1, 1.0F);
    if (l == 0) own[node] = tight + apart;
  }
};

}  // namespace smoothcut::ops
