// Labels or clusters: one a line, or in a table beside the ids.
#include <algorithm>

#include "host/core/refuse.hpp"
#include "host/io/text/node_table.hpp"
#include "host/io/text/readers.hpp"
#include "host/io/words.hpp"

namespace smoothcut::io {
namespace {

// The label column, if an option, its name or the format tells it.
std::optional<size_t> known_label_column(const File& file, const Table& table, const LabelOptions& options) {
  if (options.column.value == "none") refuse("{} is none, so it has nothing to give", options.column.option);
  if (!options.column.value.empty()) return table.require(options.column);
  if (file.extension() == ".content") return table.needed - 1;
  if (const auto cluster = table.find("cluster"); cluster && options.are_clusters) return cluster;
  const std::vector<size_t> named = named_label_columns(table);
  if (named.size() > 1) {
    refuse("both {} and {} may be meant; say which with {}", table.title(named[0]), table.title(named[1]),
           options.column.option);
  }
  return named.empty() ? std::nullopt : std::optional(named[0]);
}

// clusters.csv puts an apostrophe before an id that a spreadsheet would take for a formula.
void unguard(KeyColumn& column, IdTable& ids) {
  for (Key& key : column.keys) {
    if (key >= 0) continue;
    const std::string text = ids.text(key);
    const size_t sign = text.find_first_not_of('\'');
    if (sign > 0 && sign != std::string::npos && text.find_first_of("=+-@\t\r") == sign) key = ids.add(text.substr(1));
  }
  column.distinct = IdList(column.keys);
}

// The only column that is left beside the ids.
KeyColumn& remaining_column(const Table& table, std::vector<KeyColumn>& columns, const KeyColumn* ids,
                            std::string_view option) {
  std::vector<KeyColumn*> left;
  for (KeyColumn& column : columns) {
    if (&column != ids) left.push_back(&column);
  }
  const auto is_index = [&](const KeyColumn* column) {
    return is_named_id(table, column->column) && column->nearly_unique();
  };
  if (!std::ranges::all_of(left, is_index)) std::erase_if(left, is_index);
  if (left.empty()) refuse("it has only ids");
  if (left.size() == 1) return *left.front();
  Cells names;
  for (const KeyColumn* column : left) names.push_back(table.name(column->column));
  refuse("any of {} may be meant; say which with {}", listed(names), option);
}

}  // namespace

LabelPart read_label_table(const File& file, const LabelOptions& options, Reading& reading) {
  const Table table = open_node_table(file, options.header, true, reading);
  const std::optional<size_t> known = known_label_column(file, table, options);
  const bool find_ids = options.id_column.value.empty();
  const size_t given_ids = find_ids ? table.width : table.require(options.id_column).value_or(table.width);

  std::vector<size_t> wanted;
  for (size_t column = 0; column < table.width; ++column) {
    const bool may_serve = !known || (find_ids && may_hold_ids(table, column, reading));
    if (column == known || column == given_ids || (may_serve && !table.is_void(column))) wanted.push_back(column);
  }
  const Columns read = read_columns(table, wanted, {}, reading.ids);
  std::vector<KeyColumn> columns = key_columns(read, wanted, reading.ids);
  const auto at = [&](size_t column) { return &*std::ranges::find(columns, column, &KeyColumn::column); };
  std::vector<KeyColumn*> candidates;
  for (KeyColumn& column : columns) {
    if (options.are_clusters) unguard(column, reading.ids);
    if (find_ids && columns.size() > 1 && column.column != known) candidates.push_back(&column);
  }
  const KeyColumn* ids =
      given_ids < table.width ? at(given_ids) : find_id_column(table, candidates, options.id_column.option, reading);
  const KeyColumn& label = known ? *at(*known) : remaining_column(table, columns, ids, options.column.option);

  std::vector<int32_t> rows;
  if (ids != nullptr)
    rows = first_rows(table, *ids, [&](int64_t a, int64_t b) { return label.keys[a] == label.keys[b]; }, "", reading);
  LabelPart labels = labels_in(table, label, rows, reading.ids);

  if (ids == nullptr) labels.gaps = read.gaps;

  reading.file().format = "table, " + table.layout;
  if (ids != nullptr) {
    labels.ids = ids->distinct;
    reading.file().parts.push_back({table.name(ids->column), "id"});
  }
  reading.file().parts.push_back({table.name(label.column), options.are_clusters ? "cluster" : "label"});
  return labels;
}

}  // namespace smoothcut::io
