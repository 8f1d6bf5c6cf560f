// One hidden unit of the sensor's cell, and the halting rule, forward and backward.
//
// Cho's GRU, with p the projected input plus the bias and s the previous state:
//   reset = sigmoid(p_r + s U_r)      keep = sigmoid(p_z + s U_z)
//   candidate = tanh(p_c + (reset * s) U_c)
//   s' = keep * s + (1 - keep) * candidate
// The plain RNN is the same cell with reset = 1 and keep = 0.
#pragma once

#include "kernels/ops/math.hpp"

namespace smoothcut::ops {

SMOOTHCUT_HD float next_state(float state, float keep, float candidate) {
  return candidate + keep * (state - candidate);
}

// Given d = dL/ds', and with tanh' = 1 - tanh^2 and sigmoid' = sigmoid (1 - sigmoid), the gradients before the
// activations follow. `d_gated` is dL/d(reset * s) = d_candidate U_c^T, and the state's own gradient is
//   dL/ds = d * keep + d_gated * reset + d_reset U_r^T + d_keep U_z^T.
SMOOTHCUT_HD float candidate_gradient(float d, float keep, float candidate) {
  return d * (1 - keep) * (1 - candidate * candidate);
}
SMOOTHCUT_HD float keep_gradient(float d, float state, float keep, float candidate) {
  return d * (state - candidate) * keep * (1 - keep);
}
SMOOTHCUT_HD float reset_gradient(float d_gated, float state, float reset) {
  return d_gated * state * reset * (1 - reset);
}

inline constexpr float kHaltThreshold = 0.99F;

struct HaltingStep {
  float weight;
  bool halts;
};

/// A node gives this order the weight h = sigmoid(logit) and goes on, unless that would take its total to the
/// threshold or no order is left: then it halts, and the order gets all that remains.
SMOOTHCUT_HD HaltingStep halting_step(float logit, float spent, bool last_order) {
  const float h = sigmoid(logit);
  const bool goes_on = spent + h < kHaltThreshold && !last_order;
  return {goes_on ? h : 1 - spent, !goes_on};
}

/// With N the halting order, q_t = h_t for t < N and q_N = 1 - (h_1 + ... + h_{N-1}). So for t < N
///   dL/dlogit_t = (dL/dq_t - dL/dq_N) h_t (1 - h_t),
/// and the logits from N on have no gradient. Column t - 1 holds order t.
struct HaltingGradient {
  ConstMatrix weights;
  const int32_t* orders;
  ConstMatrix weight_gradient;
  Matrix logit_gradient;
  SMOOTHCUT_HD void operator()(int64_t node, int64_t t) const {
    const int64_t last = orders[node] - 1;
    float gradient = 0;
    if (t < last) {
      const float h = weights(node, t);
      gradient = (weight_gradient(node, t) - weight_gradient(node, last)) * h * (1 - h);
    }
    logit_gradient(node, t) = gradient;
  }
};

}  // namespace smoothcut::ops
