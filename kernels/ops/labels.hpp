// Arrays that give each node a cluster, or -1 for none.
#pragma once

#include "kernels/ops/atomics.hpp"
#include "kernels/ops/edges.hpp"

namespace smoothcut::ops {

template <class T>
struct Iota {
  T* out;
  int64_t first = 0;
  SMOOTHCUT_HD void operator()(int64_t i) const { out[i] = static_cast<T>(first + i); }
};

/// out[i] = table[in[i]], where -1 stays. It renumbers clusters, and gathers the labels of listed nodes.
struct LookUp {
  const int32_t* in;
  const int32_t* table;
  int32_t* out;
  SMOOTHCUT_HD void operator()(int64_t i) const { out[i] = in[i] < 0 ? -1 : table[in[i]]; }
};

/// The reverse: table[in[i]] = the least of values[i], or without them of i. The table starts high.
struct LeastByLabel {
  const int32_t* in;
  const int32_t* values;
  int32_t* table;
  SMOOTHCUT_HD void operator()(int64_t i) const {
    if (in[i] >= 0) lower_to(table[in[i]], values == nullptr ? static_cast<int32_t>(i) : values[i]);
  }
};

/// Adds each node's amount, or 1, to its cluster's total. Runs of nodes take the rows of `totals` in turn, so that
/// threads do not wait for one another where clusters are few.
struct AddByLabel {
  const int32_t* labels;
  const int64_t* amounts;
  MatrixOf<int64_t> totals;
  SMOOTHCUT_HD void operator()(int64_t i) const {
    if (labels[i] >= 0) add_to(totals((i >> 11) & (totals.rows - 1), labels[i]), amounts == nullptr ? 1 : amounts[i]);
  }
};

/// Adds the other rows to the first.
struct FoldRows {
  MatrixOf<int64_t> totals;
  SMOOTHCUT_HD void operator()(int64_t c) const {
    for (int64_t row = 1; row < totals.rows; ++row) totals(0, c) += totals(row, c);
  }
};

struct ToFixedPoint {
  const float* values;
  double unit;
  int64_t* out;
  SMOOTHCUT_HD void operator()(int64_t i) const { out[i] = static_cast<int64_t>(values[i] * unit); }
};

/// out[c] = 0 if totals[c] is at least `least`, and otherwise -1.
struct AtLeast {
  const int64_t* totals;
  int64_t least;
  int32_t* out;
  SMOOTHCUT_HD void operator()(int64_t c) const { out[c] = totals[c] >= least ? 0 : -1; }
};

/// numbers[listed[i]] = i
struct NumberListed {
  const int32_t* listed;
  int32_t* numbers;
  SMOOTHCUT_HD void operator()(int64_t i) const { numbers[listed[i]] = static_cast<int32_t>(i); }
};

/// Takes a node out of its cluster if its group has -1 in `kept`.
struct KeepGroups {
  const int32_t* groups;
  const int32_t* kept;
  int32_t* labels;
  SMOOTHCUT_HD void operator()(int64_t i) const { labels[i] = groups[i] >= 0 && kept[groups[i]] >= 0 ? labels[i] : -1; }
};

/// Gives a node without a cluster `offset` plus its other label.
struct PlaceRest {
  const int32_t* others;
  int32_t offset;
  int32_t* labels;
  SMOOTHCUT_HD void operator()(int64_t i) const { labels[i] = labels[i] < 0 ? offset + others[i] : labels[i]; }
};

/// The members of a cluster that `sizes` shows to be empty go back to it.
struct RestoreEmptied {
  const int32_t* before;
  const int64_t* sizes;
  int32_t* after;
  SMOOTHCUT_HD void operator()(int64_t i) const { after[i] = sizes[before[i]] == 0 ? before[i] : after[i]; }
};

/// Counts the nodes that have each pair of labels.
struct CountPairs {
  const int32_t* first;
  const int32_t* second;
  MatrixOf<int64_t> counts;
  SMOOTHCUT_HD void operator()(int64_t i) const {
    if (first[i] >= 0 && second[i] >= 0) add_to(counts(first[i], second[i]), 1);
  }
};

/// The place of each node's two labels among the sorted keys of a matrix that has an entry for each such pair.
struct FindPairs {
  const int32_t* first;
  const int32_t* second;
  const int64_t* offsets;
  const uint64_t* keys;
  int32_t* out;
  SMOOTHCUT_HD void operator()(int64_t i) const {
    const int64_t begin = offsets[first[i]];
    const int64_t length = offsets[first[i] + 1] - begin;
    out[i] = static_cast<int32_t>(begin + count_below(keys + begin, length, entry_key(first[i], second[i])));
  }
};

struct CountChanges {
  const int32_t* before;
  const int32_t* after;
  double* out;
  SMOOTHCUT_HD double term(int64_t /*segment*/, int64_t i) const { return before[i] != after[i] ? 1 : 0; }
  SMOOTHCUT_HD void finish(int64_t /*segment*/, double total) const { *out = total; }
};

/// The largest of some squares, which is NaN if any is.
struct LargestSquare {
  const float* squares;
  float* out;
  SMOOTHCUT_HD uint64_t term(int64_t /*segment*/, int64_t i) const { return bits_of(squares[i]) & 0x7fffffffU; }
  SMOOTHCUT_HD void finish(int64_t /*segment*/, uint64_t bits) const { *out = float_of(static_cast<uint32_t>(bits)); }
};

}  // namespace smoothcut::ops
