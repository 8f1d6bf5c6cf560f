// AGC (Zhang et al., IJCAI 2019): one order for all nodes, given or found by raising it while the clusters tighten.
#include "host/methods/methods.hpp"
#include "host/nodes/partition.hpp"
#include "host/nodes/rows.hpp"

namespace smoothcut {
namespace {

// The mean squared distance within a cluster, averaged over the clusters.
double tightness(Backend& backend, ConstMatrix embedding, std::span<const int32_t> labels) {
  const SparseMatrix averaging = cluster_averaging(labels);
  const MatrixBuffer means(backend, averaging.rows(), embedding.cols);
  backend.propagate({upload(backend, averaging).view(), embedding, means});
  const std::vector<float> squares = squared_norms(backend, embedding).download();
  double total = 0;
  for (size_t e = 0; e < averaging.indices.size(); ++e)
    total += double{averaging.values[e]} * squares[averaging.indices[e]];
  for (const float square : squared_norms(backend, means).download()) total -= square;
  return 2 * total / static_cast<double>(averaging.rows());
}

}  // namespace

Fit fit(const Problem& problem, const Agc& options) {
  Backend& backend = problem.backend;
  const CsrBuffer filter = problem.filter();
  const int32_t last = options.order.value_or(options.max_order);
  Fit result{.embedding = problem.features.dense_copy()};
  MatrixBuffer next(backend, problem.features.rows(), problem.features.cols());
  double tightest = INFINITY;
  int32_t order = 0;
  for (; order < last; ++order) {
    problem.monitor.report("smoothing", order, last);
    backend.propagate({filter.view(), result.embedding, next});
    if (!options.order) {
      std::vector<int32_t> labels = problem.spectral_partition(as_map(backend, next));
      const double now = tightness(backend, next, labels);
      if (now > tightest) break;
      tightest = now;
      result.labels = std::move(labels);
    }
    std::swap(result.embedding, next);
  }
  if (options.order) result.labels = problem.spectral_partition(as_map(backend, result.embedding));
  result.orders.assign(result.labels.size(), order);
  result.chosen = {{"order", int64_t{order}}};
  return result;
}

}  // namespace smoothcut
