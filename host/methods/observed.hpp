#pragma once

#include "host/clustering/candidates.hpp"
#include "host/clustering/mending.hpp"
#include "host/methods/job.hpp"
#include "host/methods/reduced.hpp"

namespace smoothcut {

/// A graph with its reduced features, or with none, and the nodes on which candidates are compared: all, or an even
/// sample. It does not depend on the seed, so the merits of different runs can be compared.
class Observed {
 public:
  /// The graph, the features and the strategy must outlive this.
  Observed(Backend& backend, Graph& graph, EdgeWeights weights, const Reduced* features, const Strategy& strategy,
           const Monitor& monitor);

  Graph& graph() const { return graph_; }
  EdgeWeights weights() const { return weights_; }
  const Components& components() const { return components_; }
  /// Null if the features have no part.
  const Reduced* features() const { return features_; }

  bool is_sample() const { return sample_.size() < graph_.nodes(); }
  const Buffer<int32_t>& sample() const { return sample_; }
  /// The sample, and then the neighbours that it brings.
  const Buffer<int32_t>& reached() const { return is_sample() ? reached_ : sample_; }
  const Observations& of_sample() const { return *of_sample_; }
  /// If there is a sample, these are made anew.
  std::shared_ptr<const Observations> of_all() const;
  /// The whitened features of the listed nodes, or of the share.
  MatrixBuffer white(const Buffer<int32_t>* rows) const;

  /// D^-1 (A + I). It need not be lazy, since a mean of orders cancels what oscillates.
  CsrBuffer random_walk() const { return graph_.filter(weights_, SelfLoops::drop, {.mixing = 1, .random_walk = true}); }
  /// What agrees along the edges, in at most so many columns, under that filter and from order 0.
  Signal signal(const CsrBuffer& walk, int64_t most = 128) const {
    return {backend_, monitor_, walk.view(), features_->features(), 0, strategy_.packed, features_->directions(most)};
  }
  Smoothings smoothings(const CsrBuffer& walk, int32_t stored_orders = 0) const {
    return {signal(walk), graph_, reached(), {stored_orders, strategy_.locality_groups}};
  }

  /// From an embedding of the share's rows, those that the sample reaches.
  MatrixBuffer reached_rows(ConstMatrix embedding) const { return graph_.share().gather(embedding, reached()); }
  /// The candidates' leading partition of all nodes, from the same embedding.
  Labels leader(const Candidates& candidates, ConstMatrix embedding) const {
    return candidates.are_all() ? candidates.leader(embedding) : joined(graph_.share(), candidates.leader(embedding));
  }

  /// The places in the sample of the nodes that are no strays beside so many clusters.
  Buffer<int32_t> core(int64_t clusters) const;
  Candidates candidates(const SearchOptions& options) const {
    return {backend_, *of_sample_, !is_sample(), core(options.clusters), options, monitor_};
  }
  /// The order that suits so many clusters, for a method that wants only that.
  int32_t calibrated_order(int32_t clusters, uint64_t seed) const;

 private:
  Backend& backend_;
  const Monitor& monitor_;
  Graph& graph_;
  EdgeWeights weights_;
  const Reduced* features_;
  const Strategy& strategy_;
  Components components_;
  Buffer<int32_t> sample_;
  Buffer<int32_t> reached_;
  std::shared_ptr<const Observations> of_sample_;
};

}  // namespace smoothcut
