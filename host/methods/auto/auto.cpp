// The default method. It settles who has a say, climbs the ladder, searches for the best partition or updates an
// earlier one, mends it, and builds the tree around it. No step sees labels.
#include <algorithm>

#include "host/clustering/markers.hpp"
#include "host/clustering/structure.hpp"
#include "host/clustering/tree.hpp"
#include "host/methods/auto/statistics.hpp"
#include "host/methods/auto/update.hpp"
#include "host/model/drift.hpp"
#include "host/model/regrowth.hpp"
#include "host/model/subsets.hpp"
#include "host/nodes/rows.hpp"
#include "host/sensor/sweep.hpp"
#include "host/sensor/trainer.hpp"

namespace smoothcut {
namespace {

void mend(const Problem& problem, const Ground& ground, int64_t least_size, Labels& labels) {
  Backend& backend = problem.backend;
  const Components& components = ground.observed().components();
  const auto place = [&] { place_all(backend, ground.links(), components, ground.points(), labels, problem.monitor); };
  if (ground.features() == nullptr) {
    Labels kept = copy_of(backend, labels);
    drop_loose_pieces(backend, ground.plain().graph, components, kept);
    drop_strays(backend, components, least_component(components, typical_size(cluster_sizes(backend, labels))), kept);
    // A given k may leave no choice but to spend clusters on strays.
    if (kept.count >= std::min<int64_t>(labels.count, problem.options.clusters) && kept.count > 1)
      labels = std::move(kept);
    place();
  }
  if (least_size > 1) {
    keep_clusters(backend, labels, least_size);
    place();
  }
  number_largest_first(backend, labels);
}

// Rates each node's clusters, and leaves the model.
void describe(const Problem& problem, const Ground& ground, Updated& state, Diagnosis& diagnosis) {
  // On a large graph, drawing partitions would add a quarter to the fit.
  constexpr double kLeastDoubtIfLarge = 0.1;
  Backend& backend = problem.backend;
  const Found& found = state.found;
  const Labels& labels = found.fit.labels;
  const Links& links = ground.plain();
  const Share& share = links.share;
  std::shared_ptr<const Observations> whole = state.whole ? std::move(state.whole) : ground.observed().of_all();
  const Weigher weigh = weigher_of(problem, *whole, links, found.model);
  std::optional<BlockFit> blocks;
  if (are_few(labels.count, problem.options)) blocks = fit_block_model(backend, *whole, labels, found.model);
  Odds odds = blocks ? Odds{std::move(blocks->logits)} : weigh(labels);

  Rivals rivals(share, odds, labels);
  std::vector<uint8_t> doubts = doubts_of(share, rivals, state.doubts);
  CalibrationOptions calibration = calibration_for(ground.structure(), ground.edges_are_set_aside());
  if (ground.observed().is_sample()) calibration.least_doubt = std::max(calibration.least_doubt, kLeastDoubtIfLarge);
  calibrate(share, odds, labels, calibration, weigh);
  const float* described = ground.features() == nullptr ? nullptr : ground.features()->prepared().described.data();
  describe_nodes(share, odds, labels, std::move(rivals), diagnosis.tree,
                 informed_nodes(share, links.degrees.data(), described), problem.options.keep_memberships, diagnosis);
  odds = {};
  whole.reset();

  const auto order = std::get<int64_t>(std::ranges::find(found.fit.chosen, "order", &Facts::value_type::first)->second);
  auto statistics = std::make_shared<Statistics>(learn_statistics(
      problem, ground, labels, diagnosis.tree, blocks ? &*blocks : nullptr, static_cast<int32_t>(order)));
  statistics->columns_lead = found.columns_lead;
  statistics->doubts = std::move(doubts);
  draw_witnesses(links, state.witnesses);
  statistics->witnesses = state.witnesses.download();
  diagnosis.model = std::make_shared<const Model>(Model{.statistics = std::move(statistics)});
}

Influence influence(const Problem& problem, const Ground& ground, const Found& found) {
  Influence told{.decided_by = ground.features() == nullptr                      ? Decider::edges
                               : ground.graph_is_derived() || found.columns_lead ? Decider::columns
                                                                                 : Decider::both};
  if (!ground.graph_is_derived()) {
    const Cohesion cohesion =
        cohesion_of(problem.backend, ground.plain(), found.fit.labels, ground.plain().degrees.data());
    told.edges = std::max(cohesion.modularity(), 0.0) / std::max(1 - cohesion.chance, 1e-9);
  }
  told.edges_set_aside = ground.edges_are_set_aside();
  const Reduced* features = problem.reduced();
  if (features == nullptr) return told;
  const std::vector<Block>& blocks = features->prepared().recipe.blocks;
  told.columns.resize(blocks.size());
  for (size_t part = 0; part < features->parts().size(); ++part) {
    for (const int32_t b : features->parts()[part].blocks)
      told.columns[b] = {blocks[b], ground.graph_is_derived() ? 1 : std::min(features->say().parts[part], 1.0)};
  }
  return told;
}

std::vector<int64_t> pieces(const Problem& problem, const Labels& labels) {
  Backend& backend = problem.backend;
  const Labels found = connected_pieces(backend, problem.graph.structure(), &labels);
  return cluster_sizes(backend, {least_by_cluster(backend, found, labels.data()), labels.count});
}

Fit finish(const Problem& problem, const Ground& ground, const Auto& options, Updated state) {
  Backend& backend = problem.backend;
  const Observed& observed = ground.observed();
  Found& found = state.found;
  Labels& labels = found.fit.labels;
  mend(problem, ground, options.min_size, labels);

  if (found.fit.embedding.view().cols == 0) {
    found.fit.embedding = problem.wanted_rows(
        ground.features() != nullptr
            ? copy_of(backend, ground.points())
            : graph_spectrum(backend, observed.graph(), observed.weights(),
                             {.rank = 8, .seed = problem.seed, .max_iterations = 1}, problem.monitor)
                  .embedding);
  }
  Diagnosis& diagnosis = found.fit.diagnosis.emplace();
  std::vector<Rung> own;
  if (state.keeps_tree) own.push_back({1, copy_of(backend, labels)});
  diagnosis.tree = build_tree(backend, ground.links(), ground.plain().graph,
                              std::span(state.keeps_tree ? std::as_const(own) : ground.rungs()), labels,
                              {.least_size = options.min_size, .seed = problem.seed}, problem.monitor);
  if (state.keeps_tree)
    regrow_finer_levels(ground.plain(), *problem.previous, labels, options.min_size, diagnosis.tree, problem.monitor);
  problem.monitor.report("describing", 0, 1);
  describe(problem, ground, state, diagnosis);
  diagnosis.markers.resize(labels.count);
  if (const Reduced* features = problem.reduced())
    diagnosis.markers = markers(backend, features->prepared().matrix, features->prepared().statistics, labels);
  diagnosis.structure = ground.structure();
  diagnosis.k_scores = std::move(found.scores);
  diagnosis.influence = influence(problem, ground, found);
  diagnosis.stability = found.peers_are_sampled
                            ? stability(backend, look_up(backend, observed.reached(), labels), found.peers)
                            : stability(backend, labels, found.peers);
  diagnosis.pieces = pieces(problem, labels);
  if (problem.options.runs > 1)
    found.fit.merit = problem.options.clusters == kChooseClusters || !are_few(labels.count, problem.options)
                          ? ground.clarity_of(labels)
                          : explain(backend, *observed.of_all(), labels, found.model, problem.monitor).merit;
  return std::move(found.fit);
}

Fit fit(const Problem& problem, const Auto& options) {
  const Structure* known = known_structure(problem);
  std::optional<Ground> ground(std::in_place, problem, known);
  if (problem.previous != nullptr) {
    if (std::optional<Updated> updated = update(problem, *ground, options))
      return finish(problem, *ground, options, std::move(*updated));
    if (known != nullptr) ground.emplace(problem);
  }
  return finish(
      problem, *ground, options,
      {.found = search(problem, *ground, options), .witnesses = unplaced(problem.backend, problem.graph.nodes())});
}

Fields fields_of(Auto& o) {
  return {number("min_clusters", o.min_clusters, 2, kMostNodes, "The fewest clusters that -k auto may choose"),
          number("max_clusters", o.max_clusters, 2, kMostNodes, "The most clusters that -k auto may choose"),
          number("min_size", o.min_size, 1, kMostNodes, "The fewest nodes of a cluster, at any level"),
          names("always", o.always, "Columns that count even if they are unrelated to the edges, or all"),
          number("epochs", o.epochs, 0, kMostEpochs, "Train for exactly this many epochs; for hole, in each round"),
          number("sample", o.sample, 2, kMostNodes,
                 "Train on this many nodes, or for auto compare candidates on them; by default, on a sample only if "
                 "the graph is large"),
          choice("refine", o.refine, {"off", "on"}, "Reassign nodes by their features and neighbours")};
}

// It must hold for whichever of the edges and the columns turn out to decide.
Workspace workspace(const Job& job, const Auto& /*options*/) {
  const Backend& backend = job.backend;
  const double n = job.nodes;
  const double d = job.reduced;
  const bool chooses = job.options.clusters == kChooseClusters;
  const double points = job.matrix(n, d > 0 && job.input.derived ? d : std::min<double>(d, Ground::kLeadingColumns));
  const double ground = (d > 0 ? 2 : 1) * job.filter() + points + rung_bytes(n) + job.matrix(job.sampled, d) + 64 * n;
  const double walking = job.filter() + walk_bytes(backend, n, d, job.strategy.packed);
  const double stored = job.strategy.stored_orders * packed_bytes(backend, job.reached(), d);
  const double counting =
      chooses ? 6 * job.matrix(job.reached(), d) + walking + count_bytes(backend, 5, job.reached(), d, kMostCut) : 0;
  const double embedding = job.matrix(n, std::max(d, job.clusters));
  double searching =
      std::max({counting + stored, job.calibrating() + stored + (chooses ? 3 * job.matrix(job.reached(), d) : 0),
                walking + job.matrix(n, d), embedding + job.comparing(),
                spectrum_bytes(backend, n, job.entries, chooses ? 16 : job.clusters)});
  if (job.strategy.stored_orders > 0) {
    const SensorOptions sensor{.hidden = 32, .max_order = job.strategy.stored_orders};
    const double training = std::min(job.sampled, std::max(2048.0, 32 * job.clusters)) *
                            static_cast<double>(training_bytes_per_node(sensor, whole(d), whole(job.clusters), true));
    searching = std::max({searching,
                          job.filter() + stored + training + job.matrix(job.reached(), 2 * d + 128) + job.comparing(),
                          job.filter() + sweep_bytes(backend, n, d, sensor, job.strategy.packed, false)});
  }
  const double kept = job.options.keep_embedding || n <= kMostScoredRows ? embedding : 0;
  return {ground + std::max(searching, kept + std::max(job.refining(), tree_bytes(backend, n, job.entries))),
          std::max(d, 8.0), 2 * job.clusters};
}

}  // namespace

template <>
Description<Auto> description() {
  return {.name = "auto",
          .fit = fit,
          .workspace = workspace,
          .fields = fields_of,
          .shared = {.restarts = false, .prepare = false, .self_loops = false},
          .needs =
              [](const Options&, const Auto&) {
                return Needs{.preparation = Preparation::full, .features = false, .rates_partitions = true};
              },
          .runs_on_ranks = true};
}

}  // namespace smoothcut
