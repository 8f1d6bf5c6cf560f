#include "host/clustering/block_model.hpp"
#include "host/methods/methods.hpp"
#include "host/metrics/silhouette.hpp"
#include "host/nodes/rows.hpp"

namespace smoothcut {

CsrBuffer Problem::filter(const FilterShape& shape) const {
  return graph.filter(options.weights, options.self_loops, shape);
}

std::vector<int32_t> Problem::partition(MatrixBuffer points, Metric metric) const {
  KmeansPlan plan = kmeans_plan();
  plan.metric = metric;
  const int64_t most = kmeans_points(options.clusters);
  if (points.view().rows <= most) return kmeans(backend, std::move(points), plan, monitor).labels;
  if (metric == Metric::cosine) {
    normalise_rows(backend, points);
  } else {
    centre_columns(backend, points);
  }
  return kmeans_on_sample(backend, points, most, plan, monitor).labels;
}

std::vector<int32_t> Problem::spectral_partition(const LinearMap& embedding) const {
  return partition(truncated_svd(backend, embedding, {.rank = options.clusters, .seed = seed}, monitor).left);
}

double Problem::merit(std::span<const int32_t> labels) const {
  return explain(evidence(), *evidence().whole(), labels).merit;
}

MatrixBuffer Problem::wanted_rows(MatrixBuffer embedding) const {
  if (options.keep_embedding || embedding.view().rows < graph.nodes()) return embedding;
  return gather_rows(backend, embedding, scored_rows(backend, graph.nodes()));
}

}  // namespace smoothcut
