#include "host/methods/observed.hpp"

#include "host/nodes/rows.hpp"

namespace smoothcut {

Observed::Observed(Backend& backend, Graph& graph, EdgeWeights weights, const Reduced* features,
                   const Strategy& strategy, const Monitor& monitor)
    : backend_(backend),
      monitor_(monitor),
      graph_(graph),
      weights_(weights),
      features_(features),
      strategy_(strategy),
      components_(backend, graph.structure()),
      sample_(sample_rows(backend, graph.nodes(), strategy.sampled_nodes, {0, ops::Purpose::panel})) {
  if (!is_sample()) {
    of_sample_ = of_all();
    return;
  }
  const CsrBuffer weighted =
      graph.structure().values == nullptr ? CsrBuffer(graph.structure(), {}) : graph.adjacency(weights);
  SampledEdges edges = sample_edges(backend, weighted.view(), sample_);
  reached_ = std::move(edges.nodes);
  of_sample_ = std::make_shared<const Observations>(backend, std::move(edges.adjacency), white(&sample_));
}

std::shared_ptr<const Observations> Observed::of_all() const {
  if (of_sample_ && !is_sample()) return of_sample_;
  return std::make_shared<const Observations>(backend_, graph_.adjacency(weights_), white(nullptr),
                                              features_ == nullptr ? nullptr : features_->words());
}

MatrixBuffer Observed::white(const Buffer<int32_t>* rows) const {
  if (features_ == nullptr) return {backend_, rows == nullptr ? graph_.share().count() : rows->size(), 0};
  MatrixBuffer scores = features_->scores(rows);
  features_->axes().whiten(scores);
  return scores;
}

Buffer<int32_t> Observed::core(int64_t clusters) const {
  const double size = static_cast<double>(graph_.nodes()) / static_cast<double>(clusters);
  Buffer<int32_t> rows =
      outside_strays(backend_, components_, least_component(components_, size), sample_, sample_.size());
  // Strays are few, or they are no strays.
  if (4 * rows.size() >= sample_.size() && rows.size() >= clusters) return rows;
  return std::move(singletons(backend_, sample_.size()).values);
}

int32_t Observed::calibrated_order(int32_t clusters, uint64_t seed) const {
  const CsrBuffer walk = random_walk();
  Smoothings orders = smoothings(walk);
  Candidates found = candidates({.clusters = clusters});
  return calibrate(orders, found, features_->are_words(), seed, monitor_);
}

}  // namespace smoothcut
