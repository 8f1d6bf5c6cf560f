// What tables with a row for each node have in common: a header, an id column, and rows that repeat.
#pragma once

#include "host/io/text/columns.hpp"

namespace smoothcut::io {

Table open_node_table(const File& file, const Given& header, bool phrases, Reading& reading);

/// One column, read as text.
struct KeyColumn {
  size_t column = 0;
  std::vector<Key> keys;
  IdList distinct;

  bool nearly_unique() const;
};

/// One of the columns for which `read_columns` gave keys.
KeyColumn key_column(const Columns& columns, std::span<const size_t> which, size_t index, IdTable& ids);
/// All of them.
std::vector<KeyColumn> key_columns(const Columns& columns, std::span<const size_t> which, IdTable& ids);

/// Whether its name says that it holds ids. The unnamed first column of pandas and R does.
bool is_named_id(const Table& table, size_t column);
/// The columns whose names say that they hold labels.
std::vector<size_t> named_label_columns(const Table& table);

/// Whether the sample leaves it possible that this column holds the nodes' ids.
bool may_hold_ids(const Table& table, size_t column, const Reading& reading);
/// The one whose ids are the graph's, or one that was meant to be, or null. Throws InputError if that is in doubt.
KeyColumn* find_id_column(const Table& table, const std::vector<KeyColumn*>& candidates, std::string_view option,
                          const Reading& reading);

/// The first row of each id. Throws InputError, citing both lines, for two rows with one id that are not `alike`.
std::vector<int32_t> first_rows(const Table& table, const KeyColumn& ids,
                                const std::function<bool(int64_t, int64_t)>& alike, std::string_view remedy,
                                Reading& reading);

/// The labels in a column: in these rows or, without any, in all.
LabelPart labels_in(const Table& table, KeyColumn column, std::span<const int32_t> rows, IdTable& ids);

}  // namespace smoothcut::io
