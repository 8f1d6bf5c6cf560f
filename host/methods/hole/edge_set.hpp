// Graphs that are changed and rebuilt on the device; kernels/ops/edges.hpp has the representation.
#pragma once

#include "host/graph/graph.hpp"
#include "kernels/buffer.hpp"

namespace smoothcut {

/// Keys at the front of a buffer.
struct KeyList {
  Buffer<uint64_t> keys;
  int64_t size = 0;

  KeyList() = default;
  KeyList(Backend& backend, int64_t count) : keys(backend, count), size(count) {}

  ops::SortedKeys sorted() const { return {keys.data(), size}; }
  /// Sorts, and drops zeros and repeats.
  void tidy(Backend& backend) { size = backend.sort_keys(keys.data(), size); }
  std::vector<Edge> edges() const;
};

/// One list after the other.
KeyList concatenate(Backend& backend, const KeyList& first, const KeyList& second);

struct InputEdges {
  InputEdges(Backend& backend, const Graph& graph, EdgeWeights rule);

  int64_t nodes;
  KeyList edges;
  Buffer<float> weights;  ///< Empty if all are 1.
};

struct DeviceFilter {
  CsrBuffer matrix;
  Buffer<int32_t> rows;  ///< The row of each entry.
};

/// (1 - mixing) I + mixing D^-1/2 (A + I) D^-1/2 for these edges. Those of the input keep their weights.
DeviceFilter build_filter(Backend& backend, const InputEdges& input, const KeyList& edges, double mixing);

struct SampledFilter {
  DeviceFilter filter;
  Buffer<int32_t> nodes;  ///< The node that each row stands for.
};

/// So many evenly spread nodes, each with one neighbour, as ops::DrawPartners says.
SampledFilter sample_filter(Backend& backend, const DeviceFilter& filter, int64_t pairs, ops::Random random);

}  // namespace smoothcut
