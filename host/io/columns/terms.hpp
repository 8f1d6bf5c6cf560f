// The levels of a category, and the words of a text.
#pragma once

#include "host/io/columns/cells.hpp"

namespace smoothcut::io {

struct Terms {
  std::vector<std::string> names;
  SparseMatrix counts;  ///< A row for each distinct cell, and a column for each name.
};

/// Spellings that differ only in case or spaces are one level, named by the commonest. Levels that are all whole
/// numbers ascend, and others are in the order of their bytes.
Terms levels_in(const TextCells& cells);
/// The words that at least two rows have, without their case, in the order of their bytes.
Terms words_in(const TextCells& cells);

/// The same two with names that are known. Others are passed over.
SparseMatrix count_levels(const TextCells& cells, std::span<const std::string> names);
SparseMatrix count_words(const TextCells& cells, std::span<const std::string> names);

/// Whether most cells have something between words, or are in a script that needs nothing there.
bool may_have_words(const TextCells& cells);
/// Whether its words say more than its levels, of which it has so many.
bool is_free_text(const TextCells& cells, const Terms& words, int64_t levels);

}  // namespace smoothcut::io
