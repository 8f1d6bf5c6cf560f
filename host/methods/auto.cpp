// The default method: NAS-GC that calibrates itself. Every choice is made by the merit of block_model.hpp.
#include <algorithm>
#include <cmath>

#include "host/methods/methods.hpp"
#include "host/score/partition.hpp"
#include "host/score/structure.hpp"
#include "host/stages/block_model.hpp"
#include "host/stages/calibration.hpp"
#include "host/stages/rows.hpp"
#include "host/stages/sweep.hpp"
#include "host/stages/trainer.hpp"

namespace smoothcut {
namespace {

constexpr int32_t kOrderForChoosingK = 8;
constexpr int32_t kEpochsPerCheckpoint = 12;
constexpr int32_t kMostEpochs = 48;
constexpr int64_t kTrainingNodes = 2048;

// Trains a small sensor from the calibrated order. A checkpoint that takes the lead replaces the embedding and the
// orders of `result`; unless the epochs are fixed, the first that does not ends the training.
bool train_sensor(const Evidence& evidence, int32_t clusters, int32_t order, const Auto& options, uint64_t seed,
                  Contest& contest, Fit& result) {
  Backend& backend = evidence.backend;
  const Signal signal = evidence.signal();
  const SensorOptions sensor_options{.hidden = 32,
                                     .max_order = std::min(2 * order + 2, kMaxOrder),
                                     .halt_bias = halt_bias_for(order + 1),
                                     .head_scale = 0.1,
                                     .rate = 0.004,
                                     .epochs = options.epochs.value_or(kMostEpochs)};
  const int64_t nodes = std::min(evidence.nodes(), std::max(kTrainingNodes, int64_t{32} * clusters));
  const auto orders =
      cached_orders(backend, sample_orders(signal, sensor_options.max_order, nodes, seed), sensor_options.max_order);
  const SensorParameters parameters(backend, signal.width(), sensor_options, seed);
  NodeSensor sensor(backend, *orders, parameters);

  bool improved = false;
  const auto checkpoint = [&](int32_t epoch) {
    if (epoch % kEpochsPerCheckpoint != 0 && epoch != sensor_options.epochs) return true;
    Swept swept = sweep(signal, parameters, false);
    if (!contest.enter_cuts(swept.embedding, evidence.statistics.are_words, seed + epoch + 1))
      return options.epochs.has_value();
    result.embedding = std::move(swept.embedding);
    result.orders = std::move(swept.orders);
    improved = true;
    return true;
  };
  Training training = train(backend, *orders, sensor, parameters, sensor_options,
                            {.clusters = clusters, .restarts = 3, .seed = seed}, evidence.monitor, checkpoint);
  result.losses = std::move(training.losses);
  result.seconds_per_epoch = training.seconds_per_epoch;
  return improved;
}

// The mean of the probabilities that the features alone and the neighbours alone give a node's cluster.
std::vector<float> confidence(const Evidence& evidence, std::span<const int32_t> labels) {
  const std::vector<float> heard = explain(evidence, labels).log_probabilities;
  const std::vector<int64_t>& offsets = evidence.graph.adjacency.offsets;
  std::vector<float> values(labels.size());
  for (size_t node = 0; node < values.size(); ++node) {
    const bool has_features = evidence.statistics.described[node] && !evidence.statistics.are_neighbours;
    if (has_features || offsets[node] != offsets[node + 1])
      values[node] = std::min(1.0F, (std::exp(heard[node]) + std::exp(heard[values.size() + node])) / 2);
  }
  return values;
}

}  // namespace

Fit fit(const Problem& problem, const Auto& options) {
  const Evidence& evidence = problem.evidence();
  Fit result{.embedding_in_feature_units = false};
  int32_t clusters = problem.options.clusters;
  int32_t order = 0;

  ClusterCount count;
  if (clusters == kChooseClusters) {
    for_each_smoothing(evidence, [&](int32_t reached, ConstMatrix total) {
      if (reached == kOrderForChoosingK)
        result.embedding = copy_of(problem.backend, total, 1.0F / (kOrderForChoosingK + 1));
      return reached < kOrderForChoosingK;
    });
    count = choose_cluster_count(evidence, result.embedding, options.min_clusters, options.max_clusters, problem.seed);
    clusters = static_cast<int32_t>(cluster_count(count.labels));
    order = kOrderForChoosingK;
  }
  Contest contest(evidence, clusters, options.refine);
  if (!count.labels.empty()) contest.enter(count.labels);

  problem.monitor.report("calibrating", 0, 1);
  Spectrum spectrum = graph_spectrum(evidence, clusters, problem.seed);
  if (contest.enter_cuts(spectrum.embedding, true, problem.seed)) {
    order = 0;
    std::swap(result.embedding, spectrum.embedding);
  }
  spectrum.embedding = {};
  if (Smoothing smoothing = calibrate(evidence, contest, problem.seed); smoothing.order > 0) {
    order = smoothing.order;
    result.embedding = std::move(smoothing.embedding);
  }
  result.orders.assign(evidence.nodes(), order);
  const bool trained = order > 0 && options.epochs != 0 &&
                       train_sensor(evidence, clusters, order, options, problem.seed, contest, result);

  problem.monitor.report("refining", 0, 1);
  result.labels = largest_first(contest.winner());
  result.chosen = {{"k", int64_t{clusters}},
                   {"order", int64_t{order}},
                   {"embedding", trained     ? "sensor"
                                 : order > 0 ? "mean of orders"
                                             : "graph spectrum"}};
  result.diagnosis = {confidence(evidence, result.labels), markers(evidence, result.labels), spectrum.structure,
                      std::move(count.scores)};
  return result;
}

}  // namespace smoothcut
