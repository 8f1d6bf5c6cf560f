// The one pass over a table's rows. Large files are read by all threads.
#pragma once

#include "host/io/text/table.hpp"

namespace smoothcut::io {

/// Some of a table's columns, row by row.
struct Columns {
  int64_t rows = 0;
  std::vector<Key> keys;
  std::vector<float> numbers;  ///< NaN where a cell is missing.
  /// For each empty row that was passed over, the number of rows above it.
  std::vector<int64_t> gaps;
};

/// Numbers may be dressed, as columns/cells.hpp says. Throws InputError, with the line, for a row of another width and
/// for a cell that is no finite number. `remedy` ends the message about a cell that is text.
Columns read_columns(const Table& table, std::span<const size_t> as_keys, std::span<const size_t> as_numbers,
                     IdTable& ids, std::string_view remedy = {});

/// One of the `width` columns that were read as keys.
Column::Texts texts_of(const Columns& columns, size_t index, size_t width, const IdTable& ids);

/// What a table tells of its cells. The result refers to it.
EncodingOptions cell_options(const Table& table);

/// Replaces each NaN in rows of this width by its column's median, and returns how many there were.
int64_t fill_with_medians(std::span<float> numbers, size_t width);

/// The line of a row of data. It reads the file again, so it is for messages.
int64_t line_of_row(const Table& table, int64_t row);

}  // namespace smoothcut::io
