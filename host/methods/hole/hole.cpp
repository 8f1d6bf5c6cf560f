// HoLe (Gu et al., CIKM 2023): clustering and structure learning in turns.
#include "host/methods/hole/hole.hpp"

#include <cmath>

#include "host/methods/hole/encoder.hpp"
#include "host/methods/hole/hole_loss.hpp"
#include "host/methods/hole/rewiring.hpp"
#include "host/nodes/rows.hpp"
#include "host/sensor/adam.hpp"

namespace smoothcut {
namespace {

constexpr double kMixing = 2.0 / 3;

// The default method's order N mixes all orders up to N, and leaves the rest to refinement. One order alone washes out
// sooner than that mixture, and since training sees no refinement, it needs a step more at the low end.
int32_t calibrated_steps(const Problem& problem) {
  return (problem.observed().calibrated_order(problem.options.clusters, problem.seed) + 3) / 2;
}

// One graph, and what is made from it.
struct Structured {
  DeviceFilter filter;
  SmoothedFeatures features;
  ReconstructionLoss loss;

  Structured(const Problem& problem, const InputEdges& input, const KeyList& edges, const Hole& options, int32_t steps)
      : filter(build_filter(problem.backend, input, edges, kMixing)),
        features(problem.signal(filter.matrix), steps),
        loss(problem.backend, filter, options, problem.monitor) {}
};

// Centres are seeded, targets made and results read from the encoder with the lowest reconstruction loss of a phase.
class Learner {
 public:
  Learner(const Problem& problem, const Hole& options)
      : problem_(problem),
        options_(options),
        backend_(problem.backend),
        encoder_(backend_, problem.features.rows(), problem.smoothed().cols(), options.dimensions),
        best_(backend_, encoder_.parameters.size()) {
    restart();
    keep_as_best();
  }

  void restart() {
    encoder_.initialise(problem_.seed);
    adam_.emplace(backend_, encoder_.parameters, encoder_.gradient, ops::AdamSchedule{options_.rate});
  }

  ConstMatrix best_encoding(const Structured& graph) { return encoder_.forward(graph.features, best_); }

  void pretrain(const Structured& graph) {
    phase(
        graph, "pre-training", options_.pretrain_epochs, options_.regularised, [](int32_t) {},
        [](ConstMatrix, Matrix) { return 0.0; });
  }

  SelfTraining::Assigned self_train(const Structured& graph) {
    SelfTraining clusters(backend_, problem_.features.rows(), centres(best_encoding(graph)), options_,
                          problem_.monitor);
    Adam adam(backend_, clusters.parameters, clusters.gradient, {options_.rate});
    phase(
        graph, "training", options_.epochs, false,
        [&](int32_t epoch) {
          if (epoch % options_.refresh == 0) clusters.refresh(best_encoding(graph));
        },
        [&](ConstMatrix encoded, Matrix gradient) {
          const double loss = clusters.evaluate(encoded, gradient);
          adam.step();
          return loss;
        });
    return clusters.assign(best_encoding(graph));
  }

  std::vector<double> losses;
  double seconds = 0;

 private:
  // Some centres are left over if there are too few distinct points; Student-t would share nodes with them.
  MatrixBuffer centres(ConstMatrix encoded) const {
    constexpr int64_t kMostPoints = 32'768;
    const Buffer<int32_t> sample = sample_rows(backend_, encoded.rows, std::min(encoded.rows, kMostPoints),
                                               {problem_.seed, ops::Purpose::kmeans_sample});
    const KmeansResult found =
        kmeans(backend_, gather_rows(backend_, encoded, sample), problem_.kmeans_plan(), problem_.monitor);
    Labels used = copy_of(backend_, found.labels);
    keep_clusters(backend_, used);
    return gather_rows(backend_, found.centres, least_by_cluster(backend_, used, found.labels.data()));
  }

  void keep_as_best() { backend_.copy(best_.data(), encoder_.parameters.data(), best_.bytes()); }

  void phase(const Structured& graph, std::string_view name, int32_t epochs, bool decorrelates,
             const std::function<void(int32_t)>& before,
             const std::function<double(ConstMatrix, Matrix)>& further_loss) {
    const MatrixBuffer gradient(backend_, problem_.features.rows(), options_.dimensions);
    double lowest = INFINITY;
    for (int32_t epoch = 0; epoch < epochs; ++epoch) {
      const Stopwatch stopwatch;
      before(epoch);
      const ConstMatrix encoded = encoder_.forward(graph.features, encoder_.parameters);
      const auto [reconstruction, decorrelation] = graph.loss.evaluate(encoded, decorrelates, gradient);
      if (reconstruction < lowest) {
        lowest = reconstruction;
        keep_as_best();
      }
      losses.push_back(reconstruction + decorrelation + further_loss(encoded, gradient));
      encoder_.backward(graph.features, gradient);
      adam_->step();
      adam_->check(losses.back(), std::ssize(losses));
      seconds += stopwatch.seconds();
      problem_.monitor.report(name, epoch + 1, epochs, losses.back());
    }
  }

  const Problem& problem_;
  const Hole& options_;
  Backend& backend_;
  Encoder encoder_;
  Buffer<float> best_;
  std::optional<Adam> adam_;
};

}  // namespace

Fit fit_hole(const Problem& problem, const Hole& options) {
  Backend& backend = problem.backend;
  const int32_t steps = options.steps ? *options.steps : calibrated_steps(problem);
  const InputEdges input(backend, problem.graph, problem.options.weights);
  KeyList edges = concatenate(backend, input.edges, {});
  Learner learner(problem, options);
  Fit result{.embedding_in_feature_units = false};

  // Self-training can drift from good clusters to poor ones, so by default every phase's result is refined and rated.
  std::optional<Candidates> candidates;
  if (options.keep == Keep::best)
    candidates.emplace(problem.observed().candidates({.clusters = problem.options.clusters}));
  Candidates::Rated best;
  const auto offer = [&](Labels labels, ConstMatrix encoded, int64_t phase) {
    Candidates::Rated rated = candidates ? candidates->rate(*problem.observed().of_all(), std::move(labels))
                                         : Candidates::Rated{.labels = std::move(labels)};
    if (candidates && rated.rank <= best.rank) return;
    best = std::move(rated);
    result.embedding = problem.wanted_rows(copy_of(backend, encoded));
    result.chosen = {{"steps", int64_t{steps}}, {"phase", phase}};
  };

  for (int round = 0;; ++round) {
    SelfTraining::Assigned assigned;
    ConstMatrix encoded;
    {
      const Structured graph(problem, input, edges, options, steps);
      if (round == 0) learner.pretrain(graph);
      if (round == 0 && candidates) {
        encoded = learner.best_encoding(graph);
        offer(problem.partition(copy_of(backend, encoded)), encoded, 0);
      }
      assigned = learner.self_train(graph);
      encoded = learner.best_encoding(graph);
    }
    if (candidates || round == options.rounds) offer(upload_labels(backend, assigned.labels), encoded, round + 1);
    if (round == options.rounds) break;
    problem.monitor.report("rewiring", round, options.rounds);
    result.rounds.push_back(rewire(backend, input, edges, {encoded, assigned.labels, assigned.confidence}, options,
                                   round + 1, problem.seed, problem.monitor));
    if (options.restart && round > 0) learner.restart();
  }
  result.labels = candidates ? candidates->refine_further(*problem.observed().of_all(), std::move(best.labels))
                             : std::move(best.labels);
  result.seconds_per_epoch = learner.seconds / static_cast<double>(std::max<size_t>(1, learner.losses.size()));
  result.losses = std::move(learner.losses);
  return result;
}

}  // namespace smoothcut
