#include "host/stages/evidence.hpp"

#include <algorithm>
#include <numeric>

#include "host/stages/cuts.hpp"
#include "host/stages/rows.hpp"

namespace smoothcut {
namespace {

// Whitening needs many more rows than columns.
int64_t reduced_width(int64_t nodes, int64_t clusters) {
  return std::min<int64_t>(128, std::max(2 * clusters, nodes / 10));
}

}  // namespace

MatrixBuffer reduce_columns(Backend& backend, const LinearMap& rows, int64_t rank, uint64_t seed, int32_t iterations,
                            const Monitor& monitor) {
  Svd svd = truncated_svd(backend, rows, {.rank = rank, .seed = seed, .max_iterations = iterations}, monitor);
  const Buffer<float> values(backend, std::vector<float>(svd.values.begin(), svd.values.end()));
  backend.for_each(svd.left, ops::ScaleColumns{svd.left, values.data()});
  return std::move(svd.left);
}

Evidence::Evidence(Backend& device, const Monitor& progress, const Graph& input, EdgeWeights rule,
                   const Features& prepared, const FeatureStatistics& columns, int32_t most_clusters)
    : backend(device),
      monitor(progress),
      graph(input),
      weights(rule == EdgeWeights::stored ? EdgeWeights::relative : rule),
      features(prepared),
      statistics(columns),
      walk(upload(backend, low_pass_filter(graph, weights, SelfLoops::drop, {.random_walk = true}))),
      reduced(backend,
              features.cols() <= reduced_width(nodes(), most_clusters)
                  ? features.dense_copy()
                  : reduce_columns(backend, as_map(features), reduced_width(nodes(), most_clusters), 0, 4, monitor)) {
  const SparseMatrix& edges = graph.adjacency;
  const std::vector<float> values = edge_weights(graph, weights);
  adjacency = CsrBuffer(backend, edges.cols, edges.offsets, edges.indices, values);
  degrees = Buffer<float>(backend, row_sums(edges.offsets, values, 1));
  weight_squares = Buffer<float>(backend, row_sums(edges.offsets, values, 2));

  white = principal_components(backend, reduced.dense(), statistics.are_words, reduced.cols())
              .whitened(backend, reduced.cols());
  if (statistics.are_words) {
    lengths = Buffer<float>(backend, statistics.row_sums);
    backend.for_each(white, ops::KeepRows{white, lengths.data()});
    const double total = std::accumulate(statistics.sums.begin(), statistics.sums.end(), 0.0);
    std::vector<float> shares;
    std::vector<float> typical;
    for (size_t word = 0; word < statistics.sums.size(); ++word) {
      shares.push_back(static_cast<float>(statistics.sums[word] / total));
      typical.push_back(static_cast<float>(statistics.sums[word] / std::max(1.0, statistics.uses[word])));
    }
    word_shares = Buffer<float>(backend, shares);
    typical_uses = Buffer<float>(backend, typical);
  }
  white_squares = squared_norms(backend, white);
}

}  // namespace smoothcut
