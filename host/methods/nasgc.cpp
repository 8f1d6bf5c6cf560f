// NAS-GC (Ji et al., "Smoothness Sensor"): each node's embedding is its own mixture of the orders.
#include "host/methods/sensor_method.hpp"

namespace smoothcut {
namespace {

Fit fit(const Problem& problem, const Nasgc& options) {
  return fit_sensor(problem, options, [&](const Signal& signal, const Orders& orders, const SensorOptions& chosen) {
    const SensorParameters parameters(problem.backend, orders.width(), chosen, problem.seed);
    TrainedSensor trained;
    {
      NodeSensor sensor(problem.backend, orders, parameters);  // Its tape is freed before the sweep.
      trained.training =
          train(problem.backend, orders, sensor, parameters, chosen, problem.kmeans_plan(), problem.monitor);
    }
    trained.result = sweep(
        signal, parameters,
        sweep_projects(problem.backend, chosen, signal.filter.all_entries(), signal.share().total(), signal.width()));
    return trained;
  });
}

}  // namespace

template <>
Description<Nasgc> description() {
  return {.name = "nasgc",
          .fit = fit,
          .workspace = [](const Job& job, const Nasgc& options) { return sensor_workspace(job, options, true); },
          .fields = [](Nasgc& options) { return sensor_fields(options); },
          .needs = [](const Options& shared, const Nasgc& options) { return sensor_needs(shared, options); },
          .presets = sensor_presets<Nasgc>,
          .runs_on_ranks = true};
}

}  // namespace smoothcut
