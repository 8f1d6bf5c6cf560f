#include "host/methods/sensor_method.hpp"

#include <algorithm>
#include <array>

#include "host/stages/calibration.hpp"

namespace smoothcut {
namespace {

constexpr std::array kPaperBalances{3.0, 4.0, 5.0, 10.0, 20.0, 30.0, 40.0, 50.0};

// A graph with more nodes than the first is trained on a sample of the second, if that costs less.
constexpr int64_t kAlwaysWhole = 32'768;
constexpr int64_t kSample = 8192;

struct TrainingPlan {
  int64_t nodes;
  bool cached;
};

TrainingPlan plan_training(const Signal& signal, const SensorOptions& options, int64_t clusters) {
  const int64_t hidden = round_up(options.hidden, kHiddenMultiple);
  const int64_t columns = options.cell == Cell::gru ? 3 * hidden : hidden;
  const int64_t budget = signal.backend.memory_limit() / 2;
  // For each order a node has a row of the tape, of its Gram matrix, of the partition's projection and of a slice.
  const int64_t node_bytes = 4 * (options.max_order * (2 * columns + options.max_order + 2 * clusters + 160) +
                                  (options.loss == Loss::euclidean ? 8 : 1) * signal.width());
  const int64_t cached_node_bytes = node_bytes + 4 * options.max_order * signal.width();

  int64_t nodes = signal.nodes();
  if (options.sample) {
    nodes = std::min<int64_t>(nodes, *options.sample);
  } else if (options.ordering != Ordering::projected) {
    const double whole_cost = signal.backend.traits().gemm_advantage * static_cast<double>(signal.filter.entries) +
                              static_cast<double>(nodes * hidden);
    const bool sample_is_cheaper = static_cast<double>(kSample * (signal.width() + hidden)) < whole_cost;
    if (nodes * node_bytes > budget || (nodes > kAlwaysWhole && sample_is_cheaper)) {
      nodes = std::min(nodes, std::max(32 * clusters, std::min(kSample, budget / cached_node_bytes)));
    }
  }
  if (nodes < signal.nodes() || options.ordering == Ordering::cached) return {nodes, true};
  return {nodes, options.ordering == Ordering::automatic && !projecting_is_cheaper(signal) &&
                     nodes * cached_node_bytes <= budget};
}

// The default method's choice of N mixes Y_0 ... Y_N, which smooths about as much as Y_1 ... Y_(N-1).
double calibrated_halt_bias(const Problem& problem, int32_t max_order) {
  Contest contest(problem.evidence(), problem.options.clusters);
  return halt_bias_for(std::min(calibrate(problem.evidence(), contest, problem.seed).order - 1, max_order));
}

std::vector<int32_t> final_partition(const Problem& problem, ConstMatrix embedding, FinalPartition kind) {
  problem.monitor.report("partitioning", 0, 1);
  const LinearMap map = as_map(problem.backend, embedding);
  if (kind == FinalPartition::spectral) return problem.spectral_partition(map);
  const Evidence& evidence = problem.evidence();
  Contest contest(evidence, problem.options.clusters);
  contest.enter_cuts(reduce_columns(problem.backend, map, evidence.reduced.cols(), problem.seed, 4, problem.monitor),
                     evidence.statistics.are_words, problem.seed);
  return contest.winner();
}

}  // namespace

Fit fit_sensor(const Problem& problem, SensorOptions options, const SensorMethod& method) {
  if (!options.halt_bias) options.halt_bias = calibrated_halt_bias(problem, options.max_order);
  Backend& backend = problem.backend;
  const CsrBuffer filter = problem.filter();
  // The refined partition works on at most 128 columns, so by default wide features are reduced before they are
  // smoothed.
  const bool reduces =
      problem.options.prepare == Preparation::automatic && options.partition == FinalPartition::refined;
  const Signal signal{backend, problem.monitor, filter.view(), reduces ? problem.evidence().reduced : problem.features};
  const TrainingPlan plan = plan_training(signal, options, problem.options.clusters);
  const auto orders = plan.cached
                          ? cached_orders(backend, sample_orders(signal, options.max_order, plan.nodes, problem.seed),
                                          options.max_order)
                          : projected_orders(signal, options.max_order);

  const auto fit_with = [&](const SensorOptions& chosen) {
    TrainedSensor sensor = method(signal, *orders, chosen);
    Fit result{.labels = final_partition(problem, sensor.result.embedding, options.partition),
               .embedding = std::move(sensor.result.embedding),
               .orders = std::move(sensor.result.orders),
               .losses = std::move(sensor.training.losses),
               .seconds_per_epoch = sensor.training.seconds_per_epoch,
               .chosen = {{"lambda_sep", sensor.training.lambda_sep},
                          {"halt_bias", options.halt_bias.value_or(0)},
                          {"ordering", plan.cached ? "cached" : "projected"},
                          {"training_nodes", plan.nodes}}};
    if (options.loss == Loss::euclidean)
      result.chosen.emplace_back("pairs_sampled", plan.nodes > options.pair_sample || plan.nodes < signal.nodes());
    return result;
  };
  if (!std::holds_alternative<BalanceSearch>(options.balance)) return fit_with(options);

  Fit best;
  double best_merit = -INFINITY;
  Facts merits;
  for (const double balance : kPaperBalances) {
    SensorOptions trial = options;
    trial.balance = balance;
    Fit candidate = fit_with(trial);
    const double merit = problem.merit(candidate.labels);
    merits.emplace_back(fmt::format("merit_at_balance_{}", balance), merit);
    if (merit <= best_merit) continue;
    best_merit = merit;
    best = std::move(candidate);
    best.chosen.emplace_back("balance", balance);
  }
  best.chosen.insert(best.chosen.end(), merits.begin(), merits.end());
  return best;
}

}  // namespace smoothcut
