#include "host/api/layout.hpp"

#include <algorithm>
#include <cmath>

#include "host/core/refuse.hpp"
#include "host/features/batches.hpp"
#include "host/graph/from_points.hpp"
#include "host/linalg/axes.hpp"
#include "host/nodes/rows.hpp"
#include "host/nodes/validate.hpp"

namespace smoothcut {
namespace {

// The customary counts: a spot of a hexagonal grid has 6 neighbours, and scanpy and UMAP take 15. A few dozen points
// get fewer, or each would be linked to the other clusters.
int32_t neighbour_count(const Layout& layout, int64_t nodes, const Options& options) {
  if (layout.adjacency) return 0;
  const int32_t usual = layout.coordinates.empty() ? usual_neighbours(nodes) : 6;
  return static_cast<int32_t>(std::clamp<int64_t>(nodes - 1, 1, std::max(1, options.neighbours.value_or(usual))));
}

int32_t batch_count(const Layout& layout) {
  return layout.batches.empty() ? 1 : std::max(1, std::ranges::max(layout.batches) + 1);
}

// Every component holds about as much noise as the weakest has variance, and that noise would choose the neighbours. So
// each is weighed by its share of signal, as in Wiener's filter. A twentieth is left, for when all are equally strong.
void damp_noise(Backend& backend, Matrix components) {
  const MatrixBuffer gram(backend, components.cols, components.cols);
  backend.multiply({.a = components, .b = components, .out = gram, .transpose_a = true});
  const std::vector<float> products = download(backend, gram);
  std::vector<float> weights(components.cols);
  for (int64_t j = 0; j < components.cols; ++j) {
    const float squares = products[j * components.cols + j];
    weights[j] = squares > 0 ? 1 - 0.95F * std::min(1.0F, products.back() / squares) : 0;
  }
  backend.for_each(components, ops::ScaleColumns{components, Buffer<float>(backend, weights).data()});
}

// The features themselves, or their leading singular directions. Words count by direction.
MatrixBuffer compared_rows(Backend& backend, const Features& features, bool are_words, const Monitor& monitor) {
  const bool is_wide = features.cols() > kComparedColumns;
  MatrixBuffer rows = is_wide ? reduce_columns(backend, features, std::min(kComparedColumns, features.rows()), monitor)
                              : features.dense_copy();
  if (are_words) {
    normalise_rows(backend, rows);
  } else if (is_wide) {
    damp_noise(backend, rows);
  }
  return rows;
}

// Stands in for the graph where only its size matters.
SparseMatrix no_edges(int64_t nodes) { return {.cols = nodes, .offsets = std::vector<int64_t>(nodes + 1)}; }

}  // namespace

void validate_layout(const Layout& layout, const FeatureView& features, const Options& options, Backend* device) {
  const int64_t nodes = rows_of(features);
  if (layout.adjacency) {
    validate(*layout.adjacency, features, device);
    if (!layout.coordinates.empty()) refuse("there are both edges and coordinates, and the graph can follow only one");
    if (options.neighbours) refuse("the number of neighbours is for a graph that is built, and this one was given");
  } else {
    if (nodes < 0 || nodes > kMaxExtent) refuse("there are {} nodes, and must be from 0 to {}", nodes, kMaxExtent);
    validate(no_edges(nodes).view(), features, device);
    if (layout.coordinates.empty() && cols_of(features) == 0) refuse("there are no edges, coordinates or features");
  }
  const int64_t numbers = std::ssize(layout.coordinates);
  if (numbers != 0 && numbers != 2 * nodes && numbers != 3 * nodes)
    refuse("there are {} coordinates, and each of the {} nodes needs two or three", numbers, nodes);
  // Beyond this their differences could overflow.
  const auto bad = std::ranges::find_if(layout.coordinates, [](double value) { return !(std::abs(value) < 1e300); });
  if (bad != layout.coordinates.end())
    refuse("a coordinate of row {} is missing or infinite", (bad - layout.coordinates.begin()) / (numbers / nodes));
  if (layout.batches.empty()) return;
  if (std::ssize(layout.batches) != nodes) refuse("there are {} batches for {} nodes", layout.batches.size(), nodes);
  if (const auto [least, most] = std::ranges::minmax(layout.batches); least < -1 || most >= kMostBatches)
    refuse("a batch has the number {}, and they must be from 0 to {}", least < -1 ? least : most, kMostBatches - 1);
}

Survey survey(Backend& backend, const Layout& layout, const FeatureView& features, const Options& options) {
  const int64_t nodes = rows_of(features);
  Survey input = survey(backend, layout.adjacency ? *layout.adjacency : no_edges(nodes).view(), features);
  const BackendTraits& traits = backend.traits();
  const int64_t compared = std::min(input.features, kComparedColumns);
  const int64_t reducing =
      input.features > compared ? 12 * (nodes + input.features) * svd_block_width(compared) : int64_t{0};
  if (const int32_t batches = batch_count(layout); batches > 1)
    input.layout_bytes = std::max(reducing, batch_offsets_bytes(traits, nodes, input.features, batches + 1));
  if (layout.adjacency) return input;

  const int32_t count = neighbour_count(layout, nodes, options);
  input.derived = layout.coordinates.empty();
  input.stored_edges = nodes * count;
  input.graph_entries = nodes + 2 * input.stored_edges;
  input.graph_bytes += static_cast<int64_t>(layout.coordinates.size_bytes()) + 4 * input.stored_edges;
  const int64_t building = layout.coordinates.empty()
                               ? std::max(reducing, graph_of_points_bytes(traits, nodes, compared, count))
                               : 28 * nodes + graph_of_points_bytes(traits, nodes, 4, count);
  input.layout_bytes = std::max(input.layout_bytes, building);
  return input;
}

Arrangement::Arrangement(Backend& backend, const Layout& layout, const Options& options, const Monitor& monitor)
    : backend_(backend), layout_(layout), options_(options), monitor_(monitor), batch_count_(batch_count(layout)) {}

std::optional<Graph> Arrangement::graph_without_features(int64_t nodes, InputCounts& counts) const {
  if (layout_.adjacency) return Graph(backend_, *layout_.adjacency, options_.symmetrize, counts);
  if (layout_.coordinates.empty()) return {};
  monitor_.report("finding neighbours", 0, 1);
  const Resident coordinates(backend_, layout_.coordinates, false);
  const Resident batches(backend_, layout_.batches, false);
  const int64_t axes = std::ssize(layout_.coordinates) / nodes;
  Graph graph = graph_of_places(backend_, {coordinates.data(), nodes, axes, axes}, batches.data(),
                                neighbour_count(layout_, nodes, options_), monitor_, counts);
  monitor_.report("preparing", 0, 1);
  return graph;
}

void Arrangement::take_out_offsets(Features& features, const std::optional<Graph>& graph) const {
  if (batch_count_ < 2 || features.cols() == 0) return;
  monitor_.report("aligning batches", 0, 1);
  const Resident batches(backend_, layout_.batches, false);
  const DenseMatrix offsets =
      fit_batch_offsets(backend_, features, batches.data(), batch_count_, graph ? &*graph : nullptr, monitor_);
  features.subtract_offsets(offsets.view(), layout_.batches);
  monitor_.report("preparing", 0, 1);
}

Graph Arrangement::graph_of(const PreparedFeatures& features, InputCounts& counts) const {
  monitor_.report("finding neighbours", 0, 1);
  const MatrixBuffer points = compared_rows(backend_, features.matrix, features.statistics.are_words, monitor_);
  // The graph does not depend on the seed, so that runs can be compared on it.
  Graph graph =
      graph_of_points(backend_, points, {neighbour_count(layout_, points.view().rows, options_)}, monitor_, counts);
  monitor_.report("preparing", 0, 1);
  return graph;
}

LayoutAccount Arrangement::account(const Graph& graph) const {
  return {layout_.origin(), neighbour_count(layout_, graph.nodes(), options_), batch_count_,
          layout_.adjacency ? SparseMatrix() : download(backend_, graph.edges(EdgeWeights::stored).view())};
}

}  // namespace smoothcut
