// The undirected graph and its filters. Each row of a graph starts with its diagonal entry, which weighs 0; its
// neighbours follow, ascending. So the graph and all its filters share one array of indices.
#pragma once

#include "kernels/ops/edges.hpp"
#include "kernels/ops/random.hpp"

namespace smoothcut::ops {

/// A source for BuildRows: the union of the sorted rows of a matrix and of its transpose.
struct MergeDirections {
  Csr outgoing;
  Csr incoming;
  bool repeats_add;     ///< Otherwise they count once.
  bool directions_add;  ///< Otherwise the larger wins.
  float* loops;         ///< Out, as is the next: for each node.
  float* repeats;

  static constexpr int32_t kEnd = 0x7fffffff;

  struct Cursor {
    const Csr& matrix;
    int64_t at;
    int64_t end;
    SMOOTHCUT_HD int32_t next() const { return at < end ? matrix.indices[at] : kEnd; }
  };

  SMOOTHCUT_HD double take(Cursor& cursor, int32_t neighbour, int64_t& merged) const {
    double total = 0;
    for (; cursor.next() == neighbour; ++cursor.at) {
      const double weight = cursor.matrix.value(cursor.at);
      merged += weight > 0 && total > 0 ? 1 : 0;
      total = repeats_add ? total + weight : greater(total, weight);
    }
    return total;
  }

  template <class Emit>
  SMOOTHCUT_HD void operator()(int64_t row, const Emit& emit) const {
    Cursor out{outgoing, outgoing.offsets[row], outgoing.offsets[row + 1]};
    Cursor in{incoming, incoming.offsets[row], incoming.offsets[row + 1]};
    int64_t merged = 0;
    int64_t counted_elsewhere = 0;
    loops[row] = 0;
    emit(outgoing.node(row), 0);
    for (int32_t neighbour = lesser(out.next(), in.next()); neighbour != kEnd;
         neighbour = lesser(out.next(), in.next())) {
      const double there = take(out, neighbour, merged);
      const double back = take(in, neighbour, counted_elsewhere);
      if (neighbour == outgoing.node(row)) {
        loops[row] = bounded(there);
      } else if (there + back > 0) {
        emit(neighbour, bounded(directions_add ? there + back : greater(there, back)));
      }
    }
    repeats[row] = static_cast<float>(merged);
  }
};

/// What a stored weight counts as.
struct WeightRule {
  enum class Kind : std::uint8_t { linear, log, binary } kind;
  double per_unit = 1;
  float knee = INFINITY;  ///< Beyond it, a linear rule goes on as the logarithm that has the same slope there.
  SMOOTHCUT_HD double operator()(float weight) const {
    if (kind == Kind::binary) return weight > 0 ? 1 : 0;
    if (kind == Kind::log) return log2(1 + weight * per_unit);
    return per_unit * (weight > knee ? knee * (1.0 + logarithm(bounded(double{weight} / knee))) : weight);
  }
};

struct SumWeights {
  const float* weights;
  WeightRule rule;
  double* out;
  SMOOTHCUT_HD double term(int64_t /*segment*/, int64_t e) const { return rule(weights[e]); }
  SMOOTHCUT_HD void finish(int64_t /*segment*/, double total) const { *out = total; }
};

/// One weight from each of `count` equal runs of all.
struct SampleWeights {
  Csr graph;
  int64_t count;
  Random random;
  float* out;
  SMOOTHCUT_HD void operator()(int64_t i) const {
    const int64_t first = i * graph.entries / count;
    out[i] = graph.values[first + random.below((i + 1) * graph.entries / count - first, i)];
  }
};

/// A graph's matrix under a rule, with `loop` and perhaps the input's own self-loops on the diagonal.
struct WeightedGraph {
  Csr graph;
  WeightRule rule;
  double loop;
  const float* loops;

  SMOOTHCUT_HD double diagonal(int64_t row) const { return loop + (loops == nullptr ? 0 : rule(loops[row])); }
  SMOOTHCUT_HD double weight(int64_t e) const { return graph.values == nullptr ? 1 : rule(graph.values[e]); }
};

struct Degrees {
  WeightedGraph matrix;
  double* out;
  SMOOTHCUT_HD void operator()(int64_t row) const {
    const int64_t first = matrix.graph.offsets[row] + 1;
    const int64_t end = matrix.graph.offsets[row + 1];
    double degree = matrix.graph.values == nullptr ? static_cast<double>(end - first) : 0;
    for (int64_t e = first; matrix.graph.values != nullptr && e < end; ++e) degree += matrix.weight(e);
    out[row] = degree + matrix.diagonal(row);
  }
};

struct InverseRoots {
  const double* degrees;
  double extra;
  float* out;
  SMOOTHCUT_HD void operator()(int64_t i) const {
    out[i] = degrees[i] + extra > 0 ? bounded(1 / sqrt(degrees[i] + extra)) : 0;
  }
};

/// (1 - mixing) I + mixing S M S, or with S^2 on the left alone. Without scales, S is the identity.
struct FilterValues {
  WeightedGraph matrix;
  const float* scales;
  double mixing;
  bool left_alone;
  float* values;
  SMOOTHCUT_HD void operator()(int64_t row) const {
    const Csr& graph = matrix.graph;
    const double own = scales == nullptr ? 1 : scales[graph.node(row)];
    const bool one_sided = left_alone || scales == nullptr;
    values[graph.offsets[row]] = static_cast<float>(1 - mixing + mixing * matrix.diagonal(row) * own * own);
    for (int64_t e = graph.offsets[row] + 1, end = graph.offsets[row + 1]; e < end; ++e)
      values[e] = static_cast<float>(mixing * matrix.weight(e) * (own * (one_sided ? own : scales[graph.indices[e]])));
  }
};

/// Each node's weight of edges within its cluster.
struct WeightInside {
  Csr graph;
  const int32_t* clusters;
  double* out;
  SMOOTHCUT_HD void operator()(int64_t row) const {
    double total = 0;
    for (int64_t e = graph.offsets[row] + 1; e < graph.offsets[row + 1]; ++e)
      total += clusters[graph.indices[e]] == clusters[graph.node(row)] ? graph.value(e) : 0;
    out[row] = total;
  }
};

/// A source for BuildRows: each edge once, from its lower end.
struct HigherNeighbours {
  WeightedGraph matrix;
  template <class Emit>
  SMOOTHCUT_HD void operator()(int64_t node, const Emit& emit) const {
    for (int64_t e = matrix.graph.offsets[node] + 1; e < matrix.graph.offsets[node + 1]; ++e) {
      if (matrix.graph.indices[e] > node) emit(matrix.graph.indices[e], static_cast<float>(matrix.weight(e)));
    }
  }
};

struct EntryKeys {
  Csr matrix;
  uint64_t* keys;
  SMOOTHCUT_HD void operator()(int64_t row) const {
    for (int64_t e = matrix.offsets[row]; e < matrix.offsets[row + 1]; ++e) keys[e] = entry_key(row, matrix.indices[e]);
  }
};

}  // namespace smoothcut::ops
