// The default method: NAS-GC that calibrates itself. Every choice is made by the merit of block_model.hpp. A first
// sweep shows the panel's rows to all candidates; a second gives the winner's embedding of all nodes.
#include <algorithm>
#include <cmath>

#include "host/clustering/block_model.hpp"
#include "host/clustering/calibration.hpp"
#include "host/clustering/structure.hpp"
#include "host/methods/methods.hpp"
#include "host/nodes/partition.hpp"
#include "host/nodes/rows.hpp"
#include "host/sensor/sweep.hpp"
#include "host/sensor/trainer.hpp"

namespace smoothcut {
namespace {

constexpr int32_t kEpochsPerCheckpoint = 12;
constexpr int32_t kMostEpochs = 48;
constexpr int64_t kTrainingNodes = 2048;

// Trains a small sensor from the calibrated order, and returns the last checkpoint that took the lead. Unless the
// epochs are fixed, the first that does not ends the training.
std::optional<SensorParameters> train_sensor(const Evidence& evidence, std::span<const MatrixBuffer> layers,
                                             int32_t clusters, int32_t order, const Auto& options, uint64_t seed,
                                             Contest& contest, Fit& result) {
  Backend& backend = evidence.backend;
  const SensorOptions sensor_options{.hidden = 32,
                                     .max_order = std::min(2 * order + 2, static_cast<int32_t>(layers.size())),
                                     .halt_bias = halt_bias_for(order + 1),
                                     .head_scale = 0.1,
                                     .rate = 0.004,
                                     .epochs = options.epochs.value_or(kMostEpochs)};
  const int64_t jurors = evidence.panel().jurors();
  const int64_t nodes = std::min(jurors, std::max(kTrainingNodes, int64_t{32} * clusters));
  const int64_t width = evidence.reduced().cols();
  const Buffer<int32_t> sample = sample_rows(backend, jurors, nodes, {seed, ops::Purpose::training_sample});
  MatrixBuffer stack(backend, sensor_options.max_order * nodes, width);
  for (int32_t t = 0; t < sensor_options.max_order; ++t)
    unpack(backend, layers[t], sample.data(), stack.view().layer(t, nodes));
  const auto orders = cached_orders(backend, std::move(stack), sensor_options.max_order);
  const SensorParameters parameters(backend, width, sensor_options, seed);
  NodeSensor sensor(backend, *orders, parameters);

  // A sensor costs more to apply to a large graph, so it must lead by about the noise of a sample's merit.
  const double margin = evidence.is_sampled() ? 0.02 : 0;
  std::optional<SensorParameters> best;
  const auto checkpoint = [&](int32_t epoch) {
    if (epoch % kEpochsPerCheckpoint != 0 && epoch != sensor_options.epochs) return true;
    if (!contest.enter_cuts(sweep_stored(backend, layers, parameters), evidence.statistics.are_words, seed + epoch + 1,
                            margin))
      return options.epochs.has_value();
    best.emplace(backend, width, sensor_options, seed);
    backend.copy(best->values.data(), parameters.values.data(), parameters.values.bytes());
    return true;
  };
  Training training = train(backend, *orders, sensor, parameters, sensor_options,
                            {.clusters = clusters, .restarts = 3, .seed = seed}, evidence.monitor, checkpoint);
  result.losses = std::move(training.losses);
  result.seconds_per_epoch = training.seconds_per_epoch;
  return best;
}

// The mean of the probabilities that the features alone and the neighbours alone give a node's cluster.
std::vector<float> confidence(const Evidence& evidence, const Testimony& whole, std::span<const int32_t> labels) {
  const std::vector<float> heard = explain(evidence, whole, labels).log_probabilities;
  const std::vector<int32_t> neighbours = evidence.graph.neighbour_counts();
  std::vector<float> values(labels.size());
  for (size_t node = 0; node < values.size(); ++node) {
    const bool has_features = evidence.statistics.described[node] && !evidence.statistics.are_neighbours;
    if (has_features || neighbours[node] > 0)
      values[node] = std::min(1.0F, (std::exp(heard[node]) + std::exp(heard[values.size() + node])) / 2);
  }
  return values;
}

}  // namespace

Fit fit(const Problem& problem, const Auto& options) {
  const Evidence& evidence = problem.evidence();
  Backend& backend = problem.backend;
  Fit result{.embedding_in_feature_units = false};
  ClusterCount count{.clusters = problem.options.clusters};
  const int32_t order_for_choosing_k = evidence.is_sampled() ? 8 : 4;  // A sample cannot be refined.

  problem.monitor.report("calibrating", 0, 1);
  auto smoothings = std::make_unique<Smoothings>(evidence);
  if (count.clusters == kChooseClusters) {
    count = choose_cluster_count(evidence, smoothings->mean(order_for_choosing_k), options.min_clusters,
                                 options.max_clusters, problem.seed);
  }
  Contest contest(evidence, count.clusters, options.refine);
  if (!count.labels.empty() && !evidence.is_sampled()) contest.enter(count.labels);
  int32_t order = calibrate(evidence, *smoothings, contest, problem.seed);
  if (order == 0) order = order_for_choosing_k;
  Smoothings::Remains remains = std::move(*smoothings).finish();
  smoothings.reset();

  problem.monitor.report("testing structure", 0, 1);
  // Smoothing as many features as there are clusters spans what the spectrum would.
  const bool settled = contest.is_clear_on_sample() && evidence.reduced().cols() >= count.clusters;
  Spectrum spectrum = graph_spectrum(evidence, settled ? 0 : count.clusters, remains.deepest, problem.seed);
  // It has a contest of its own, since a sample misjudges how far refinement will take each.
  Contest rival(evidence, count.clusters, options.refine);
  std::vector<int32_t> rival_labels;
  if (spectrum.embedding) {
    rival.enter_cuts(gather_rows(backend, *spectrum.embedding, evidence.panel_nodes()), true, problem.seed);
    rival_labels = rival.leader(*spectrum.embedding);
    spectrum.embedding = problem.wanted_rows(std::move(*spectrum.embedding));
  }

  std::optional<SensorParameters> sensor;
  // Training seldom adds half this much merit.
  const bool is_outdone = !evidence.is_sampled() && rival.merit() > contest.merit() + 0.02;
  if (!remains.layers.empty() && ((std::ssize(remains.layers) > order && !is_outdone) || options.epochs))
    sensor = train_sensor(evidence, remains.layers, count.clusters, order, options, problem.seed, contest, result);
  remains = {};

  result.orders.assign(evidence.nodes(), order);
  if (sensor) {
    Swept swept = sweep(evidence.signal(evidence.random_walk()), *sensor, false);
    result.embedding = std::move(swept.embedding);
    result.orders = std::move(swept.orders);
  } else {
    result.embedding = mean_of_orders(evidence.signal(evidence.random_walk()), order);
  }

  problem.monitor.report("refining", 0, 1);
  result.labels = contest.leader(result.embedding);
  result.embedding = problem.wanted_rows(std::move(result.embedding));
  const auto whole = evidence.whole();
  if (spectrum.embedding) {
    Contest::Rated smoothed = contest.finalist(*whole, result.labels);
    Contest::Rated spectral = rival.finalist(*whole, rival_labels);
    result.labels = std::move(spectral.rank > smoothed.rank ? spectral.labels : smoothed.labels);
    if (spectral.rank > smoothed.rank) {
      order = 0;
      result.orders.assign(evidence.nodes(), 0);
      result.embedding = std::move(*spectrum.embedding);
    }
  }
  result.labels = largest_first(contest.refine_further(*whole, result.labels));
  result.chosen = {{"k", int64_t{count.clusters}},
                   {"order", int64_t{order}},
                   {"embedding", order == 0 ? "graph spectrum"
                                 : sensor   ? "sensor"
                                            : "mean of orders"}};
  result.diagnosis = {confidence(evidence, *whole, result.labels), markers(evidence, result.labels), spectrum.structure,
                      std::move(count.scores)};
  return result;
}

}  // namespace smoothcut
