#pragma once

#include "host/stages/sensor.hpp"

namespace smoothcut {

struct Training {
  std::vector<double> losses;
  double lambda_sep = 0;
  double seconds_per_epoch = 0;  ///< Without the first, which also sets up.
};

/// Trains `parameters`, which `model` runs on, to cluster the nodes of `orders`.
/// Throws DivergenceError if the loss or its gradient stops being finite.
Training train(Backend& backend, const Orders& orders, HaltingModel& model, const SensorParameters& parameters,
               const SensorOptions& options, int32_t clusters, uint64_t seed, const Monitor& monitor);

/// Whether training should stop after these losses.
bool should_stop(std::span<const double> losses, StoppingRule rule, double threshold);

}  // namespace smoothcut
