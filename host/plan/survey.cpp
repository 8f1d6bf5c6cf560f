#include <algorithm>
#include <cmath>

#include "host/nodes/mapped.hpp"
#include "host/nodes/resident.hpp"
#include "host/nodes/share.hpp"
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

struct Mirrors {
  double found = 0;
  double sought = 0;

  double share() const { return found / std::max(sought, 1.0); }
};

Mirrors look_for_mirrors(Backend& backend, const Csr& matrix) {
  if (matrix.entries == 0) return {};
  const Buffer<double> counts(backend, 2);
  backend.reduce(2, kDraws, ops::CountMirrored{matrix, {0, ops::Purpose::panel}, counts.data()});
  const std::vector<double> both = counts.download();
  return {both[0], both[1]};
}

int64_t estimated_nonzeros(Backend& backend, const DenseView& matrix) {
  const int64_t rows = std::min(matrix.rows, kDraws / 4);
  if (rows == 0) return 0;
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

// It takes the blocks to be balanced by the edges in both directions.
Survey largest_of_ranks(const Share& share, const Survey& own, const Mirrors& mirrors) {
  const std::vector<Survey> all = share.joined(std::vector{own});
  const auto ranks = std::ssize(all);
  Survey input = own;
  input.ranks = ranks;
  input.all_nodes = share.total();
  for (const auto size :
       {&Survey::nodes, &Survey::stored_edges, &Survey::feature_entries, &Survey::graph_bytes, &Survey::feature_bytes})
    input.*size = std::ranges::max(all, {}, size).*size;
  input.weighted = std::ranges::any_of(all, &Survey::weighted);
  input.sorted = std::ranges::all_of(all, &Survey::sorted);
  input.mapped = std::ranges::any_of(all, &Survey::mapped);
  const std::vector<double> found = share.sum(std::vector{mirrors.found, mirrors.sought});
  const double entries = static_cast<double>(share.sum(own.stored_edges)) * (2 - Mirrors{found[0], found[1]}.share());
  input.graph_entries = input.nodes + std::max<int64_t>(input.stored_edges, std::llround(entries) / ranks);
  return input;
}

}  // namespace

Survey on_ranks(Survey input, int64_t ranks) {
  for (const auto size : {&Survey::nodes, &Survey::stored_edges, &Survey::graph_entries, &Survey::feature_entries,
                          &Survey::graph_bytes, &Survey::feature_bytes})
    input.*size = ceil_div(input.*size * std::max<int64_t>(input.ranks, 1), ranks);
  input.ranks = ranks;
  input.mapped = !input.stored_sparse;
  return input;
}

Survey survey(Backend& device, const SparseView& adjacency, const FeatureView& features) {
  const Readers readers(&device);
  Backend& reader = *readers.of(adjacency.on_device);
  const ResidentCsr resident(reader, adjacency);
  const Share share = Share::of_input(device, adjacency.rows);
  Csr edges = resident.view();
  edges.first = share.first();
  const ValueCounts weights = count_values(reader, edges);
  const Mirrors mirrors = look_for_mirrors(reader, edges);
  Survey input{.nodes = edges.rows,
               .stored_edges = edges.entries,
               .graph_entries = edges.rows + std::llround(static_cast<double>(edges.entries) * (2 - mirrors.share())),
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
  return share.is_whole() ? input : largest_of_ranks(share, input, mirrors);
}

}  // namespace smoothcut
