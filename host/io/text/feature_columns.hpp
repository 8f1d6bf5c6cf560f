// Turns a table's columns of numbers and of categories into one matrix.
#pragma once

#include "host/io/text/node_table.hpp"

namespace smoothcut::io {

struct FeatureColumns {
  int64_t rows = 0;
  std::vector<size_t> numeric;  ///< The table's columns that `numbers` holds, row by row.
  std::vector<float> numbers;
  std::vector<const KeyColumn*> categories;
};

/// Adds columns that were read as text and are all numbers. Throws InputError at a cell that is none.
void add_numeric(FeatureColumns& columns, const Table& table, std::span<const KeyColumn* const> added,
                 const IdTable& ids, std::string_view remedy);

/// The numbers, and then a column of 0 and 1 for each category. A missing number takes its column's median, and a
/// missing category the commonest.
FeaturePart assemble(FeatureColumns columns, const Table& table, Reading& reading);

}  // namespace smoothcut::io
