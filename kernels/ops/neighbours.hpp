// Lists of nearest rows, and the light steps of the search that fills them.
#pragma once

#include "kernels/ops/math.hpp"

namespace smoothcut::ops {

/// A squared distance above a row's number, so that the least key is the nearest row, and the lowest on ties.
using NeighbourKey = int64_t;
/// Row -1, infinitely far away.
inline constexpr NeighbourKey kNoNeighbour = 0x7f800000ffffffff;

SMOOTHCUT_HD NeighbourKey neighbour_key(float square, int32_t row) {
  return static_cast<NeighbourKey>(uint64_t{bits_of(square)} << 32U | static_cast<uint32_t>(row));
}
SMOOTHCUT_HD int32_t neighbour_row(NeighbourKey key) { return static_cast<int32_t>(key); }
SMOOTHCUT_HD float neighbour_square(NeighbourKey key) {
  return float_of(static_cast<uint32_t>(static_cast<uint64_t>(key) >> 32U));
}

/// The largest squared distance that may enter a list with this last key. A list full of a row's own copies takes
/// no more, or a million equal rows would cost a million squared.
SMOOTHCUT_HD float admission_bound(NeighbourKey last) {
  return neighbour_square(last) > 0 ? neighbour_square(last) : -1;
}

struct UnpackNeighbours {
  MatrixOf<const NeighbourKey> lists;
  MatrixOf<int32_t> rows;
  Matrix distances;
  SMOOTHCUT_HD void operator()(int64_t i, int64_t j) const {
    rows(i, j) = neighbour_row(lists(i, j));
    distances(i, j) = sqrtf(neighbour_square(lists(i, j)));
  }
};

/// Moves each centre to the mean of its members. One without members stays.
struct MeanOfMembers {
  ConstMatrix points;
  const int64_t* offsets;
  const int32_t* members;
  Matrix centres;
  SMOOTHCUT_HD void operator()(int64_t cell, int64_t j) const {
    double total = 0;
    for (int64_t at = offsets[cell]; at < offsets[cell + 1]; ++at) total += points(members[at], j);
    const int64_t size = offsets[cell + 1] - offsets[cell];
    if (size > 0) centres(cell, j) = static_cast<float>(total / static_cast<double>(size));
  }
};

/// A row visits a cell if  |x - centre| - |x - own centre| < slack |x - last neighbour|.
/// By the triangle inequality, a slack of 2 reaches every cell that can hold a neighbour.
struct Visits {
  MatrixOf<const NeighbourKey> lists;
  const float* to_own_centre;

  SMOOTHCUT_HD float slack_needed(int64_t row, float square_to_centre) const {
    const float radius = sqrtf(neighbour_square(lists(row, lists.cols - 1)));
    return radius > 0 ? (sqrtf(square_to_centre) - to_own_centre[row]) / radius : INFINITY;
  }
};

/// For rows whose lists are exact: the slack that would have found each neighbour.
struct NeededSlack {
  Visits visits;
  const int32_t* rows;
  ConstMatrix points;
  ConstMatrix centres;
  const int32_t* cells;
  Matrix out;
  SMOOTHCUT_HD void operator()(int64_t i, int64_t rank) const {
    const int32_t row = rows[i];
    const int32_t neighbour = neighbour_row(visits.lists(row, rank));
    const int32_t cell = cells[neighbour < 0 ? row : neighbour];
    float square = 0;
    for (int64_t j = 0; j < points.cols; ++j)
      square += (points(row, j) - centres(cell, j)) * (points(row, j) - centres(cell, j));
    out(i, rank) = cell == cells[row] ? 0 : visits.slack_needed(row, square);
  }
};

/// The cell that each listed row visits next, or `none` if its search is over.
struct ChooseCell {
  Visits visits;
  const int32_t* rows;
  MatrixOf<const NeighbourKey> next_centres;  ///< One column.
  float slack;
  int32_t none;
  int32_t* out;
  SMOOTHCUT_HD void operator()(int64_t i) const {
    const NeighbourKey next = next_centres(rows[i], 0);
    out[i] = next != kNoNeighbour && visits.slack_needed(rows[i], neighbour_square(next)) < slack ? neighbour_row(next)
                                                                                                  : none;
  }
};

/// The offsets of a matrix with one entry in each row.
struct OneEntryEach {
  int64_t* offsets;
  SMOOTHCUT_HD void operator()(int64_t i) const { offsets[i] = i; }
};

/// Replaces each place in a list by what the list holds there.
struct LookUpRows {
  const int32_t* list;
  int32_t* places;
  SMOOTHCUT_HD void operator()(int64_t i) const { places[i] = list[places[i]]; }
};

/// A source for BuildRows: the places of a list that are filled.
struct ListedNeighbours {
  MatrixOf<const int32_t> rows;
  template <class Emit>
  SMOOTHCUT_HD void operator()(int64_t row, const Emit& emit) const {
    for (int64_t j = 0; j < rows.cols; ++j) {
      if (rows(row, j) >= 0) emit(rows(row, j), 1);
    }
  }
};

}  // namespace smoothcut::ops
