#include <algorithm>
#include <cmath>

#include "host/nodes/mapped.hpp"
#include "host/nodes/resident.hpp"
#include "host/nodes/sparse.hpp"
#include "host/nodes/validate.hpp"
#include "host/plan/strategy.hpp"

namespace smoothcut {
namespace {

constexpr int64_t kDraws = 256;

int64_t host_bytes(const SparseView& matrix) {
  return matrix.on_device ? 0
                          : static_cast<int64_t>(matrix.offsets.size_bytes() + matrix.indices.size_bytes() +
                                                 matrix.values.size_bytes());
}

double mirrored_share(Backend& backend, const Csr& matrix) {
  if (matrix.entries == 0) return 0;
  const Buffer<double> count(backend, 1);
  backend.reduce(1, kDraws, ops::CountMirrored{matrix, {0, ops::Purpose::panel}, count.data()});
  return count.download().front() / kDraws;
}

int64_t estimated_nonzeros(Backend& backend, const DenseView& matrix) {
  const int64_t rows = std::min(matrix.rows, kDraws / 4);
  const Buffer<int64_t> counts(backend, rows);
  for (int64_t draw = 0; draw < rows; ++draw) {
    const ConstMatrix row{matrix.values.data() + draw * (matrix.rows / rows) * matrix.cols, 1, matrix.cols,
                          matrix.cols};
    backend.reduce(1, matrix.cols, ops::CountNonzeros{row, counts.data() + draw});
    release_pages(matrix);
  }
  const std::vector<int64_t> found = counts.download();
  return std::accumulate(found.begin(), found.end(), int64_t{0}) * matrix.rows / rows;
}

}  // namespace

Survey survey(Backend& device, const SparseView& adjacency, const FeatureView& features) {
  const Readers readers(&device);
  Backend& reader = *readers.of(adjacency.on_device);
  const ResidentCsr resident(reader, adjacency);
  const Csr& edges = resident.view();
  const ValueCounts weights = count_values(reader, edges);
  Survey input{.nodes = edges.rows,
               .stored_edges = edges.entries,
               .graph_entries =
                   edges.rows + std::llround(static_cast<double>(edges.entries) * (2 - mirrored_share(reader, edges))),
               .weighted = weights.zeros + weights.ones < edges.entries ||
                           (edges.values != nullptr && !adjacency.pattern &&  // Repeats may add up.
                            find_first(reader, edges.rows, ops::UnsortedRow{edges, 1}) >= 0),
               .sorted = find_first(reader, edges.rows, ops::UnsortedRow{edges}) < 0,
               .features = cols_of(features),
               .graph_bytes = host_bytes(adjacency)};
  if (const auto* dense = std::get_if<DenseView>(&features)) {
    input.feature_entries = estimated_nonzeros(*readers.of(dense->on_device), *dense);
    input.feature_bytes = dense->on_device ? 0 : static_cast<int64_t>(dense->values.size_bytes());
    input.mapped = dense->mapped;
  } else {
    input.stored_sparse = true;
    input.feature_entries = std::ssize(std::get<SparseView>(features).indices);
    input.feature_bytes = host_bytes(std::get<SparseView>(features));
  }
  const auto* described = std::visit([](const auto& view) { return view.description; }, features);
  // A plain matrix is one block if it has many columns; a few may each be one.
  input.blocks = described != nullptr && !described->blocks.empty() ? std::ssize(described->blocks)
                 : input.features < 64                              ? input.features
                                                                    : 1;
  return input;
}

}  // namespace smoothcut
