// The part of the seam that finds nearest rows without storing their distances.
#pragma once

#include "kernels/ops/neighbours.hpp"

namespace smoothcut {

/// Rows in groups: group g has the places from offsets[g] up to offsets[g + 1].
struct RowGroups {
  int64_t places = 0;
  const int32_t* rows = nullptr;     ///< The row at each place. Without them, each place is its own row.
  const int64_t* offsets = nullptr;  ///< Without them the groups are of one size.
  int64_t groups = 1;

  SMOOTHCUT_HD int32_t row(int64_t place) const { return rows == nullptr ? static_cast<int32_t>(place) : rows[place]; }
  SMOOTHCUT_HD int64_t begin(int64_t group) const {
    return offsets == nullptr ? group * (places / groups) : offsets[group];
  }
};

/// Offers each group's candidates to the lists of that group's queries. A list keeps its least keys, ascending.
/// Squared distances are summed from differences, column by column, so equal rows are at exactly zero, an offset
/// costs no precision, and no result depends on the tiles. The rows of both matrices are aligned as in a MatrixBuffer.
struct NearestSearch {
  enum class Start : std::uint8_t {
    empty,
    kept,    ///< The lists hold other candidates already.
    beyond,  ///< Empty, and only for keys beyond the last that a list holds now: its next page.
  };

  ConstMatrix queries;                ///< By row.
  RowGroups query_groups;             ///< No row is listed twice.
  ConstMatrix candidates;             ///< By place.
  RowGroups candidate_groups;         ///< Within a group the rows ascend.
  MatrixOf<ops::NeighbourKey> lists;  ///< By the query's row.
  Start start = Start::empty;
  bool skip_own_row = false;

  static constexpr int64_t kTile = 64;

  /// Up to kTile queries of one group.
  struct Tile {
    int64_t first_query;
    int64_t queries;
    int64_t first_candidate;
    int64_t end_candidate;
  };

  /// Group g's tiles are numbered from begin(g) / kTile + g, which takes no scan, and leaves some tiles empty.
  SMOOTHCUT_HD int64_t tiles() const { return query_groups.places / kTile + query_groups.groups; }
  SMOOTHCUT_HD Tile tile(int64_t index) const {
    const auto first_tile = [&](int64_t group) { return query_groups.begin(group) / kTile + group; };
    int64_t group = 0;
    for (int64_t end = query_groups.groups; end - group > 1;) {
      const int64_t middle = (group + end) / 2;
      (first_tile(middle) <= index ? group : end) = middle;
    }
    const int64_t first = query_groups.begin(group) + (index - first_tile(group)) * kTile;
    return {first, lesser(int64_t{kTile}, query_groups.begin(group + 1) - first), candidate_groups.begin(group),
            candidate_groups.begin(group + 1)};
  }
};

}  // namespace smoothcut
