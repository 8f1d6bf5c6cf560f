#pragma once

#include "host/sensor/sensor.hpp"

namespace smoothcut {

struct Swept {
  MatrixBuffer embedding;
  std::vector<int32_t> orders;
};

/// One pass over all nodes with a trained sensor: propagate, sense, halt and accumulate, order by order, in memory
/// that does not grow with the largest order.
///
/// A halted node is neither sensed nor accumulated, but its row keeps propagating for as long as it can still reach
/// an active node. The pass ends when none is active.
Swept sweep(const Signal& signal, const SensorParameters& parameters, bool project_first);

/// The embedding that such a pass gives the nodes whose orders are stored, as packed layers.
MatrixBuffer sweep_stored(Backend& backend, std::span<const MatrixBuffer> layers, const SensorParameters& parameters);

/// The most that `sweep` holds, with its result.
double sweep_bytes(const Backend& backend, double nodes, double cols, const SensorOptions& sensor, bool packed,
                   bool projects);

}  // namespace smoothcut
