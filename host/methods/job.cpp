#include "host/methods/job.hpp"

#include "host/methods/observed.hpp"

namespace smoothcut {

bool projecting_is_cheaper(const Backend& backend, int64_t graph_entries, int64_t nodes, int64_t width) {
  return backend.traits().gemm_advantage * static_cast<double>(graph_entries) < static_cast<double>(nodes * width);
}

bool Job::is_sparse() const { return is_mostly_zero(input.feature_entries, input.nodes, input.features); }

double Job::reached() const {
  return sampled < all_nodes
             ? sampled + std::min(all_nodes, sampled * std::min<double>(kSampledNeighbours, entries / nodes))
             : all_nodes;
}

double Job::reduced_held() const {
  const double projected = features > reduced || input.blocks > 1 ? matrix(nodes + features, reduced) : 0;
  return projected + observation_bytes(backend, sampled, reduced) + (sampled < all_nodes ? 12 * reached() : filter()) +
         20 * nodes + (is_sparse() ? 8 * features : 0);
}

double Job::reducing() const {
  if (reduced == 0) return 0;
  const double columns = input.blocks > 1 ? std::min<double>(features, ReductionOptions{}.most_columns) : reduced;
  const double projected = features > columns ? matrix(nodes + features, columns) : 0;
  const double axes = matrix(std::min(all_nodes, 32'768.0), reduced) + 2 * block_bytes(backend, nodes, reduced);
  return std::max({reduction_bytes(backend, nodes, features, columns, is_sparse()),
                   projected + filter() + agreement_bytes(backend, nodes, columns, strategy.packed),
                   reduced_held() + axes});
}

double Job::partitioning(double cols) const {
  const auto points = static_cast<double>(kmeans_points(whole(clusters)));
  return matrix(all_nodes > points ? nodes : 0, cols) +
         kmeans_bytes(backend, std::min(all_nodes, points), cols, clusters, options.restarts) + 12 * nodes;
}

double Job::comparing() const {
  const double words = is_sparse() && sampled == all_nodes ? features : 0;
  return 48 * reached() + std::max({cuts_bytes(backend, sampled, std::max(reduced, clusters), clusters),
                                    3 * block_bytes(backend, nodes, reduced),
                                    block_model_bytes(backend, sampled, reached(), clusters, words)});
}

double Job::calibrating() const {
  return filter() + walk_bytes(backend, nodes, reduced, strategy.packed) + 3 * matrix(reached(), reduced) + comparing();
}

double Job::refining() const {
  return (sampled < all_nodes ? filter() + observation_bytes(backend, nodes, reduced) : 0) +
         block_model_bytes(backend, nodes, nodes, clusters, is_sparse() ? features : 0);
}

}  // namespace smoothcut
