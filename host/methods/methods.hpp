// A method is one overload of `fit`, in a file of its own, that composes the stages.
#pragma once

#include "host/clustering/evidence.hpp"
#include "host/clustering/kmeans.hpp"

namespace smoothcut {

/// One run's input.
struct Problem {
  Backend& backend;
  const Monitor& monitor;
  const Graph& graph;
  const Features& features;
  const Options& options;
  const Strategy& strategy;
  uint64_t seed;
  std::function<const Evidence&()> evidence;  ///< Built when first asked for.
  GraphOrigin origin = GraphOrigin::given;

  CsrBuffer filter(const FilterShape& shape = {}) const;
  /// The features that a method which learns should smooth.
  const Features& smoothed() const { return smooths_reduced_features(options) ? evidence().reduced() : features; }
  Signal signal(const CsrBuffer& filter) const {
    return {backend, monitor, filter.view(), smoothed(), 1, strategy.packed};
  }

  KmeansPlan kmeans_plan() const { return {.clusters = options.clusters, .restarts = options.restarts, .seed = seed}; }
  std::vector<int32_t> partition(MatrixBuffer points, Metric metric = Metric::euclidean) const;
  /// k-means on the top k left singular vectors, which are the eigenvectors of the linear kernel.
  std::vector<int32_t> spectral_partition(const LinearMap& embedding) const;
  /// The label-free score by which partitions are compared; higher is better.
  double merit(std::span<const int32_t> labels) const;
  /// Of an embedding, all rows if the caller wants them, and otherwise those that are scored.
  MatrixBuffer wanted_rows(MatrixBuffer embedding) const;
};

/// One run's outcome.
struct Fit {
  std::vector<int32_t> labels;
  MatrixBuffer embedding;  ///< All rows, or the wanted ones.
  bool embedding_in_feature_units = true;
  std::vector<int32_t> orders{};
  std::vector<double> losses{};
  double seconds_per_epoch = 0;
  Facts chosen{};
  std::optional<Diagnosis> diagnosis{};
  std::vector<Round> rounds{};
};

Fit fit(const Problem& problem, const Auto& options);
Fit fit(const Problem& problem, const Nasgc& options);
Fit fit(const Problem& problem, const Asgc& options);
Fit fit(const Problem& problem, const Agc& options);
Fit fit(const Problem& problem, const Hole& options);
Fit fit(const Problem& problem, const Kmeans& options);
Fit fit(const Problem& problem, const SpectralFeatures& options);
Fit fit(const Problem& problem, const SpectralGraph& options);

}  // namespace smoothcut
