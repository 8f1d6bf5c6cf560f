// Graphs from points and from places, and the offsets of batches.
#pragma once

#include <cstring>

#include "kernels/ops/math.hpp"
#include "kernels/ops/random.hpp"

namespace smoothcut::ops {

/// A hash of the row's values above its number. The top bit is set, since zero is no key.
struct KeyByValues {
  ConstMatrix points;
  Random random;
  uint64_t* keys;
  SMOOTHCUT_HD void operator()(int64_t row) const {
    uint64_t hash = 0;
    for (int64_t j = 0; j < points.cols; ++j)
      hash = random.bits(static_cast<int64_t>(hash + bits_of(points(row, j) + 0.0F)));  // Which turns -0 into 0.
    keys[row] = (hash | 0x80000000U) << 32U | static_cast<uint64_t>(row);
  }
};

/// From the sorted keys, the lowest row that equals each. A row whose hash only collides stands for itself.
struct FindOriginals {
  ConstMatrix points;
  const uint64_t* keys;
  int32_t* originals;
  int32_t* is_original;
  SMOOTHCUT_HD void operator()(int64_t i) const {
    const auto row = static_cast<int32_t>(keys[i]);
    const uint64_t hash = keys[i] >> 32U << 32U;
    int32_t original = i > 0 && keys[i - 1] >= hash ? static_cast<int32_t>(keys[count_below(keys, i, hash)]) : row;
    for (int64_t j = 0; j < points.cols && original != row; ++j) {
      if (points(row, j) != points(original, j)) original = row;
    }
    originals[row] = original;
    is_original[row] = original == row ? 1 : 0;
  }
};

/// Replaces each row by its place in an ascending list.
struct PlaceInList {
  const int32_t* list;
  int64_t size;
  int32_t* rows;
  SMOOTHCUT_HD void operator()(int64_t i) const { rows[i] = static_cast<int32_t>(count_below(list, size, rows[i])); }
};

/// Turns the lists of the distinct rows into those of all rows. Up to half of a row's list are its own copies, the
/// next and some at random, and the rest are one copy of each nearest distinct row. So copies are neither cut off from
/// the other rows, nor do they make hubs.
struct ListCopies {
  MatrixOf<const int32_t> distinct_lists;
  const int32_t* distinct_of_row;
  const int64_t* offsets;  ///< The copies of each distinct row, ascending.
  const int32_t* copies;
  Random random;
  MatrixOf<int32_t> lists;
  SMOOTHCUT_HD void operator()(int64_t place) const {
    const int32_t row = copies[place];
    const int32_t own = distinct_of_row[row];
    const int64_t size = offsets[own + 1] - offsets[own];
    const int64_t turn = place - offsets[own];
    const int64_t inside = lesser(size - 1, (lists.cols + 1) / 2);
    for (int64_t rank = 0; rank < inside; ++rank) {
      const int64_t step = rank == 0 || inside == size - 1 ? rank : random.below(size - 1, place * lists.cols + rank);
      lists(row, rank) = copies[offsets[own] + (turn + 1 + step) % size];
    }
    for (int64_t rank = inside; rank < lists.cols; ++rank) {
      const int32_t other = distinct_lists(own, rank - inside);
      const int64_t others = other < 0 ? 0 : offsets[other + 1] - offsets[other];
      lists(row, rank) = turn < others * lists.cols ? copies[offsets[other] + (turn + own) % others] : -1;
    }
  }
};

/// Coordinates relative to the first row's, so that float32 loses nothing to their offset.
struct FromFirstPlace {
  MatrixOf<const double> coordinates;
  double scale;
  Matrix out;
  SMOOTHCUT_HD void operator()(int64_t i, int64_t j) const {
    out(i, j) = static_cast<float>((coordinates(i, j) - coordinates(0, j)) * scale);
  }
};

/// The largest difference from the first row, as the bits of a double.
struct FindExtent {
  MatrixOf<const double> coordinates;
  uint64_t* out;
  SMOOTHCUT_HD uint64_t term(int64_t /*segment*/, int64_t i) const {
    double extent = 0;
    for (int64_t j = 0; j < coordinates.cols; ++j)
      extent = greater(extent, fabs(coordinates(i, j) - coordinates(0, j)));
    uint64_t bits = 0;
    memcpy(&bits, &extent, sizeof bits);
    return bits;
  }
  SMOOTHCUT_HD void finish(int64_t /*segment*/, uint64_t bits) const { *out = bits; }
};

/// Stacks the batches along one more axis.
struct BatchHeights {
  const int32_t* batches;
  float gap;
  Matrix out;  ///< One column.
  SMOOTHCUT_HD void operator()(int64_t i) const { out(i, 0) = gap * static_cast<float>(batches[i]); }
};

/// The spacing around a place: the mean, over its neighbours, of the distance to their middle neighbour.
/// The largest is left out, such as that of a corner of a grid. Nothing from `limit` on is a neighbour.
struct LocalSpacing {
  MatrixOf<const int32_t> lists;
  ConstMatrix distances;
  float limit;
  float* out;
  SMOOTHCUT_HD void operator()(int64_t row) const {
    float total = 0;
    float largest = 0;
    float count = 0;
    for (int64_t rank = 0; rank < lists.cols && distances(row, rank) < limit; ++rank) {
      const float distance = lesser(limit, distances(lists(row, rank), (lists.cols - 1) / 2));
      total += lesser(largest, distance);
      largest = greater(largest, distance);
      ++count;
    }
    out[row] = count > 1 ? total / (count - 1) : largest;
  }
};

struct DropLongLinks {
  MatrixOf<int32_t> lists;
  ConstMatrix distances;
  const float* spacings;
  float reach;  ///< In spacings, of the end where they are less.
  float limit;
  SMOOTHCUT_HD void operator()(int64_t row, int64_t rank) const {
    const float length = distances(row, rank);
    if (length >= limit || length > reach * lesser(spacings[row], spacings[lists(row, rank)])) lists(row, rank) = -1;
  }
};

/// The mean of a node's row and those of its neighbours in its own batch.
struct MeanWithinBatch {
  Csr graph;  ///< With its diagonal.
  const int32_t* batches;
  ConstMatrix in;
  Matrix out;
  SMOOTHCUT_HD void operator()(int64_t node, int64_t j) const {
    float total = 0;
    float count = 0;
    for (int64_t e = graph.offsets[node]; e < graph.offsets[node + 1]; ++e) {
      if (batches[graph.indices[e]] != batches[node]) continue;
      total += in(graph.indices[e], j);
      ++count;
    }
    out(node, j) = total / count;
  }
};

/// Picks `each` rows, evenly spread, from every group; -1 from an empty one.
struct SpreadOverGroups {
  const int64_t* offsets;
  const int32_t* members;
  int64_t each;
  int32_t* out;
  SMOOTHCUT_HD void operator()(int64_t group, int64_t i) const {
    const int64_t size = offsets[group + 1] - offsets[group];
    out[group * each + i] = size == 0 ? -1 : members[offsets[group] + (2 * i + 1) * size / (2 * each)];
  }
};

/// Some columns of a one-hot matrix.
struct OneHotFrom {
  const int32_t* labels;
  int64_t first;
  Matrix out;
  SMOOTHCUT_HD void operator()(int64_t i, int64_t j) const { out(i, j) = labels[i] == first + j ? 1 : 0; }
};

/// A row of batch -1 stays as it is.
struct SubtractOffsets {
  ConstMatrix offsets;
  const int32_t* batches;
  Matrix rows;
  SMOOTHCUT_HD void operator()(int64_t i, int64_t j) const {
    if (batches[i] >= 0) rows(i, j) -= offsets(batches[i], j);
  }
};

}  // namespace smoothcut::ops
