// Adam with gradient clipping and a decaying rate. The step count lives on the device, so a step can be replayed.
#pragma once

#include <cmath>

#include "kernels/views.hpp"

namespace smoothcut::ops {

inline constexpr double kFirstMomentDecay = 0.9;
inline constexpr double kSecondMomentDecay = 0.999;

struct AdamSchedule {
  double rate;
  double decay = 1;  ///< The rate's factor for each step after `decay_after`.
  int32_t decay_after = 0;
  double clip = 0;  ///< The largest gradient norm; zero for no limit.
};

struct AdamState {
  int32_t steps;
  float gradient_norm;
  float gradient_scale;
  float step_size;
  float variance_correction;
};

/// Reduces the gradient to its norm, and works out this step's factors.
struct PlanAdamStep {
  const float* gradient;
  AdamSchedule schedule;
  AdamState* state;
  SMOOTHCUT_HD double term(int64_t /*segment*/, int64_t i) const { return double{gradient[i]} * gradient[i]; }
  SMOOTHCUT_HD void finish(int64_t /*segment*/, double total) const {
    const double norm = sqrt(total);
    const double decays = greater(state->steps - schedule.decay_after, 0);
    const double steps = ++state->steps;
    state->gradient_norm = static_cast<float>(norm);
    state->gradient_scale = static_cast<float>(schedule.clip > 0 ? lesser(1.0, schedule.clip / (norm + 1e-6)) : 1.0);
    state->step_size =
        static_cast<float>(schedule.rate * pow(schedule.decay, decays) / (1 - pow(kFirstMomentDecay, steps)));
    state->variance_correction = static_cast<float>(1 / (1 - pow(kSecondMomentDecay, steps)));
  }
};

struct AdamUpdate {
  const AdamState* state;
  const float* gradient;
  float* mean;
  float* variance;
  float* parameters;
  SMOOTHCUT_HD void operator()(int64_t i) const {
    const float g = gradient[i] * state->gradient_scale;
    const float m = mean[i] + static_cast<float>(1 - kFirstMomentDecay) * (g - mean[i]);
    const float v = variance[i] + static_cast<float>(1 - kSecondMomentDecay) * (g * g - variance[i]);
    mean[i] = m;
    variance[i] = v;
    parameters[i] -= state->step_size * m / (sqrtf(v * state->variance_correction) + 1e-8F);
  }
};

}  // namespace smoothcut::ops
