// Functions of a pair of points, for the tiled sum over all pairs, and the light steps around that sum.
#pragma once

#include <variant>

#include "kernels/ops/math.hpp"

namespace smoothcut::ops {

struct PairTerm {
  float value;
  float coefficient;
};

/// As a coefficient it adds nothing, but marks a pair that is too close for its dot product to tell the distance.
inline constexpr float kNearPair = -0.0F;

/// The distance d, with 1 / d for the gradient (x_i - x_j) / d.
struct DistanceSlope {
  static constexpr bool kMarksNearPairs = true;
  SMOOTHCUT_HD PairTerm operator()(float dot, float squares) const {
    const float square = squares - 2 * dot;
    const bool near = square < 1e-3F * squares + 1e-8F;
    const float inverse = inverse_root(greater(square, 1e-8F));
    return {near ? 0 : square * inverse, near ? kNearPair : inverse};
  }
};

/// The distance, as both value and coefficient.
struct Distance {
  static constexpr bool kMarksNearPairs = false;
  SMOOTHCUT_HD PairTerm operator()(float dot, float squares) const {
    const float square = squares - 2 * dot;
    const float distance = square > 2e-6F * squares ? square * inverse_root(greater(square, 1e-30F)) : 0;
    return {distance, distance};
  }
};

/// softplus(s) and its slope, where the logit s is the dot product or its sigmoid. For dot products within [0, 1].
struct Softplus {
  static constexpr bool kMarksNearPairs = false;
  bool squashed = false;

  SMOOTHCUT_HD PairTerm logit(float dot) const {
    const float s = sigmoid(dot);
    const auto on = static_cast<float>(squashed);  // A branch would keep the host compiler from vectorising.
    return {on * s + (1 - on) * dot, on * s * (1 - s) + (1 - on)};
  }
  SMOOTHCUT_HD PairTerm operator()(float dot, float /*squares*/) const {
    // log(1 + e^s) = log 2 + s / 2 + log cosh(s / 2), whose series is good to 1e-7 here and needs no logarithm.
    const PairTerm s = logit(dot);
    const float t = s.value * s.value;
    const float even = t * (1.0F / 8 - t * (1.0F / 192 - t * (1.0F / 2880 - t * (17.0F / 645'120 - t * 2.0e-6F))));
    return {0.69314718F + s.value / 2 + even, sigmoid(s.value) * s.coefficient};
  }
};

/// Takes x_i . x_j and |x_i|^2 + |x_j|^2.
using PairFunction = std::variant<DistanceSlope, Distance, Softplus>;

/// carried[i] = weight_i [x_i | 1]. The last column makes the sum of coefficients come out of the same product.
struct WeighPoints {
  ConstMatrix points;
  const float* weights;
  Matrix carried;
  SMOOTHCUT_HD void operator()(int64_t i, int64_t j) const {
    carried(i, j) = weights[i] * (j < points.cols ? points(i, j) : 1);
  }
};

/// From sums[i] = sum_j (w_j / d_ij) [x_j | 1], the gradient of sum w_i w_j d_ij is w_i (x_i last - the rest).
struct DistanceGradient {
  ConstMatrix points;
  const float* weights;
  ConstMatrix sums;
  Matrix gradient;
  SMOOTHCUT_HD void operator()(int64_t i, int64_t j) const {
    gradient(i, j) = weights[i] * (points(i, j) * sums(i, points.cols) - sums(i, j));
  }
};

/// out[rows[i]] += factor in[i], for distinct rows.
struct ScatterAdd {
  ConstMatrix in;
  const int32_t* rows;
  float factor;
  Matrix out;
  SMOOTHCUT_HD void operator()(int64_t i, int64_t j) const { out(rows[i], j) += factor * in(i, j); }
};

}  // namespace smoothcut::ops
