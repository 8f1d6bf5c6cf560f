#include "host/methods/sensor_method.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "host/nodes/rows.hpp"

namespace smoothcut {
namespace {

// The default method has a cut of each order to choose from. A sensor has one embedding, so it is cut several times.
constexpr uint64_t kCutAttempts = 3;
constexpr std::array kPaperBalances{3.0, 4.0, 5.0, 10.0, 20.0, 30.0, 40.0, 50.0};

// The default method's choice of N mixes 0 to N full steps, which smooths about as much as 1 to 2N - 1 half steps.
double calibrated_halt_bias(const Problem& problem, int32_t max_order) {
  return halt_bias_for(
      std::min(2 * problem.observed().calibrated_order(problem.options.clusters, problem.seed) - 1, max_order));
}

// It leaves only the wanted rows of the embedding.
Labels final_partition(const Problem& problem, MatrixBuffer& embedding, FinalPartition kind) {
  problem.monitor.report("partitioning", 0, 1);
  Backend& backend = problem.backend;
  const LinearMap map = as_map(problem.graph.share(), embedding);
  if (kind == FinalPartition::spectral) return problem.spectral_partition(map);
  const Observed& observed = problem.observed();
  Candidates candidates = observed.candidates({.clusters = problem.options.clusters});
  const auto cut = [&](ConstMatrix rows) {
    const MatrixBuffer reached = observed.reached_rows(rows);
    for (uint64_t attempt = 0; attempt < kCutAttempts; ++attempt)
      candidates.enter_cuts(reached, observed.features()->are_words(), problem.seed * kCutAttempts + attempt);
    return observed.leader(candidates, rows);
  };
  const SvdPlan narrowing{.rank = observed.features()->features().cols(), .seed = problem.seed, .max_iterations = 4};
  Labels labels =
      map.cols > narrowing.rank ? cut(reduce_columns(backend, map, narrowing, problem.monitor)) : cut(embedding);
  embedding = problem.wanted_rows(std::move(embedding));
  return candidates.refine_further(*observed.of_all(), std::move(labels));
}

}  // namespace

// A projection that is no narrower than the features is not worth carrying if the sensor can take them as they are.
bool sweep_projects(const Backend& backend, const SensorOptions& options, int64_t graph_entries, int64_t nodes,
                    int64_t width) {
  if (options.ordering != Ordering::automatic) return options.ordering == Ordering::projected;
  if (can_sense_features(backend, width) && width <= (options.cell == Cell::gru ? 3 : 1) * int64_t{options.hidden})
    return false;
  return projecting_is_cheaper(backend, graph_entries, nodes, width);
}

Fit fit_sensor(const Problem& problem, SensorOptions options, const SensorMethod& method) {
  if (!options.halt_bias) options.halt_bias = calibrated_halt_bias(problem, options.max_order);
  Backend& backend = problem.backend;
  const CsrBuffer filter = problem.filter();
  const Strategy& plan = problem.strategy;
  const Signal signal = problem.signal(filter);
  const auto orders =
      plan.cached ? cached_orders(backend, sample_orders(signal, options.max_order, plan.training_nodes, problem.seed),
                                  options.max_order)
                  : projected_orders(signal, options.max_order);

  const auto fit_with = [&](const SensorOptions& chosen) {
    TrainedSensor sensor = method(signal, *orders, chosen);
    Fit result{.labels = final_partition(problem, sensor.result.embedding, options.partition),
               .embedding = std::move(sensor.result.embedding),
               .orders = std::move(sensor.result.orders),
               .losses = std::move(sensor.training.losses),
               .seconds_per_epoch = sensor.training.seconds_per_epoch,
               .chosen = {{"lambda_sep", sensor.training.lambda_sep}, {"halt_bias", options.halt_bias.value_or(0)}}};
    if (options.loss == Loss::euclidean)
      result.chosen.emplace_back(
          "pairs_sampled", plan.training_nodes > options.pair_sample || plan.training_nodes < signal.share().total());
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
