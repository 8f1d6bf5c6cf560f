#include "host/sensor/trainer.hpp"

#include <cmath>
#include <numeric>

#include "host/sensor/adam.hpp"
#include "host/sensor/cluster_loss.hpp"

namespace smoothcut {
namespace {

double mean(std::span<const double> values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

}  // namespace

bool should_stop(std::span<const double> losses, StoppingRule rule, double threshold) {
  if (rule == StoppingRule::paper) {
    constexpr size_t kWindow = 5;
    if (losses.size() < kWindow) return false;
    const double centre = mean(losses.last(kWindow));
    double squares = 0;
    for (const double loss : losses.last(kWindow)) squares += (loss - centre) * (loss - centre);
    return std::sqrt(squares / kWindow) < threshold;
  }
  // The windows are long enough to see past an early plateau, and the test does not depend on the loss's unit.
  constexpr size_t kWindow = 30;
  if (losses.size() < 2 * kWindow) return false;
  const double recent = mean(losses.last(kWindow));
  return std::abs(mean(losses.last(2 * kWindow).first(kWindow)) - recent) <= threshold * std::abs(recent);
}

Training train(Backend& backend, const Orders& orders, HaltingModel& model, const SensorParameters& parameters,
               const SensorOptions& options, const KmeansPlan& plan, const Monitor& monitor,
               const std::function<bool(int32_t)>& goes_on) {
  Training training{.lambda_sep = options.lambda_sep.value_or(0)};
  const int32_t most_epochs = options.epochs.value_or(options.max_epochs);
  if (most_epochs == 0) return training;

  RunningPartition partition(backend, orders, model.forward(), plan.clusters, plan.restarts, plan.seed, monitor);
  ClusterLoss loss(backend, orders, partition, options, plan.seed, monitor);
  Adam adam(backend, parameters.values, parameters.gradient,
            {options.rate, options.rate_decay, options.decay_after, options.clip});
  std::function<void()> epoch = [&] {
    const ops::Halting halting = model.forward();
    partition.update(halting);
    model.backward(loss.evaluate(halting));
    adam.step();
  };

  double seconds = 0;
  for (int32_t done = 1; done <= most_epochs; ++done) {
    const Stopwatch stopwatch;
    epoch();
    const ops::Objective objective = loss.objective();
    adam.check(objective.loss, done);
    training.losses.push_back(objective.loss);
    training.lambda_sep = objective.separation_weight;
    monitor.report("training", done, most_epochs, objective.loss);
    if (done > 1) {
      seconds += stopwatch.seconds();
      training.seconds_per_epoch = seconds / (done - 1);
    } else if (loss.can_be_recorded() && orders.can_be_recorded()) {
      epoch = backend.record(epoch);
    }
    if (goes_on && !goes_on(done)) break;
    if (!options.epochs && should_stop(training.losses, options.stop, options.stop_threshold)) break;
  }
  return training;
}

// For each order a node has the order itself, or a row of its Gram matrix and of the partition's projection.
int64_t training_bytes_per_node(const SensorOptions& sensor, int64_t width, int64_t clusters, bool cached) {
  const int64_t basis = round_up(2 * clusters, 16);
  const int64_t order = 8 + (cached ? width : sensor.max_order + basis);
  return tape_bytes_per_node(sensor) + 4 * (sensor.max_order * order + (cached ? 2 * (width + basis) : 0) +
                                            (sensor.loss == Loss::euclidean ? 8 * width : 0));
}

}  // namespace smoothcut
