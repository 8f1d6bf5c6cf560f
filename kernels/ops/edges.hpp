// A graph that changes is an ascending array of 64-bit keys, one for each edge. Zero is no key, so work marks what
// it drops with zero and leaves the rest to Backend::sort_keys.
#pragma once

#include "kernels/ops/math.hpp"

namespace smoothcut::ops {

SMOOTHCUT_HD uint64_t entry_key(int64_t row, int64_t col) {
  return (static_cast<uint64_t>(row) << 32U | static_cast<uint64_t>(col)) + 1;
}
SMOOTHCUT_HD uint64_t edge_key(int32_t a, int32_t b) { return entry_key(lesser(a, b), greater(a, b)); }
SMOOTHCUT_HD int32_t row_of_key(uint64_t key) { return static_cast<int32_t>((key - 1) >> 32U); }
SMOOTHCUT_HD int32_t col_of_key(uint64_t key) { return static_cast<int32_t>((key - 1) & 0xffffffffU); }

struct SortedKeys {
  const uint64_t* data;
  int64_t size;

  /// The place of the key, or -1.
  SMOOTHCUT_HD int64_t find(uint64_t key) const {
    const int64_t at = count_below(data, size, key);
    return at < size && data[at] == key ? at : -1;
  }
};

/// The pairs i < j <= i + reach among a list of nodes, numbered so that lower numbers are earlier pairs.
struct Band {
  const int32_t* nodes;
  int64_t reach;

  SMOOTHCUT_HD int64_t number(int64_t i, int64_t j) const { return i * reach + j - i - 1; }
  SMOOTHCUT_HD uint64_t edge(int64_t number) const {
    return edge_key(nodes[number / reach], nodes[number / reach + number % reach + 1]);
  }
};

/// Ranks the pairs of a panel, whose first row and first column are both the list's node `first`. A pair that does
/// not beat the floor gets zero.
struct RankPairs {
  ConstMatrix scores;
  int64_t first;
  Band band;
  uint64_t floor;
  uint64_t* ranks;
  SMOOTHCUT_HD void operator()(int64_t i, int64_t j) const {
    const uint64_t rank = ranked_signed(scores(i, j), band.number(first + i, first + j));
    ranks[i * scores.cols + j] = i < j && j - i <= band.reach && rank > floor ? rank : 0;
  }
};

struct DropKnownRanks {
  SortedKeys known;
  Band band;
  uint64_t* ranks;
  SMOOTHCUT_HD void operator()(int64_t i) const {
    if (known.find(band.edge(static_cast<uint32_t>(index_of(ranks[i])))) >= 0) ranks[i] = 0;
  }
};

/// Ranks ascend, and the edges come out best first.
struct EdgesOfRanks {
  const uint64_t* ranks;
  int64_t count;
  Band band;
  uint64_t* edges;
  SMOOTHCUT_HD void operator()(int64_t e) const {
    edges[e] = band.edge(static_cast<uint32_t>(index_of(ranks[count - 1 - e])));
  }
};

/// Keys that sort into each node's list of its edges, by their place.
struct ListEnds {
  const uint64_t* edges;
  uint64_t* ends;
  SMOOTHCUT_HD void operator()(int64_t e) const {
    ends[2 * e] = entry_key(row_of_key(edges[e]), e);
    ends[2 * e + 1] = entry_key(col_of_key(edges[e]), e);
  }
};

/// Drops an edge unless it is among the first `most` of both its ends.
struct CapEdges {
  SortedKeys ends;
  int64_t most;
  uint64_t* edges;
  SMOOTHCUT_HD bool is_late(int32_t node, int64_t e) const {
    const int64_t earlier = ends.find(entry_key(node, e)) - most;
    return earlier >= 0 && row_of_key(ends.data[earlier]) == node;
  }
  SMOOTHCUT_HD void operator()(int64_t e) const {
    if (is_late(row_of_key(edges[e]), e) || is_late(col_of_key(edges[e]), e)) edges[e] = 0;
  }
};

struct DropKnownKeys {
  SortedKeys known;
  uint64_t* keys;
  SMOOTHCUT_HD void operator()(int64_t e) const {
    if (known.find(keys[e]) >= 0) keys[e] = 0;
  }
};

/// Reduces each edge to a rank that is highest for the least similar. With labels, only edges between clusters count.
struct RankUnlikeEdges {
  const uint64_t* edges;
  ConstMatrix points;
  const int32_t* labels;
  uint64_t* ranks;
  SMOOTHCUT_HD double term(int64_t e, int64_t j) const {
    return points(row_of_key(edges[e]), j) * points(col_of_key(edges[e]), j);
  }
  SMOOTHCUT_HD void finish(int64_t e, double dot) const {
    const bool spared = labels != nullptr && labels[row_of_key(edges[e])] == labels[col_of_key(edges[e])];
    ranks[e] = spared ? 0 : ranked_signed(static_cast<float>(-dot), e);
  }
};

/// Replaces each rank by the edge that it stands for, and takes that edge out.
struct TakeRankedEdges {
  uint64_t* ranks;
  uint64_t* edges;
  SMOOTHCUT_HD void operator()(int64_t i) const {
    uint64_t& edge = edges[static_cast<uint32_t>(index_of(ranks[i]))];
    ranks[i] = edge;
    edge = 0;
  }
};

/// Clears the flags of the nodes that have an edge.
struct ClearEnds {
  const uint64_t* edges;
  int32_t* flags;
  SMOOTHCUT_HD void operator()(int64_t e) const { flags[row_of_key(edges[e])] = flags[col_of_key(edges[e])] = 0; }
};

/// Each edge as an entry in the row of each end that is flagged, and otherwise zero.
struct FlaggedEntries {
  const uint64_t* edges;
  const int32_t* flags;
  uint64_t* entries;
  SMOOTHCUT_HD void operator()(int64_t e) const {
    const int32_t low = row_of_key(edges[e]);
    const int32_t high = col_of_key(edges[e]);
    entries[2 * e] = flags[low] != 0 ? entry_key(low, high) : 0;
    entries[2 * e + 1] = flags[high] != 0 ? entry_key(high, low) : 0;
  }
};

/// Two links for each lone node: to its most similar node, and to its most similar original neighbour.
struct LinkLoneNodes {
  const int32_t* lone;
  ConstMatrix scores;
  SortedKeys neighbours;  ///< The original entries in the lone nodes' rows.
  uint64_t* links;
  SMOOTHCUT_HD uint64_t term(int64_t i, int64_t other) const {
    return other != lone[i] ? ranked_signed(scores(i, other), other) : 0;
  }
  SMOOTHCUT_HD void finish(int64_t i, uint64_t nearest) const {
    uint64_t neighbour = 0;
    for (int64_t e = count_below(neighbours.data, neighbours.size, entry_key(lone[i], 0));
         e < neighbours.size && row_of_key(neighbours.data[e]) == lone[i]; ++e)
      neighbour = greater(neighbour, term(i, col_of_key(neighbours.data[e])));
    links[2 * i] = nearest == 0 ? 0 : edge_key(lone[i], index_of(nearest));
    links[2 * i + 1] = neighbour == 0 ? 0 : edge_key(lone[i], index_of(neighbour));
  }
};

/// The entries of A + I: each edge in both directions, then the diagonal.
struct ListEntries {
  SortedKeys edges;
  uint64_t* entries;
  SMOOTHCUT_HD void operator()(int64_t e) const {
    const int64_t node = e - 2 * edges.size;
    const uint64_t key = node < 0 ? edges.data[e / 2] : entry_key(node, node);
    entries[e] = e % 2 == 0 ? key : entry_key(col_of_key(key), row_of_key(key));
  }
};

struct RowOffsets {
  SortedKeys entries;
  int64_t* offsets;
  SMOOTHCUT_HD void operator()(int64_t row) const {
    offsets[row] = count_below(entries.data, entries.size, entry_key(row, 0));
  }
};

/// An edge keeps its original weight, and any other entry weighs 1.
struct UnpackEntries {
  const uint64_t* entries;
  SortedKeys original;
  const float* original_weights;  ///< Null if all are 1.
  int32_t* rows;
  int32_t* indices;
  float* values;
  SMOOTHCUT_HD void operator()(int64_t e) const {
    rows[e] = row_of_key(entries[e]);
    indices[e] = col_of_key(entries[e]);
    const int64_t at = original_weights == nullptr ? -1 : original.find(edge_key(rows[e], indices[e]));
    values[e] = at < 0 ? 1 : original_weights[at];
  }
};

struct InverseRootDegrees {
  Csr matrix;
  float* scales;
  SMOOTHCUT_HD void operator()(int64_t row) const {
    double degree = 0;
    for (int64_t e = matrix.offsets[row]; e < matrix.offsets[row + 1]; ++e) degree += matrix.values[e];
    scales[row] = static_cast<float>(1 / sqrt(degree));
  }
};

/// (1 - mixing) I + mixing D^-1/2 (A + I) D^-1/2
struct NormaliseEntries {
  const int32_t* rows;
  const int32_t* indices;
  const float* scales;
  float mixing;
  float* values;
  SMOOTHCUT_HD void operator()(int64_t e) const {
    values[e] = mixing * values[e] * (scales[rows[e]] * scales[indices[e]]) + (rows[e] == indices[e] ? 1 - mixing : 0);
  }
};

}  // namespace smoothcut::ops
