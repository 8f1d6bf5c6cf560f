// What NAS-GC and AS-GC share: choosing what to train on, the balance search, and the final partition.
#pragma once

#include "host/methods/methods.hpp"
#include "host/sensor/sweep.hpp"
#include "host/sensor/trainer.hpp"

namespace smoothcut {

struct TrainedSensor {
  Training training;
  Swept result;
};

/// Trains a sensor on `orders`, which may be a sample, and applies it to all of `signal`.
using SensorMethod =
    std::function<TrainedSensor(const Signal& signal, const Orders& orders, const SensorOptions& options)>;

Fit fit_sensor(const Problem& problem, SensorOptions options, const SensorMethod& method);

}  // namespace smoothcut
