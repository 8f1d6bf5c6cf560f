#include "host/methods/methods.hpp"
#include "host/stages/block_model.hpp"

namespace smoothcut {

CsrBuffer Problem::filter(const FilterShape& shape) const {
  return upload(backend, low_pass_filter(graph, options.weights, options.self_loops, shape));
}

std::vector<int32_t> Problem::partition(MatrixBuffer points, Metric metric) const {
  KmeansPlan plan = kmeans_plan();
  plan.metric = metric;
  return kmeans(backend, std::move(points), plan, monitor).labels;
}

std::vector<int32_t> Problem::spectral_partition(const LinearMap& embedding) const {
  return partition(truncated_svd(backend, embedding, {.rank = options.clusters, .seed = seed}, monitor).left);
}

double Problem::merit(std::span<const int32_t> labels) const { return explain(evidence(), labels).merit; }

}  // namespace smoothcut
