#pragma once

#include "host/clustering/kmeans.hpp"
#include "host/sensor/sensor.hpp"

namespace smoothcut {

struct Training {
  std::vector<double> losses;
  double lambda_sep = 0;
  double seconds_per_epoch = 0;  ///< Without the first, which also sets up.
};

/// Trains `parameters`, which `model` runs on, to cluster the nodes of `orders`, from the partition that `plan` gives.
/// `goes_on` is called after each epoch, and can end the training.
/// Throws DivergenceError if the loss or its gradient stops being finite.
Training train(Backend& backend, const Orders& orders, HaltingModel& model, const SensorParameters& parameters,
               const SensorOptions& options, const KmeansPlan& plan, const Monitor& monitor,
               const std::function<bool(int32_t epoch)>& goes_on = {});

/// Whether training should stop after these losses.
bool should_stop(std::span<const double> losses, StoppingRule rule, double threshold);

/// What a sensor's training takes for each node that it trains on.
std::int64_t training_bytes_per_node(const SensorOptions& sensor, std::int64_t width, std::int64_t clusters,
                                     bool cached);

}  // namespace smoothcut
