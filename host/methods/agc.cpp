// AGC (Zhang et al., IJCAI 2019): one order for all nodes, given or found by raising it while the clusters tighten.
#include "host/methods/description.hpp"
#include "host/nodes/means.hpp"
#include "host/nodes/rows.hpp"

namespace smoothcut {
namespace {

// The mean squared distance within a cluster, averaged over the clusters.
double tightness(const Share& share, ConstMatrix embedding, Labels labels) {
  Backend& backend = share.backend();
  keep_clusters(backend, labels);
  const MatrixBuffer means = cluster_means(share, labels, embedding);
  const MatrixBuffer squares(backend, embedding.rows, 1);
  backend.for_each(squares, ops::Copy{{squared_norms(backend, embedding).data(), embedding.rows, 1, 1}, squares});
  const std::vector<float> mean_squares = download(backend, cluster_means(share, labels, squares));
  const double total = std::accumulate(mean_squares.begin(), mean_squares.end(), 0.0);
  return 2 * (total - sum_of_squares(backend, means)) / static_cast<double>(labels.count);
}

Fit fit(const Problem& problem, const Agc& options) {
  Backend& backend = problem.backend;
  const Share& share = problem.graph.share();
  const CsrBuffer filter = problem.filter();
  const int32_t last = options.order.value_or(options.max_order);
  Fit result{.embedding = problem.features.dense_copy()};
  MatrixBuffer next(backend, problem.features.rows(), problem.features.cols());
  double tightest = INFINITY;
  int32_t order = 0;
  for (; order < last; ++order) {
    problem.monitor.report("smoothing", order, last);
    propagate(backend, {filter.view(), result.embedding, next});
    if (!options.order) {
      Labels labels = problem.spectral_partition(as_map(share, next));
      const double now = tightness(share, next, copy_of(backend, labels));
      if (now > tightest) break;
      tightest = now;
      result.labels = std::move(labels);
    }
    std::swap(result.embedding, next);
  }
  if (options.order) result.labels = problem.spectral_partition(as_map(share, result.embedding));
  result.orders.assign(result.labels.size(), order);
  result.chosen = {{"order", int64_t{order}}};
  return result;
}

Fields fields_of(Agc& o) {
  return {number("order", o.order, 0, 10'000, "Propagate exactly this many steps"),
          number("max_order", o.max_order, 1, 10'000, "The most propagation steps")};
}

Workspace workspace(const Job& job, const Agc& /*options*/) {
  return {job.filter() + 2 * job.matrix(job.nodes, job.features) +
              std::max({svd_bytes(job.backend, job.nodes, job.features, job.clusters), job.partitioning(job.clusters),
                        job.matrix(job.nodes, 1) + label_bytes(job.backend, job.input.nodes)}),
          job.features};
}

Presets presets() {
  const Options paper = as_published(Agc{});
  return {{"cora", paper}, {"citeseer", paper}, {"wiki", paper}, {"pubmed", paper}};
}

}  // namespace

template <>
Description<Agc> description() {
  return {.name = "agc",
          .fit = fit,
          .workspace = workspace,
          .fields = fields_of,
          .presets = presets,
          .runs_on_ranks = true};
}

}  // namespace smoothcut
