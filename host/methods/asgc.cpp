// AS-GC (Ji et al., "Smoothness Sensor"): all nodes share one mixture of the orders.
#include "host/methods/sensor_method.hpp"
#include "host/sensor/graph_sensor.hpp"

namespace smoothcut {
namespace {

Fit fit(const Problem& problem, const Asgc& options) {
  return fit_sensor(problem, options, [&](const Signal& signal, const Orders& orders, const SensorOptions& chosen) {
    Backend& backend = problem.backend;
    const SensorParameters parameters(backend, GraphSensor::pooled_width(orders), chosen, problem.seed);
    GraphSensor sensor(backend, orders, parameters);
    Training training = train(backend, orders, sensor, parameters, chosen, problem.kmeans_plan(), problem.monitor);

    const Buffer<int32_t> node_orders(backend, signal.nodes());
    MatrixBuffer embedding(backend, signal.nodes(), signal.width());
    projected_orders(signal, chosen.max_order)->mix(sensor.forward(node_orders), embedding);
    return TrainedSensor{std::move(training), {std::move(embedding), node_orders.download()}};
  });
}

}  // namespace

template <>
Description<Asgc> description() {
  return {.name = "asgc",
          .fit = fit,
          .workspace = [](const Job& job, const Asgc& options) { return sensor_workspace(job, options, false); },
          .fields = [](Asgc& options) { return sensor_fields(options); },
          .needs = [](const Options& shared, const Asgc& options) { return sensor_needs(shared, options); },
          .presets = sensor_presets<Asgc>};
}

}  // namespace smoothcut
