// What a method is given, and what it returns.
#pragma once

#include "host/clustering/kmeans.hpp"
#include "host/methods/observed.hpp"

namespace smoothcut {

struct Previous;

/// k-means on a sample of at most so many of the share's points. Returns the labels of all nodes.
Labels cluster_by_sample(const Share& share, ConstMatrix points, int64_t most, const KmeansPlan& plan,
                         const Monitor& monitor);

/// One run's input.
struct Problem {
  Backend& backend;
  const Monitor& monitor;
  Graph& graph;
  const Features& features;
  const Options& options;
  const Strategy& strategy;
  uint64_t seed;
  std::function<const Reduced*()> reduced;    ///< Null without features. It is built when first asked for,
  std::function<const Observed&()> observed;  ///< and so is this.
  GraphOrigin origin = GraphOrigin::given;
  bool has_batches = false;
  const Previous* previous = nullptr;

  /// For choosing without labels, weights have no unit.
  EdgeWeights weights() const {
    return options.weights == EdgeWeights::stored ? EdgeWeights::relative : options.weights;
  }
  CsrBuffer filter(const FilterShape& shape = {}) const;
  /// The features that a method which learns should smooth.
  const Features& smoothed() const;
  Signal signal(const CsrBuffer& filter) const {
    return {backend, monitor, filter.view(), smoothed(), 1, strategy.packed};
  }

  KmeansPlan kmeans_plan() const { return {.clusters = options.clusters, .restarts = options.restarts, .seed = seed}; }
  Labels partition(MatrixBuffer points, Metric metric = Metric::euclidean) const;
  /// k-means on the top k left singular vectors, which are the eigenvectors of the linear kernel.
  Labels spectral_partition(const LinearMap& embedding) const;
  /// The label-free score by which partitions are compared; higher is better.
  double merit(const Labels& labels) const;
  /// Of an embedding of the share's rows, all if the caller wants them, and otherwise those that are scored.
  MatrixBuffer wanted_rows(MatrixBuffer embedding) const;
};

/// One run's outcome.
struct Fit {
  Labels labels;
  MatrixBuffer embedding;  ///< All rows, or the wanted ones.
  bool embedding_in_feature_units = true;
  std::vector<int32_t> orders{};
  std::vector<double> losses{};
  double seconds_per_epoch = 0;
  Facts chosen{};
  std::optional<Diagnosis> diagnosis{};
  std::vector<Round> rounds{};
  std::optional<double> merit{};  ///< By which runs are compared, if that is not Problem::merit.
};

}  // namespace smoothcut
