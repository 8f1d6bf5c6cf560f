#pragma once

#include <fmt/format.h>
#include <cmath>

#include "kernels/buffer.hpp"

namespace smoothcut {

class Adam {
 public:
  Adam(Backend& backend, const Buffer<float>& parameters, const Buffer<float>& gradient,
       const ops::AdamSchedule& schedule)
      : backend_(backend),
        parameters_(parameters),
        gradient_(gradient),
        schedule_(schedule),
        mean_(Buffer<float>::zeros(backend, parameters.size())),
        variance_(Buffer<float>::zeros(backend, parameters.size())),
        state_(Buffer<ops::AdamState>::zeros(backend, 1)) {}

  void step() {
    backend_.reduce(1, gradient_.size(), ops::PlanAdamStep{gradient_.data(), schedule_, state_.data()});
    backend_.for_each(gradient_.size(), ops::AdamUpdate{state_.data(), gradient_.data(), mean_.data(), variance_.data(),
                                                        parameters_.data()});
  }

  /// Throws DivergenceError unless this loss and the last step's gradient are finite. Waits for the device.
  void check(double loss, int64_t epoch) const {
    if (std::isfinite(loss) && std::isfinite(state_.download().front().gradient_norm)) return;
    throw DivergenceError(
        fmt::format("the loss or its gradient is not finite in epoch {}; try a lower rate or scaled features", epoch));
  }

 private:
  Backend& backend_;
  const Buffer<float>& parameters_;
  const Buffer<float>& gradient_;
  ops::AdamSchedule schedule_;
  Buffer<float> mean_;
  Buffer<float> variance_;
  Buffer<ops::AdamState> state_;
};

}  // namespace smoothcut
