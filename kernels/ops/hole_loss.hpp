// The pieces of HoLe's losses, each beside its gradient.
#pragma once

#include "kernels/ops/pairs.hpp"
#include "kernels/ops/random.hpp"

namespace smoothcut::ops {

/// The loss lives in device memory, so that an epoch can be replayed.
struct HoleObjective {
  double reconstruction = 0;  ///< These two are added up during an epoch.
  double others = 0;
  double loss = 0;           ///< Their sum in the last epoch that was closed.
  double lowest = INFINITY;  ///< The least reconstruction loss of those epochs.
};

/// Adds to a term of the loss: constant + factor times the sum of a matrix's values, or of their squares.
struct AddToLoss {
  ConstMatrix values;
  bool squared;
  double factor;
  double constant;
  double* term_of_loss;
  SMOOTHCUT_HD double term(int64_t /*segment*/, int64_t i) const {
    const float value = values.stride == values.cols ? values.data[i] : values(i / values.cols, i % values.cols);
    return squared ? value * value : value;
  }
  SMOOTHCUT_HD void finish(int64_t /*segment*/, double total) const { *term_of_loss += constant + factor * total; }
};

struct KeepIfLowest {
  const HoleObjective* objective;
  const float* parameters;
  float* best;
  SMOOTHCUT_HD void operator()(int64_t i) const {
    if (objective->reconstruction < objective->lowest) best[i] = parameters[i];
  }
};

struct CloseEpoch {
  HoleObjective* objective;
  SMOOTHCUT_HD void operator()(int64_t /*only*/) const {
    const HoleObjective now = *objective;
    *objective = {.loss = now.reconstruction + now.others, .lowest = lesser(now.lowest, now.reconstruction)};
  }
};

/// A sample of the filter, as a matrix with a 2 x 2 block for each listed node and one of its neighbours. The neighbour
/// is drawn by its entry, and stands for all of them; so the loss on the blocks estimates that on the filter.
struct DrawPartners {
  Csr filter;
  const int32_t* listed;
  Random random;
  int32_t* nodes;  ///< Out: the node of each row.
  int32_t* rows;
  int32_t* indices;
  float* values;
  SMOOTHCUT_HD void operator()(int64_t i) const {
    const int32_t node = listed[i];
    double own = 0;
    double others = 0;
    for (int64_t e = filter.offsets[node]; e < filter.offsets[node + 1]; ++e)
      (filter.indices[e] == node ? own : others) += filter.values[e];
    int32_t partner = node;
    double left = random.fraction(i) * others;
    for (int64_t e = filter.offsets[node]; e < filter.offsets[node + 1] && left >= 0; ++e) {
      if (filter.indices[e] == node) continue;
      partner = filter.indices[e];
      left -= filter.values[e];
    }
    nodes[2 * i] = node;
    nodes[2 * i + 1] = partner;
    for (int32_t e = 0; e < 4; ++e) {
      rows[4 * i + e] = static_cast<int32_t>(2 * i + e / 2);
      indices[4 * i + e] = static_cast<int32_t>(2 * i + e % 2);
      values[4 * i + e] = static_cast<float>(e / 2 == e % 2 ? own : others);
    }
  }
};

/// Reduces each entry of a matrix to the dot product of the two points that it joins.
struct EntryDots {
  const int32_t* rows;
  const int32_t* cols;
  ConstMatrix points;
  float* dots;
  SMOOTHCUT_HD float term(int64_t e, int64_t j) const { return points(rows[e], j) * points(cols[e], j); }
  SMOOTHCUT_HD void finish(int64_t e, float dot) const { dots[e] = dot; }
};

/// A pair's cross-entropy with logit s, target y and weight p on positives is softplus(s) + y ((p - 1) softplus(s)
/// - p s). The first term is summed over all pairs; this turns each entry's dot product into the second, and its slope.
struct EdgeTerms {
  const float* targets;
  Softplus link;
  float positive_weight;
  float slope_factor;
  float* slopes;
  float* values;
  SMOOTHCUT_HD void operator()(int64_t e) const {
    const float dot = values[e];
    const PairTerm logit = link.logit(dot);
    const PairTerm soft = link(dot, 0);
    values[e] = targets[e] * ((positive_weight - 1) * soft.value - positive_weight * logit.value);
    slopes[e] =
        slope_factor * targets[e] * ((positive_weight - 1) * soft.coefficient - positive_weight * logit.coefficient);
  }
};

/// A point's pair with itself, which the tiles leave out. It replaces |x|^2 by the value, and scales x to the slope.
struct OwnPair {
  Softplus link;
  float* squares;
  float* slopes;
  SMOOTHCUT_HD void operator()(int64_t i) const {
    const PairTerm own = link(squares[i], 0);
    squares[i] = own.value;
    slopes[i] = own.coefficient;
  }
};

struct AddScaledRows {
  ConstMatrix in;
  const float* factors;
  Matrix out;
  SMOOTHCUT_HD void operator()(int64_t i, int64_t j) const { out(i, j) += factors[i] * in(i, j); }
};

// Decorrelation. With C = Z^T Z and R_ab = C_ab / sqrt(C_aa C_bb), the loss is the mean over a of
// log sum_b exp(R_ab / 2) - 1 / 2. With P = (softmax of those rows - I) / 2d and T = P + P^T, dL/dZ = Z M, where
//   M_ab = T_ab / sqrt(C_aa C_bb) - [a = b] sum_c T_ac R_ac / C_aa.
struct Correlations {
  ConstMatrix gram;
  float* log_sums;
  float* pulls;  ///< sum_c T_ac R_ac

  SMOOTHCUT_HD float unit(int64_t a, int64_t b) const { return inverse_root(greater(gram(a, a) * gram(b, b), 1e-30F)); }
  SMOOTHCUT_HD float at(int64_t a, int64_t b) const { return gram(a, b) * unit(a, b); }
  SMOOTHCUT_HD float slope(int64_t a, int64_t b) const {
    const float half = at(a, b) / 2;
    return (exponential(half - log_sums[a]) + exponential(half - log_sums[b]) - (a == b ? 2.0F : 0.0F)) /
           static_cast<float>(2 * gram.rows);
  }
};

struct CorrelationLogSums {
  Correlations r;
  SMOOTHCUT_HD double term(int64_t a, int64_t b) const { return exponential(r.at(a, b) / 2); }
  SMOOTHCUT_HD void finish(int64_t a, double total) const { r.log_sums[a] = static_cast<float>(log(total)); }
};

struct CorrelationPulls {
  Correlations r;
  SMOOTHCUT_HD double term(int64_t a, int64_t c) const { return r.slope(a, c) * r.at(a, c); }
  SMOOTHCUT_HD void finish(int64_t a, double total) const { r.pulls[a] = static_cast<float>(total); }
};

struct AddDecorrelation {
  Correlations r;
  Matrix mixer;
  SMOOTHCUT_HD void operator()(int64_t a, int64_t b) const {
    mixer(a, b) += (r.slope(a, b) - (a == b ? r.pulls[a] : 0)) * r.unit(a, b);
  }
};

/// From z . centre to the Student-t kernel 1 / (1 + |z - centre|^2) and its share q, for rows z of unit length.
struct StudentAssignments {
  const float* centre_squares;
  Matrix kernel;
  Matrix shares;
  SMOOTHCUT_HD void operator()(int64_t i) const {
    float total = 0;
    for (int64_t c = 0; c < kernel.cols; ++c) total += kernel(i, c) = 1 / (2 + centre_squares[c] - 2 * kernel(i, c));
    for (int64_t c = 0; c < kernel.cols; ++c) shares(i, c) = kernel(i, c) / total;
  }
};

/// The target p is q^2 over the cluster's total of q, as a share.
struct SharpenTarget {
  ConstMatrix shares;
  const float* totals;
  Matrix target;
  SMOOTHCUT_HD void operator()(int64_t i) const {
    float total = 0;
    for (int64_t c = 0; c < target.cols; ++c) total += target(i, c) = shares(i, c) * shares(i, c) / totals[c];
    for (int64_t c = 0; c < target.cols; ++c) target(i, c) /= total;
  }
};

/// Adds KL(p || q) / n. `gradient` comes as g = dL/dq of the other terms, and leaves as -2 dL/d|z - centre|^2:
/// with g' = g - p / (q n), that is 2 kernel q (g' - sum_c q g').
struct StudentGradient {
  ConstMatrix kernel;
  ConstMatrix shares;
  ConstMatrix target;
  Matrix gradient;
  float* divergences;
  SMOOTHCUT_HD void operator()(int64_t i) const {
    float mean = 0;
    float divergence = 0;
    for (int64_t c = 0; c < gradient.cols; ++c) {
      mean += gradient(i, c) = shares(i, c) * gradient(i, c) - target(i, c) / static_cast<float>(gradient.rows);
      divergence += target(i, c) * logf(target(i, c) / shares(i, c));
    }
    for (int64_t c = 0; c < gradient.cols; ++c)
      gradient(i, c) = 2 * kernel(i, c) * (gradient(i, c) - shares(i, c) * mean);
    divergences[i] = divergence;
  }
};

struct LargestShare {
  ConstMatrix shares;
  int32_t* labels;
  float* largest;
  SMOOTHCUT_HD void operator()(int64_t i) const {
    int32_t best = 0;
    for (int32_t c = 1; c < shares.cols; ++c) best = shares(i, c) > shares(i, best) ? c : best;
    labels[i] = best;
    largest[i] = shares(i, best);
  }
};

}  // namespace smoothcut::ops
