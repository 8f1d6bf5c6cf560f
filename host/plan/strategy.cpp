#include "host/plan/strategy.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <cmath>

#include "host/plan/footprint.hpp"
#include "host/sensor/trainer.hpp"
#include "kernels/backend.hpp"
#include "smoothcut/errors.hpp"

namespace smoothcut {
namespace {

// A graph with more nodes than the first is trained on a sample of the second, if that costs less.
constexpr int64_t kAlwaysTrainedWhole = 32'768;
constexpr int64_t kTrainingSample = 8192;
// Without a preset the sensor is small and the partition is refined, and fewer nodes train it as well.
constexpr int64_t kSmallTrainingSample = 2048;
constexpr int32_t kStoredOrders = 34;

// The most clusters for which anything is held for each node.
int64_t most_clusters(const Options& options) {
  const auto* automatic = std::get_if<Auto>(&options.method);
  if (automatic == nullptr) return options.clusters;
  if (options.clusters != kChooseClusters) return std::min<int64_t>(options.clusters, kFewClusters);
  return std::min<int64_t>(automatic->max_clusters.value_or(kMostNodes),
                           std::max<int64_t>(kMostCut, std::min<int64_t>(automatic->min_clusters, kFewClusters)));
}

int64_t sample_size(const Survey& input, const Options& options) {
  return std::min(input.all_nodes, std::max<int64_t>(8192, 128 * most_clusters(options)));
}

Strategy preferred(const Backend& backend, const Survey& input, const Options& options) {
  // Refining every candidate takes time in proportion to the nodes times the clusters.
  const bool large = input.all_nodes > 12'000 && input.all_nodes * std::max(options.clusters, 8) > 320'000;
  // Whitening needs many more rows than columns.
  Strategy strategy{.packed = large,
                    .reduced_width = std::min<int64_t>(128, std::max(2 * most_clusters(options), input.all_nodes / 10)),
                    .sampled_nodes = large ? sample_size(input, options) : input.all_nodes};
  if (const auto* automatic = std::get_if<Auto>(&options.method)) {
    strategy.stored_orders = automatic->epochs.value_or(0) == 0 ? 0 : kStoredOrders;
    if (automatic->sample)
      strategy.sampled_nodes =
          std::min(input.all_nodes, std::max<int64_t>(*automatic->sample, 4 * most_clusters(options)));
  }
  const int64_t gathered = 2 * input.all_nodes * std::min(input.features, strategy.reduced_width);
  if (const int64_t least = backend.traits().scheduling_bytes; least > 0 && gathered > least) {
    strategy.locality_groups = static_cast<int32_t>(std::clamp<int64_t>(most_clusters(options), 16, 256));
  }
  // A paper's preset keeps float32.
  if (needs_of(options).sensor != nullptr && !needs_of(options).smooths_reduced) strategy.packed = false;
  return strategy;
}

void plan_training(const Backend& backend, const Survey& input, const Options& options, int64_t budget,
                   Strategy& strategy) {
  const SensorOptions& sensor = *needs_of(options).sensor;
  const int64_t width =
      needs_of(options).smooths_reduced ? std::min(input.features, strategy.reduced_width) : input.features;
  const int64_t cached_bytes = training_bytes_per_node(sensor, width, options.clusters, true);
  const double gathering =
      backend.traits().gemm_advantage * static_cast<double>(input.graph_entries * std::max<int64_t>(input.ranks, 1));
  int64_t nodes = input.all_nodes;
  const bool reduced = needs_of(options).smooths_reduced;
  const int64_t sample =
      std::min(nodes, std::max(int64_t{32} * options.clusters,
                               std::min(reduced ? kSmallTrainingSample : kTrainingSample, budget / cached_bytes)));
  const bool sample_is_cheaper = static_cast<double>(kTrainingSample * (width + sensor.hidden)) <
                                 gathering + static_cast<double>(nodes * sensor.hidden);
  const bool sample_pays = (reduced && nodes > 2 * sample) || (nodes > kAlwaysTrainedWhole && sample_is_cheaper) ||
                           nodes > budget / training_bytes_per_node(sensor, width, options.clusters, false);
  // Every rank holds the stored orders of all the nodes that it trains on.
  const bool too_many_to_store = input.ranks > 0 && nodes > std::min(kAlwaysTrainedWhole, budget / cached_bytes);
  if (sensor.sample) {
    nodes = std::min<int64_t>(nodes, *sensor.sample);
  } else if (too_many_to_store || (sample_pays && sensor.ordering != Ordering::projected)) {
    nodes = sample;
  }
  strategy.training_nodes = nodes;
  strategy.cached = nodes < input.all_nodes || input.ranks > 0 || sensor.ordering == Ordering::cached ||
                    (sensor.ordering == Ordering::automatic &&
                     (reduced || !projecting_is_cheaper(backend, input.graph_entries, nodes, width)) &&
                     nodes <= budget / cached_bytes);
}

// Gives up one more thing, the least valuable first. Returns false if nothing is left.
bool economise(const Survey& input, const Options& options, Strategy& strategy) {
  const auto lower = []<class T>(T& value, std::type_identity_t<T> to) {
    return std::exchange(value, std::min(value, to)) > to;
  };
  const auto* automatic = std::get_if<Auto>(&options.method);
  const bool must_train = automatic != nullptr && automatic->epochs.has_value();
  if (lower(strategy.stored_orders, 10) || (!must_train && lower(strategy.stored_orders, 0))) return true;
  if ((automatic != nullptr || needs_of(options).sensor != nullptr) && !std::exchange(strategy.packed, true))
    return true;
  if (!input.stored_sparse && !std::exchange(strategy.streamed, true)) return true;
  if (!needs_of(options).rates_partitions) return false;
  if ((automatic == nullptr || !automatic->sample) && lower(strategy.sampled_nodes, sample_size(input, options)))
    return true;
  return lower(strategy.reduced_width, std::max(strategy.reduced_width - 32, round_up(most_clusters(options), 16)));
}

// The first strategy that fits, or else the least peak of any.
std::variant<Strategy, double> search(const Backend& backend, const Survey& input, const Options& options) {
  const int64_t limit = backend.memory_limit();
  Strategy strategy = preferred(backend, input, options);
  strategy.reserved_bytes = host_footprint(backend, input, options);
  // Beyond a few clusters, the default method holds nothing for each node and cluster.
  const bool are_many = std::holds_alternative<Auto>(options.method) && options.clusters > kFewClusters;
  const auto clusters = static_cast<double>(are_many ? kMostCut : most_clusters(options));
  double least = INFINITY;
  do {
    for (const int64_t share : {2, 4, 16}) {
      if (needs_of(options).sensor != nullptr) plan_training(backend, input, options, limit / share, strategy);
      const Job job{backend, input, options, strategy, clusters};
      const double peak = static_cast<double>(strategy.reserved_bytes) + device_footprint(job);
      least = std::min(least, peak);
      if (peak > static_cast<double>(limit)) continue;
      strategy.peak_bytes = static_cast<int64_t>(peak);
      strategy.step_bytes = static_cast<int64_t>(step_bytes(job));
      return strategy;
    }
  } while (economise(input, options, strategy));
  return least;
}

// How many ranks with this limit each would hold the job; empty if the method or the input does not run on ranks.
std::string advise_ranks(const Backend& backend, const Survey& input, const Options& options) {
  constexpr int64_t kMostRanks = 4096;
  if (!with_description(options.method, [](const auto& told, const auto&) { return told.runs_on_ranks; }) ||
      input.layout_bytes > 0)
    return {};
  for (int64_t ranks = std::max<int64_t>(input.ranks, 1) + 1; ranks <= kMostRanks; ranks += 1 + ranks / 16) {
    if (search(backend, on_ranks(input, ranks), options).index() == 0)
      return fmt::format("; {} ranks with that limit each would hold it, with --mpi", ranks);
  }
  return "; no number of ranks with that limit would hold it";
}

}  // namespace

Strategy choose_strategy(const Backend& backend, const Survey& input, const Options& options) {
  const int64_t limit = backend.memory_limit();
  const std::variant<Strategy, double> found = search(backend, input, options);
  if (const auto* strategy = std::get_if<Strategy>(&found)) {
    backend.require_available(strategy->peak_bytes);
    return *strategy;
  }
  double least = std::get<double>(found);
  // Blocks and the program's share grow with the limit, so the figure leaves room for them.
  least += std::min((least - static_cast<double>(limit)) / 4, 3 * static_cast<double>(backend.traits().working_set));
  throw MemoryError(fmt::format(
      "{} needs about {:.0f} bytes ({:.2f} GiB) for this graph on {}{}, which has a limit of {} ({:.2f} GiB){}",
      name_of(options.method), least, least / 0x1p30, input.ranks > 0 ? "each rank's " : "", backend.traits().name,
      limit, static_cast<double>(limit) / 0x1p30, advise_ranks(backend, input, options)));
}

Facts describe(const Strategy& strategy, const Options& options) {
  const bool automatic = std::holds_alternative<Auto>(options.method);
  const bool sensor = needs_of(options).sensor != nullptr;
  Facts facts{{"streamed_features", strategy.streamed}};
  if (automatic || sensor || needs_of(options).rates_partitions)
    facts.emplace_back("storage", strategy.packed ? "bfloat16" : "float32");
  if (needs_of(options).rates_partitions) {
    facts.emplace_back("most_columns", strategy.reduced_width);
    facts.emplace_back("judged_nodes", strategy.sampled_nodes);
  }
  if (strategy.step_bytes > 0) facts.emplace_back("bytes_per_step", strategy.step_bytes);
  if (automatic) facts.emplace_back("stored_orders", int64_t{strategy.stored_orders});
  if (sensor) {
    facts.emplace_back("ordering", strategy.cached ? "cached" : "projected");
    facts.emplace_back("training_nodes", strategy.training_nodes);
  }
  return facts;
}

}  // namespace smoothcut
