// Where one file has ids and another has only rows, the ids are row numbers.
#pragma once

#include "host/io/parts.hpp"

namespace smoothcut::io {

/// The number of the first of `rows` rows: 0 if 0 occurs, 1 if `rows` occurs, and otherwise what `fixed` or
/// --index-base says. Throws InputError if that leaves it open, or if an id is not the number of a row.
int index_base(std::span<const Key> ids, int64_t rows, std::optional<int> fixed, const Reading& reading);

/// Throws InputError for ids that have lost digits, unless --allow-unmatched takes them as they are.
void refuse_rounded_ids(const IdList& ids, const Reading& reading);

struct Numbered {
  Matrix matrix;
  int base = 0;
};

/// The adjacency of `rows` nodes, from edges between row numbers. It uses up the edges.
Numbered edges_as_rows(GraphPart& edges, int64_t rows, const Reading& reading);

}  // namespace smoothcut::io
