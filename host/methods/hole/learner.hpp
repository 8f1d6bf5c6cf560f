#pragma once

#include "host/methods/hole/encoder.hpp"
#include "host/methods/hole/hole_loss.hpp"
#include "host/methods/problem.hpp"
#include "host/sensor/adam.hpp"

namespace smoothcut {

/// A graph or a sample of it: the reconstruction's target, and the encoder's input.
struct Structured {
  DeviceFilter filter;
  SmoothedFeatures features;
};

/// Trains HoLe's encoder, a phase at a time. Centres are seeded, targets made and results read from the encoder with
/// the lowest reconstruction loss of a phase.
class Learner {
 public:
  /// Each phase draws a sample of so many nodes, unless they are all. Then the graphs' features must be stored.
  Learner(const Problem& problem, const Hole& options, int64_t training_nodes);

  void restart();
  void pretrain(const Structured& graph);
  /// The centres start as the means of the given clusters of all nodes, or without any from k-means.
  SelfTraining::Assigned self_train(const Structured& graph, const Labels* start);
  /// It lasts until the next call of any of these.
  ConstMatrix best_encoding(const Structured& graph) { return encoder_.forward(graph.features, best_); }

  std::vector<double> losses;
  double seconds = 0;

 private:
  std::optional<Structured> draw_sample(const Structured& graph);
  MatrixBuffer centres(ConstMatrix encoded) const;
  MatrixBuffer means(ConstMatrix encoded, const Labels& clusters) const;
  void phase(const Structured& graph, SelfTraining* clusters);

  const Problem& problem_;
  const Hole& options_;
  Backend& backend_;
  int64_t training_nodes_;
  int64_t samples_ = 0;
  Encoder encoder_;
  Buffer<float> best_;
  std::optional<Adam> adam_;
};

}  // namespace smoothcut
