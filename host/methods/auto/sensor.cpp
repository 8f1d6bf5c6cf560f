#include <algorithm>

#include "host/methods/auto/search.hpp"
#include "host/nodes/rows.hpp"
#include "host/sensor/sweep.hpp"
#include "host/sensor/trainer.hpp"

namespace smoothcut {

std::optional<SensorParameters> train_sensor(const Problem& problem, const Observed& observed,
                                             std::span<const MatrixBuffer> layers, int64_t width, int32_t order,
                                             int32_t epochs, Candidates& candidates, Fit& result) {
  constexpr int32_t kEpochsPerCheckpoint = 12;
  constexpr int64_t kTrainingNodes = 2048;
  Backend& backend = problem.backend;
  const auto clusters = static_cast<int32_t>(candidates.options().clusters);
  const SensorOptions options{.hidden = 32,
                              .max_order = std::min(2 * order + 2, static_cast<int32_t>(layers.size())),
                              .halt_bias = halt_bias_for(order + 1),
                              .head_scale = 0.1,
                              .rate = 0.004,
                              .epochs = epochs};
  const int64_t sampled = observed.sample().size();
  const int64_t nodes = std::min(sampled, std::max(kTrainingNodes, int64_t{32} * clusters));
  const Buffer<int32_t> sample = sample_rows(backend, sampled, nodes, {problem.seed, ops::Purpose::training_sample});
  MatrixBuffer stack(backend, options.max_order * nodes, width);
  for (int32_t t = 0; t < options.max_order; ++t)
    unpack(backend, layers[t], sample.data(), stack.view().layer(t, nodes));
  const auto orders = cached_orders(backend, std::move(stack), options.max_order);
  const SensorParameters parameters(backend, width, options, problem.seed);
  NodeSensor sensor(backend, *orders, parameters);

  // A sensor costs more to apply to a large graph, so it must lead by about the noise of a sample's merit.
  const double margin = observed.is_sample() ? 0.02 : 0;
  std::optional<SensorParameters> best;
  const auto checkpoint = [&](int32_t epoch) {
    if ((epoch % kEpochsPerCheckpoint == 0 || epoch == epochs) &&
        candidates.enter_cuts(sweep_stored(backend, layers, parameters), observed.features()->are_words(),
                              problem.seed + epoch + 1, margin)) {
      best.emplace(backend, width, options, problem.seed);
      backend.copy(best->values.data(), parameters.values.data(), parameters.values.bytes());
    }
    return true;
  };
  Training training = train(backend, *orders, sensor, parameters, options,
                            {.clusters = clusters, .restarts = 3, .seed = problem.seed}, problem.monitor, checkpoint);
  result.losses = std::move(training.losses);
  result.seconds_per_epoch = training.seconds_per_epoch;
  return best;
}

}  // namespace smoothcut
