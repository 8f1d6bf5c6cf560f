#include "host/methods/hole/edge_set.hpp"

#include <algorithm>

namespace smoothcut {
namespace {

struct Entries {
  KeyList keys;
  Buffer<int64_t> offsets;
};

Entries entries_with_loops(Backend& backend, int64_t nodes, const KeyList& edges) {
  Entries entries{{backend, 2 * edges.size + nodes}, {backend, nodes + 1}};
  backend.for_each(entries.keys.size, ops::ListEntries{edges.sorted(), entries.keys.keys.data()});
  entries.keys.tidy(backend);
  backend.for_each(nodes + 1, ops::RowOffsets{entries.keys.sorted(), entries.offsets.data()});
  return entries;
}

}  // namespace

std::vector<Edge> KeyList::edges() const {
  std::vector<Edge> list;
  for (const uint64_t key : keys.download(0, size)) list.emplace_back(ops::row_of_key(key), ops::col_of_key(key));
  return list;
}

KeyList concatenate(Backend& backend, const KeyList& first, const KeyList& second) {
  KeyList both(backend, first.size + second.size);
  if (first.size > 0) backend.copy(both.keys.data(), first.keys.data(), 8 * first.size);
  if (second.size > 0) backend.copy(both.keys.data() + first.size, second.keys.data(), 8 * second.size);
  return both;
}

InputEdges::InputEdges(Backend& backend, const Graph& graph, EdgeWeights rule) : nodes(graph.nodes()) {
  const CsrBuffer upper = graph.edges(rule);
  edges = KeyList(backend, upper.view().entries);
  backend.for_each(nodes, ops::EntryKeys{upper.view(), edges.keys.data()});
  if (count_values(backend, upper.view()).ones == edges.size) return;
  weights = Buffer<float>(backend, edges.size);
  backend.copy(weights.data(), upper.values(), weights.bytes());
}

DeviceFilter build_filter(Backend& backend, const InputEdges& input, const KeyList& edges, double mixing) {
  Entries entries = entries_with_loops(backend, input.nodes, edges);
  const int64_t count = entries.keys.size;
  Buffer<int32_t> rows(backend, count);
  Buffer<int32_t> indices(backend, count);
  Buffer<float> values(backend, count);
  const Buffer<float> scales(backend, input.nodes);
  backend.for_each(count, ops::UnpackEntries{entries.keys.keys.data(), input.edges.sorted(), input.weights.data(),
                                             rows.data(), indices.data(), values.data()});
  backend.for_each(input.nodes, ops::InverseRootDegrees{{.offsets = entries.offsets.data(), .values = values.data()},
                                                        scales.data()});
  backend.for_each(count, ops::NormaliseEntries{rows.data(), indices.data(), scales.data(), static_cast<float>(mixing),
                                                values.data()});
  return {{backend, input.nodes, entries.offsets.download(), std::move(indices), std::move(values)}, std::move(rows)};
}

std::vector<int32_t> nodes_without_edges(Backend& backend, int64_t nodes, const KeyList& edges) {
  const std::vector<int64_t> offsets = entries_with_loops(backend, nodes, edges).offsets.download();
  std::vector<int32_t> lone;
  for (int32_t node = 0; node < nodes; ++node) {
    if (offsets[node + 1] - offsets[node] == 1) lone.push_back(node);
  }
  return lone;
}

}  // namespace smoothcut
