#include "host/plan/footprint.hpp"

#include <algorithm>

#include "host/clustering/ladder.hpp"
#include "host/clustering/observations.hpp"
#include "host/metrics/silhouette.hpp"

namespace smoothcut {
namespace {

double graph_bytes(const Job& job) {
  return 16 * job.nodes + job.filter() * (job.input.weighted || job.options.symmetrize == Symmetrize::sum ? 2.1 : 1.1);
}

double building_bytes(const Job& job) {
  const Survey& input = job.input;
  const double copy = 8 * job.nodes + static_cast<double>(input.stored_edges) * (input.weighted ? 8.4 : 4.4);
  return static_cast<double>(job.backend.traits().shares_host_memory ? 0 : input.graph_bytes) +
         copy * (input.sorted ? 1 : 2) +
         std::max(static_cast<double>(job.backend.transposition_scratch(input.stored_edges)),
                  graph_bytes(job) + 12 * job.nodes);
}

double propagation_bytes(const Job& job, const Workspace& method) {
  const Survey& input = job.input;
  const int64_t factor =
      std::max(svd_block_width(whole(std::max(job.reduced, 2 * job.clusters))), whole(method.widest_factor));
  return static_cast<double>(std::max(
      job.backend.propagation_scratch(input.nodes, input.graph_entries,
                                      std::max(factor, whole(method.embedding_width))),
      job.is_sparse() ? job.backend.propagation_scratch(input.nodes + input.features, input.feature_entries, factor)
                      : 0));
}

double smoothed_words(const Job& job) {
  const Needs needs = needs_of(job.options);
  const bool reduces = needs.smooths_reduced || std::holds_alternative<Auto>(job.options.method);
  const int64_t cols = whole(reduces ? job.reduced : job.features);
  return static_cast<double>(job.strategy.packed && (reduces || needs.sensor != nullptr)
                                 ? packed_words(job.backend, cols)
                                 : round_up(cols, job.backend.traits().row_alignment));
}

// What a rank holds of the other ranks' nodes: their labels at every rung and level, their degrees, and two slices.
double rank_bytes(const Job& job) {
  if (job.input.ranks == 0) return 0;
  const double widest =
      std::max({smoothed_words(job), 32.0, static_cast<double>(svd_block_width(whole(job.clusters)))});
  const auto slice = static_cast<double>(slice_columns(job.backend, whole(widest), job.input.ranks));
  const double others = job.all_nodes - job.nodes;
  const double labels = std::holds_alternative<Auto>(job.options.method) ? rung_bytes(job.all_nodes) + 56 * others : 0;
  return labels + 24 * others + std::max(8 * slice * job.all_nodes, 96 * others) +
         2 * job.matrix(job.reached(), std::max(job.reduced, job.clusters));
}

}  // namespace

double step_bytes(const Job& job) {
  if (job.input.ranks == 0) return 0;
  return 4 * smoothed_words(job) * job.all_nodes * (1 - 1 / static_cast<double>(job.input.ranks));
}

double device_footprint(const Job& job) {
  const Options& options = job.options;
  const Survey& input = job.input;
  const bool on_host = job.backend.traits().shares_host_memory;
  const Needs needs = needs_of(options);
  const Workspace method = with_description(
      options.method, [&](const auto& described, const auto& own) { return described.workspace(job, own); });
  const PreparationBytes prepared = preparation_bytes(
      job.backend, {input.nodes, input.features, input.feature_entries, input.stored_sparse,
                    on_host || job.strategy.streamed ? 0 : input.feature_bytes, job.strategy.streamed});

  const double embedding = job.matrix(job.nodes, method.embedding_width);
  const double kept = options.runs > 1 && options.keep_embedding ? embedding : 0;
  const double found = options.clusters == kChooseClusters ? job.nodes / 8 : options.clusters;
  const double scoring =
      embedding + silhouette_bytes(job.backend, job.nodes, method.embedding_width, found) + 24 * job.nodes;
  double held = graph_bytes(job) + prepared.held;
  double passing = std::max(method.bytes + kept, scoring);
  if (needs.rates_partitions) {
    held += (needs.preparation == Preparation::full ? 0 : prepared.held) + job.reduced_held();
    passing = std::max({passing, job.reducing() - job.reduced_held(), options.runs > 1 ? job.refining() + kept : 0});
  }
  // The caller's copy of the embedding is made while the pages of the peak are still held.
  const double delivered = on_host && options.keep_embedding ? 4 * job.nodes * method.embedding_width : 0;
  const double small_things =
      (job.strategy.streamed ? 2 * block_bytes(job.backend, job.nodes, job.features) : 0) + 16 * job.nodes + 786'432;
  return std::max(building_bytes(job),
                  held + std::max({prepared.passing, static_cast<double>(input.layout_bytes), passing})) +
         propagation_bytes(job, method) + rank_bytes(job) + delivered + small_things;
}

int64_t host_footprint(const Backend& backend, const Survey& input, const Options& options) {
  constexpr int64_t kProgram = int64_t{32} << 20;
  if (!backend.traits().shares_host_memory) return 0;
  return input.graph_bytes + (input.mapped ? 0 : input.feature_bytes) +
         input.all_nodes * (64 + 12 * int64_t{options.runs}) + std::min(kProgram, backend.memory_limit() / 8);
}

}  // namespace smoothcut
