#include "host/methods/hole/learner.hpp"

#include "host/nodes/means.hpp"
#include "host/nodes/rows.hpp"

namespace smoothcut {

Learner::Learner(const Problem& problem, const Hole& options, int64_t training_nodes)
    : problem_(problem),
      options_(options),
      backend_(problem.backend),
      training_nodes_(training_nodes),
      encoder_(backend_, problem.features.rows(), problem.smoothed().cols(), options.dimensions),
      best_(backend_, encoder_.parameters.size()) {
  restart();
  backend_.copy(best_.data(), encoder_.parameters.data(), best_.bytes());
}

void Learner::restart() {
  encoder_.initialise(problem_.seed);
  adam_.emplace(backend_, encoder_.parameters, encoder_.gradient, ops::AdamSchedule{options_.rate});
}

std::optional<Structured> Learner::draw_sample(const Structured& graph) {
  if (training_nodes_ == graph.features.nodes()) return std::nullopt;
  SampledFilter drawn = sample_filter(backend_, graph.filter, training_nodes_ / 2,
                                      ops::Random(problem_.seed, ops::Purpose::training_sample).fork(samples_++));
  return Structured{std::move(drawn.filter), graph.features.of_nodes(drawn.nodes)};
}

// Some centres are left over if there are too few distinct points; Student-t would share nodes with them.
MatrixBuffer Learner::centres(ConstMatrix encoded) const {
  constexpr int64_t kMostPoints = 32'768;
  const Buffer<int32_t> sample = sample_rows(backend_, encoded.rows, std::min(encoded.rows, kMostPoints),
                                             {problem_.seed, ops::Purpose::kmeans_sample});
  const KmeansResult found =
      kmeans(backend_, gather_rows(backend_, encoded, sample), problem_.kmeans_plan(), problem_.monitor);
  Labels used = copy_of(backend_, found.labels);
  keep_clusters(backend_, used);
  return gather_rows(backend_, found.centres, least_by_cluster(backend_, used, found.labels.data()));
}

MatrixBuffer Learner::means(ConstMatrix encoded, const Labels& clusters) const {
  Labels used = copy_of(backend_, clusters);
  keep_clusters(backend_, used);
  return cluster_means(Share(backend_, encoded.rows), used, encoded);
}

void Learner::pretrain(const Structured& graph) {
  const std::optional<Structured> sample = draw_sample(graph);
  phase(sample ? *sample : graph, nullptr);
}

SelfTraining::Assigned Learner::self_train(const Structured& graph, const Labels* start) {
  const std::optional<Structured> sample = draw_sample(graph);
  const Structured& seen = sample ? *sample : graph;
  SelfTraining clusters(backend_, seen.features.nodes(),
                        start == nullptr ? centres(best_encoding(seen)) : means(best_encoding(graph), *start), options_,
                        problem_.monitor);
  phase(seen, &clusters);
  return clusters.assign(best_encoding(graph));
}

// Without clusters, it is the pre-training.
void Learner::phase(const Structured& graph, SelfTraining* clusters) {
  const MatrixBuffer gradient(backend_, graph.features.nodes(), options_.dimensions);
  const Buffer<ops::HoleObjective> objective(backend_, std::vector{ops::HoleObjective{}});
  ReconstructionLoss reconstruction(backend_, graph.filter, options_, options_.dimensions, problem_.monitor);
  std::optional<Adam> centres_adam;
  if (clusters != nullptr)
    centres_adam.emplace(backend_, clusters->parameters, clusters->gradient, ops::AdamSchedule{options_.rate});
  std::function<void()> epoch = [&] {
    const ConstMatrix encoded = encoder_.forward(graph.features, encoder_.parameters);
    reconstruction.evaluate(encoded, clusters == nullptr && options_.regularised, gradient, objective.data());
    backend_.for_each(best_.size(), ops::KeepIfLowest{objective.data(), encoder_.parameters.data(), best_.data()});
    if (clusters != nullptr) {
      clusters->evaluate(encoded, gradient, objective.data());
      centres_adam->step();
    }
    encoder_.backward(graph.features, gradient);
    adam_->step();
    backend_.for_each(1, ops::CloseEpoch{objective.data()});
  };

  const int32_t epochs = clusters == nullptr ? options_.pretrain_epochs : options_.epochs;
  for (int32_t done = 0; done < epochs; ++done) {
    const Stopwatch stopwatch;
    if (clusters != nullptr && done % options_.refresh == 0) clusters->refresh(best_encoding(graph));
    // The exact sum over pairs waits for the device.
    if (done == 1 && options_.pairs == PairForm::linear && graph.features.can_be_recorded())
      epoch = backend_.record(epoch);
    epoch();
    losses.push_back(objective.download().front().loss);
    adam_->check(losses.back(), std::ssize(losses));
    seconds += stopwatch.seconds();
    problem_.monitor.report(clusters == nullptr ? "pre-training" : "training", done + 1, epochs, losses.back());
  }
}

}  // namespace smoothcut
