// Baselines that use the features alone or the edges alone.
#include "host/methods/methods.hpp"
#include "host/nodes/rows.hpp"

namespace smoothcut {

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

}  // namespace smoothcut
