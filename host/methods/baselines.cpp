// Baselines that use the features alone or the edges alone.
#include "host/methods/description.hpp"
#include "host/nodes/rows.hpp"

namespace smoothcut {
namespace {

Fit fit(const Problem& problem, const Kmeans& options) {
  problem.monitor.report("partitioning", 0, 1);
  return {problem.partition(problem.features.dense_copy(), options.metric), problem.features.dense_copy()};
}

Fit fit(const Problem& problem, const SpectralFeatures& /*options*/) {
  problem.monitor.report("partitioning", 0, 1);
  MatrixBuffer basis = truncated_svd(problem.backend, as_map(problem.features),
                                     {.rank = problem.options.clusters, .seed = problem.seed}, problem.monitor)
                           .left;
  return {problem.partition(copy_of(problem.backend, basis)), std::move(basis), false};
}

// Every component gives the plain normalised adjacency an eigenvalue of 1, so stray pairs would take all the
// clusters. Adding the mean degree to each degree (Qin and Rohe, 2013) leaves the leading ones to the large structure.
Fit fit(const Problem& problem, const SpectralGraph& /*options*/) {
  problem.monitor.report("partitioning", 0, 1);
  MatrixBuffer basis = leading_eigenvectors(problem.backend, problem.filter({.loop = 0, .regularisation = 1}).view(),
                                            {.rank = problem.options.clusters, .seed = problem.seed}, problem.monitor)
                           .left;
  normalise_rows(problem.backend, basis);
  return {problem.partition(copy_of(problem.backend, basis)), std::move(basis), false};
}

Fields fields_of(Kmeans& o) { return {choice("metric", o.metric, {"euclidean", "cosine"}, "The distance")}; }

Workspace workspace(const Job& job, const Kmeans& /*options*/) {
  return {job.partitioning(job.features), job.features};
}

Workspace with_basis(const Job& job, double finding) {
  return {std::max(finding, job.matrix(job.nodes, job.clusters) + job.partitioning(job.clusters)), job.clusters};
}

Workspace workspace(const Job& job, const SpectralFeatures& /*options*/) {
  return with_basis(job, svd_bytes(job.backend, job.nodes, job.features, job.clusters));
}

Workspace workspace(const Job& job, const SpectralGraph& /*options*/) {
  return with_basis(job, job.filter() + svd_bytes(job.backend, job.nodes, job.nodes, job.clusters) +
                             job.matrix(job.nodes, job.clusters + 16));
}

constexpr SharedSettings kWithoutEdges{.weights = false, .self_loops = false};

}  // namespace

template <>
Description<Kmeans> description() {
  return {.name = "kmeans", .fit = fit, .workspace = workspace, .fields = fields_of, .shared = kWithoutEdges};
}

template <>
Description<SpectralFeatures> description() {
  return {.name = "spectral-features", .fit = fit, .workspace = workspace, .shared = kWithoutEdges};
}

template <>
Description<SpectralGraph> description() {
  return {.name = "spectral-graph",
          .fit = fit,
          .workspace = workspace,
          .shared = {.prepare = false},
          .needs = [](const Options&, const SpectralGraph&) { return Needs{.features = false}; }};
}

}  // namespace smoothcut
