#include "host/methods/hole/edge_set.hpp"

#include "host/nodes/rows.hpp"

namespace smoothcut {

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
  KeyList entries(backend, 2 * edges.size + input.nodes);
  backend.for_each(entries.size, ops::ListEntries{edges.sorted(), entries.keys.data()});
  entries.tidy(backend);
  const Buffer<int64_t> offsets(backend, input.nodes + 1);
  backend.for_each(offsets.size(), ops::RowOffsets{entries.sorted(), offsets.data()});
  const int64_t count = entries.size;
  Buffer<int32_t> rows(backend, count);
  Buffer<int32_t> indices(backend, count);
  Buffer<float> values(backend, count);
  const Buffer<float> scales(backend, input.nodes);
  backend.for_each(count, ops::UnpackEntries{entries.keys.data(), input.edges.sorted(), input.weights.data(),
                                             rows.data(), indices.data(), values.data()});
  backend.for_each(input.nodes,
                   ops::InverseRootDegrees{{.offsets = offsets.data(), .values = values.data()}, scales.data()});
  backend.for_each(count, ops::NormaliseEntries{rows.data(), indices.data(), scales.data(), static_cast<float>(mixing),
                                                values.data()});
  return {{backend, input.nodes, offsets.download(), std::move(indices), std::move(values)}, std::move(rows)};
}

SampledFilter sample_filter(Backend& backend, const DeviceFilter& filter, int64_t pairs, ops::Random random) {
  const Buffer<int32_t> listed = sample_rows(backend, filter.matrix.view().rows, pairs, random);
  Buffer<int32_t> nodes(backend, 2 * pairs);
  Buffer<int32_t> rows(backend, 4 * pairs);
  Buffer<int32_t> indices(backend, 4 * pairs);
  Buffer<float> values(backend, 4 * pairs);
  backend.for_each(pairs, ops::DrawPartners{filter.matrix.view(), listed.data(), random.fork(0), nodes.data(),
                                            rows.data(), indices.data(), values.data()});
  std::vector<int64_t> offsets(2 * pairs + 1);
  for (int64_t row = 0; row <= 2 * pairs; ++row) offsets[row] = 2 * row;
  return {{{backend, 2 * pairs, offsets, std::move(indices), std::move(values)}, std::move(rows)}, std::move(nodes)};
}

}  // namespace smoothcut
