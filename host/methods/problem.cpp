#include "host/clustering/block_model.hpp"
#include "host/methods/description.hpp"
#include "host/nodes/rows.hpp"

namespace smoothcut {

const Features& Problem::smoothed() const {
  return needs_of(options).smooths_reduced ? reduced()->features() : features;
}

CsrBuffer Problem::filter(const FilterShape& shape) const {
  return graph.filter(options.weights, options.self_loops, shape);
}

Labels Problem::partition(MatrixBuffer points, Metric metric) const {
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

Labels Problem::spectral_partition(const LinearMap& embedding) const {
  return partition(truncated_svd(backend, embedding, {.rank = options.clusters, .seed = seed}, monitor).left);
}

double Problem::merit(const Labels& labels) const {
  return explain(backend, *observed().of_all(), labels, {}, monitor).merit;
}

MatrixBuffer Problem::wanted_rows(MatrixBuffer embedding) const {
  if (options.keep_embedding || embedding.view().rows < graph.nodes()) return embedding;
  return gather_rows(backend, embedding, scored_rows(backend, graph.nodes()));
}

}  // namespace smoothcut
