#include "host/clustering/observations.hpp"

#include <algorithm>

#include "host/nodes/blocks.hpp"
#include "host/nodes/bytes.hpp"
#include "host/nodes/rows.hpp"
#include "host/nodes/sparse.hpp"

namespace smoothcut {

WordCounts::WordCounts(Backend& backend, const Features& words, const FeatureStatistics& statistics)
    : matrix(words), lengths(as_floats(backend, statistics.row_sums)) {
  const double total = sum(statistics.sums);
  std::vector<double> of_all;
  std::vector<double> of_each;
  for (size_t word = 0; word < statistics.sums.size(); ++word) {
    of_all.push_back(statistics.sums[word] / total);
    of_each.push_back(statistics.sums[word] / std::max(1.0, statistics.uses[word]));
  }
  shares = as_floats(backend, of_all);
  typical = as_floats(backend, of_each);
}

Observations::Observations(Backend& backend, CsrBuffer edges, MatrixBuffer whitened, const WordCounts* counts)
    : adjacency(std::move(edges)),
      share(backend, adjacency.view()),
      degrees(backend, share.count()),
      weight_squares(backend, share.count()),
      white(std::move(whitened)),
      white_squares(squared_norms(backend, white)),
      words(counts) {
  backend.for_each(share.count(), ops::DescribedLinks{adjacency.view(), nullptr, nullptr, nullptr, degrees.data(),
                                                      weight_squares.data()});
}

SampledEdges sample_edges(Backend& backend, const Csr& graph, const Buffer<int32_t>& sample) {
  const Share share(backend, graph);
  const std::vector<int32_t> nodes = sample.download();
  const Buffer<int32_t> rows(backend, share.own_rows(nodes));
  const ops::SampledNeighbours source{graph,
                                      rows.data(),
                                      kSampledNeighbours,
                                      {2, ops::Purpose::panel},
                                      std::ranges::lower_bound(nodes, share.first()) - nodes.begin()};
  const CsrBuffer drawn = joined_rows(share, build_rows(backend, rows.size(), graph.cols, source));
  const int64_t entries = drawn.view().entries;
  const int64_t brought = std::min(entries, graph.cols);
  SampledEdges edges{{backend, sample.size() + brought}};
  int32_t* neighbours = edges.nodes.data() + sample.size();
  Buffer<int32_t> places(backend, entries);
  Buffer<float> weights(backend, entries);
  backend.copy(edges.nodes.data(), sample.data(), sample.bytes());
  if (entries > 0) backend.copy(weights.data(), drawn.view().values, weights.bytes());
  if (brought < entries) {
    const Buffer<int32_t> place_of(backend, brought);
    backend.for_each(brought, ops::Iota<int32_t>{neighbours});
    backend.for_each(brought, ops::Iota<int32_t>{place_of.data(), sample.size()});
    backend.for_each(entries, ops::LookUp{drawn.view().indices, place_of.data(), places.data()});
  } else if (entries > 0) {
    backend.copy(neighbours, drawn.view().indices, places.bytes());
    backend.for_each(entries, ops::Iota<int32_t>{places.data(), sample.size()});
  }
  edges.adjacency = CsrBuffer(backend, edges.nodes.size(), download(backend, drawn.view().offsets, sample.size() + 1),
                              std::move(places), std::move(weights));
  return edges;
}

double observation_bytes(const Backend& backend, double nodes, double cols) {
  return matrix_bytes(backend, nodes, cols) + 12 * nodes;
}

}  // namespace smoothcut
