// HoLe (Gu et al., CIKM 2023): clustering and structure learning in turns.
#include "host/methods/hole/hole.hpp"

#include "host/methods/hole/learner.hpp"
#include "host/methods/hole/rewiring.hpp"
#include "host/nodes/rows.hpp"

namespace smoothcut {
namespace {

constexpr double kMixing = 2.0 / 3;

// The default method's order N mixes all orders up to N, and leaves the rest to refinement. One order alone washes out
// sooner than that mixture, and since training sees no refinement, it needs a step more at the low end.
int32_t calibrated_steps(const Problem& problem) {
  return (problem.observed().calibrated_order(problem.options.clusters, problem.seed) + 3) / 2;
}

// Self-training can drift from good clusters to poor ones, so by default every phase's clusters are rated: after a
// little refinement, or on a large graph as they are, by the sample that it is observed on.
class Phases {
 public:
  Phases(const Problem& problem, Keep keep) : problem_(problem) {
    if (keep == Keep::best) candidates_.emplace(problem.observed().candidates({.clusters = problem.options.clusters}));
  }

  /// Returns whether they take the lead.
  bool offer(Labels labels) {
    Candidates::Rated rated = rate(std::move(labels));
    if (candidates_ && rated.rank <= best_.rank) return false;
    best_ = std::move(rated);
    return true;
  }

  /// The default method's best cut. It finds clusters that k-means on a sample would join.
  Labels cut(ConstMatrix encoded) {
    const Observed& observed = problem_.observed();
    candidates_->enter_cuts(gather_rows(problem_.backend, encoded, observed.reached()), false, problem_.seed);
    return candidates_->leader(encoded);
  }

  /// Null before the first offer.
  const Labels* leader() const { return best_.labels.size() > 0 ? &best_.labels : nullptr; }

  Labels result() && {
    if (!candidates_) return std::move(best_.labels);
    const auto whole = problem_.observed().of_all();
    return candidates_->refine_further(*whole, candidates_->finalist(*whole, std::move(best_.labels)).labels);
  }

 private:
  Candidates::Rated rate(Labels labels) const {
    if (!candidates_) return {.labels = std::move(labels)};
    const Observed& observed = problem_.observed();
    if (!observed.is_sample()) return candidates_->rate(observed.of_sample(), std::move(labels));
    const Labels reached = look_up(problem_.backend, observed.reached(), labels);
    const double merit = explain(problem_.backend, observed.of_sample(), reached, {}, problem_.monitor).merit;
    return {{labels.count, merit}, std::move(labels)};
  }

  const Problem& problem_;
  std::optional<Candidates> candidates_;
  Candidates::Rated best_;
};

}  // namespace

int64_t hole_training_nodes(const Options& shared, const Hole& options, int64_t nodes) {
  const int64_t usual = std::max<int64_t>(2048, int64_t{64} * shared.clusters);
  const int64_t wanted = options.sample ? round_up(std::max(*options.sample, shared.clusters), 2) : usual;
  // A paper's preset, which names its preparation, trains on all nodes.
  const bool samples = options.sample ? wanted < nodes : shared.prepare == Preparation::automatic && 2 * usual < nodes;
  return samples ? wanted : nodes;
}

Fit fit_hole(const Problem& problem, const Hole& options) {
  Backend& backend = problem.backend;
  const int32_t steps = options.steps ? *options.steps : calibrated_steps(problem);
  const InputEdges input(backend, problem.graph, problem.options.weights);
  const int64_t training_nodes = hole_training_nodes(problem.options, options, input.nodes);
  const bool samples = training_nodes < input.nodes;
  KeyList edges = concatenate(backend, input.edges, {});
  Learner learner(problem, options, training_nodes);
  Fit result{.embedding_in_feature_units = false};

  Phases phases(problem, options.keep);
  const auto offer = [&](Labels labels, ConstMatrix encoded, int64_t phase) {
    if (!phases.offer(std::move(labels))) return;
    result.embedding = problem.wanted_rows(copy_of(backend, encoded));
    result.chosen = {{"steps", int64_t{steps}}, {"phase", phase}, {"training_nodes", training_nodes}};
  };

  for (int round = 0;; ++round) {
    SelfTraining::Assigned assigned;
    ConstMatrix encoded;
    {
      DeviceFilter filter = build_filter(backend, input, edges, kMixing);
      SmoothedFeatures features(problem.signal(filter.matrix), steps, samples);
      const Structured graph{std::move(filter), std::move(features)};
      if (round == 0) learner.pretrain(graph);
      if (round == 0 && options.keep == Keep::best) {
        encoded = learner.best_encoding(graph);
        offer(samples ? phases.cut(encoded) : problem.partition(copy_of(backend, encoded)), encoded, 0);
      }
      assigned = learner.self_train(graph, samples ? phases.leader() : nullptr);
      encoded = learner.best_encoding(graph);
    }
    if (options.keep == Keep::best || round == options.rounds)
      offer(upload_labels(backend, assigned.labels), encoded, round + 1);
    if (round == options.rounds) break;
    problem.monitor.report("rewiring", round, options.rounds);
    result.rounds.push_back(rewire(backend, input, edges, {encoded, assigned.labels, assigned.confidence}, options,
                                   round + 1, problem.seed, problem.monitor));
    if (options.restart && round > 0) learner.restart();
  }
  result.labels = std::move(phases).result();
  result.seconds_per_epoch = learner.seconds / static_cast<double>(std::max<size_t>(1, learner.losses.size()));
  result.losses = std::move(learner.losses);
  return result;
}

}  // namespace smoothcut
