#include "host/clustering/block_model.hpp"
#include "host/methods/description.hpp"
#include "host/nodes/rows.hpp"

namespace smoothcut {

Labels cluster_by_sample(const Share& share, ConstMatrix points, int64_t most, const KmeansPlan& plan,
                         const Monitor& monitor) {
  Backend& backend = share.backend();
  const Buffer<int32_t> sample =
      sample_rows(backend, share.total(), std::min(share.total(), most), {plan.seed, ops::Purpose::kmeans_sample});
  KmeansResult found = kmeans(backend, share.gather(points, sample), plan, monitor);
  if (sample.size() == share.total()) return std::move(found.labels);
  return joined(share, nearest_centres(backend, points, found.centres, found.offsets));
}

const Features& Problem::smoothed() const {
  return needs_of(options).smooths_reduced ? reduced()->features() : features;
}

CsrBuffer Problem::filter(const FilterShape& shape) const {
  return graph.filter(options.weights, options.self_loops, shape);
}

Labels Problem::partition(MatrixBuffer points, Metric metric) const {
  KmeansPlan plan = kmeans_plan();
  plan.metric = metric;
  const Share& share = graph.share();
  const int64_t most = kmeans_points(options.clusters);
  if (share.total() <= most) return kmeans(backend, share.joined(std::move(points)), plan, monitor).labels;
  if (metric == Metric::cosine) {
    normalise_rows(backend, points);
  } else {
    centre_columns(share, points);
  }
  return cluster_by_sample(share, points, most, plan, monitor);
}

Labels Problem::spectral_partition(const LinearMap& embedding) const {
  return partition(truncated_svd(backend, embedding, {.rank = options.clusters, .seed = seed}, monitor).left);
}

double Problem::merit(const Labels& labels) const {
  return explain(backend, *observed().of_all(), labels, {}, monitor).merit;
}

MatrixBuffer Problem::wanted_rows(MatrixBuffer embedding) const {
  const Share& share = graph.share();
  if (options.keep_embedding || embedding.view().rows < share.count()) return embedding;
  return gather_rows(backend, embedding, own_scored_rows(share));
}

}  // namespace smoothcut
