// What NAS-GC and AS-GC share: choosing what to train on, the balance search, and the final partition.
#pragma once

#include "host/methods/description.hpp"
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

/// Whether the sweep propagates Y_t W beside Y_t.
bool sweep_projects(const Backend& backend, const SensorOptions& options, int64_t graph_entries, int64_t nodes,
                    int64_t width);

// The parts of their descriptions that NAS-GC and AS-GC share.
Fields sensor_fields(SensorOptions& options);
Needs sensor_needs(const Options& shared, const SensorOptions& options);
/// AS-GC's one sensor has no tape to speak of, but its nodes still have their Gram matrices and projections.
Workspace sensor_workspace(const Job& job, const SensorOptions& options, bool has_tape);
template <class Sensor>
Presets sensor_presets();

}  // namespace smoothcut
