#include "host/io/text/node_table.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "host/core/refuse.hpp"
#include "host/io/words.hpp"

namespace smoothcut::io {
namespace {

bool is_graph_id(const std::string& cell, const Reading& reading) { return reading.in_graph(reading.ids.find(cell)); }

// pandas numbers the columns of a bare array from 0.
std::optional<bool> is_numbered_header(const Table& table, const Cells& cells) {
  const size_t first = to_number(cells[0]) ? 0 : 1;
  size_t run = 0;
  while (first + run < table.needed && cells[first + run] == std::to_string(run)) ++run;
  for (size_t column = first + run; column < table.needed; ++column) {
    if (to_number(cells[column])) return false;
  }
  if (run == 0) return false;
  bool all_pointed = table.sample.size() > 1;
  for (const SampleRow& row : std::span(table.sample).subspan(table.sample.size() / 2)) {
    const std::string& cell = row.cells[std::min(first, row.cells.size() - 1)];
    all_pointed = all_pointed && cell.find(table.decimal) != std::string::npos;
  }
  if (run >= 5 || (first == 0 && all_pointed)) return true;
  return run >= 3 ? std::nullopt : std::optional(false);
}

struct Words {
  size_t numeric = 0;       // Columns of numbers.
  size_t over_numbers = 0;  // Those in which the row has a word.
};

Words words_in(const Table& table, const Cells& cells, const Reading& reading) {
  Words words;
  for (size_t column = 0; column < table.needed; ++column) {
    if (!table.is_numeric(column)) continue;
    ++words.numeric;
    if (!table.value(cells[column]) && !is_graph_id(cells[column], reading)) ++words.over_numbers;
  }
  return words;
}

bool names_node_columns(const Table& table, const SampleRow& row, const Reading& reading) {
  if (table.needed > 1 && std::cmp_less(row.cells.size() - std::ranges::count(row.cells, ""), 2)) return false;
  const auto is_role = [&](const std::string& cell) {
    return (is_id_name(cell) || is_label_name(cell)) && !is_graph_id(cell, reading) && !table.recurs(row, cell);
  };
  if (is_role(row.cells[0])) return true;
  const auto is_number = [](const std::string& cell) { return to_number(cell).has_value(); };
  return std::ranges::any_of(row.cells, is_role) && std::ranges::none_of(row.cells, is_number) &&
         !is_graph_id(row.cells[0], reading);
}

// Whether one column of words is as long as the graph has nodes, and so has no line to spare for a header.
bool has_row_for_each_node(const Table& table, const SampleRow& first, const Reading& reading) {
  if (table.needed > 1 || reading.graph_ids == nullptr) return false;
  int64_t rows = 0;
  for (Records records(table.text, first.offset, table.text.size(), table.separator, table.comments); records.next();)
    ++rows;
  return rows == reading.graph_rows.value_or(reading.graph_ids->size());
}

std::optional<bool> is_node_header(const Table& table, const SampleRow& row, const Reading& reading) {
  const Cells& cells = row.cells;
  const auto has_first = [&](const SampleRow& other) { return &other == &row || !other.cells[0].empty(); };
  if (cells[0].empty() && table.needed > 1 && std::ranges::all_of(table.sample, has_first) &&
      (cells[1] == "0" || !table.value(cells[1]))) {
    return true;
  }
  const Words words = words_in(table, cells, reading);
  const bool starts_with_id = !to_number(cells[0]) && is_graph_id(cells[0], reading);
  if (starts_with_id) return false;
  const std::optional<bool> numbered = is_numbered_header(table, cells);
  if (numbered != false) return numbered;
  if (words.over_numbers > 0) {
    if (to_number(cells[0]) && is_graph_id(cells[0], reading)) return false;
    return 2 * words.over_numbers >= words.numeric ? std::optional(true) : std::nullopt;
  }
  if (words.numeric > 0 || has_row_for_each_node(table, row, reading)) return false;
  return std::none_of(cells.begin(), cells.end(),
                      [&](const std::string& cell) { return is_graph_id(cell, reading) || table.recurs(row, cell); });
}

// Whether the graph can take a table of this many rows in their order.
bool rows_can_serve(int64_t rows, const Reading& reading) {
  if (reading.graph_rows) return rows == *reading.graph_rows;
  const std::optional<NumberRange> range = number_range(reading.graph_ids->keys(), reading.ids);
  return range && range->most <= rows;
}

// A column that does not match the graph, but is plainly one of ids. It must not pass for a feature.
KeyColumn* mismatched_ids(const Table& table, const std::vector<KeyColumn*>& candidates, bool rows_serve,
                          const Reading& reading) {
  for (KeyColumn* candidate : candidates) {
    if (candidate->nearly_unique() && is_named_id(table, candidate->column)) return candidate;
  }
  KeyColumn* const first = candidates.front();
  if (first->column != 0 || !first->nearly_unique()) return nullptr;
  const std::optional<NumberRange> range = number_range(first->distinct.keys(), reading.ids);
  if (!rows_serve) return range || !table.is_numeric(0) ? first : nullptr;
  if (range) return first->distinct.size() > 9 && range->most - range->least < first->distinct.size() ? first : nullptr;
  return (reading.graph_rows || !reading.has_edges) && !table.is_numeric(0) ? first : nullptr;
}

struct Match {
  KeyColumn* column;
  int64_t matched;
};

Match best_of(const Table& table, std::vector<Match> matches, std::string_view option) {
  const auto prefer = [&](const auto& is_better) {
    if (std::ranges::any_of(matches, is_better)) std::erase_if(matches, std::not_fn(is_better));
  };
  prefer([](const Match& match) { return match.column->nearly_unique(); });
  const int64_t most = std::ranges::max(matches, {}, &Match::matched).matched;
  prefer([&](const Match& match) { return 10 * (match.matched + 1) >= 9 * most; });
  prefer([&](const Match& match) {
    return !table.header.empty() && is_id_name(table.header[match.column->column]) &&
           !is_among(simple(table.header[match.column->column]), "unnamed0 index");
  });
  for (const Match& rival : matches) {
    if (rival.column->keys != matches.front().column->keys) {
      refuse("both {} and {} match the graph's ids; say which holds them with {}",
             table.title(matches.front().column->column), table.title(rival.column->column), option);
    }
  }
  return matches.front();
}

}  // namespace

Table open_node_table(const File& file, const Given& header, bool phrases, Reading& reading) {
  if (file.table) return typed_table(file.table);
  Table table = find_dialect(as_text(file.bytes), reading.sources, phrases);
  const bool is_linqs = file.extension() == ".content" && header.value.empty() && !is_id_name(table.sample[0].cells[0]);
  find_header(table,
              {{is_linqs ? "none" : header.value, header.option},
               [&](const Table& open, const SampleRow& row) { return names_node_columns(open, row, reading); },
               [&](const Table& open, const SampleRow& row) { return is_node_header(open, row, reading); }},
              reading);
  return table;
}

bool KeyColumn::nearly_unique() const {
  return 10 * distinct.size() >= 9 * (std::ssize(keys) - std::ranges::count(keys, kNoKey)) && !distinct.empty();
}

KeyColumn key_column(const Columns& columns, std::span<const size_t> which, size_t index, IdTable& ids) {
  KeyColumn column{which[index], std::vector<Key>(columns.rows)};
  for (int64_t row = 0; row < columns.rows; ++row) column.keys[row] = columns.keys[row * which.size() + index];
  column.distinct = distinct_ids(column.keys, ids);
  return column;
}

std::vector<KeyColumn> key_columns(const Columns& columns, std::span<const size_t> which, IdTable& ids) {
  std::vector<KeyColumn> split;
  split.reserve(which.size());
  for (size_t index = 0; index < which.size(); ++index) split.push_back(key_column(columns, which, index, ids));
  return split;
}

bool is_named_id(const Table& table, size_t column) {
  if (table.header.empty() || !(table.header[column].empty() ? column == 0 : is_id_name(table.header[column])))
    return false;
  // A column of fractions called "index" is a measure.
  return !table.is_numeric(column) || std::ranges::none_of(table.sample, [&](const SampleRow& row) {
    const double value = to_number(row.cells[column], table.decimal).value_or(0);
    return value != std::trunc(value);
  });
}

std::vector<size_t> named_label_columns(const Table& table) {
  const bool has_coordinates = std::ranges::find(table.header, "x", simple) != table.header.end();
  std::vector<size_t> columns;
  for (size_t column = 0; column < table.header.size(); ++column) {
    const std::string& name = table.header[column];
    if (is_label_name(name) || (simple(name) == "y" && !has_coordinates)) columns.push_back(column);
  }
  return columns;
}

bool may_hold_ids(const Table& table, size_t column, const Reading& reading) {
  if (is_named_id(table, column)) return true;
  // Any column of a wide table of counts may look like ids, and reading them all as text would be slow.
  constexpr size_t kEndColumns = 16;
  if (column >= kEndColumns && column + kEndColumns < table.width && table.is_numeric(column)) return false;
  std::set<std::string_view> distinct;
  size_t matched = 0;
  for (const SampleRow& row : table.sample) {
    const std::string& cell = row.cells[column];
    const std::optional<int64_t> whole = to_whole(cell);
    const bool known = is_graph_id(cell, reading) || (whole && is_graph_id(std::to_string(*whole), reading));
    if (cell.empty() || (!known && !whole && to_number(cell, table.decimal))) return false;
    matched += known ? 1 : 0;
    distinct.insert(cell);
  }
  return column == 0 || (4 * distinct.size() >= 3 * table.sample.size() && 4 * matched >= table.sample.size());
}

KeyColumn* find_id_column(const Table& table, const std::vector<KeyColumn*>& candidates, std::string_view option,
                          const Reading& reading) {
  if (candidates.empty()) return nullptr;
  if (reading.graph_ids == nullptr) return mismatched_ids(table, candidates, !reading.has_edges, reading);
  const bool rows_serve = rows_can_serve(std::ssize(candidates.front()->keys), reading);
  const int64_t nodes = reading.graph_rows.value_or(reading.graph_ids->size());

  std::vector<Match> matches;
  for (KeyColumn* candidate : candidates) {
    const int64_t matched =
        std::ranges::count_if(candidate->distinct.keys(), [&](Key key) { return reading.in_graph(key); });
    const bool enough = candidate->nearly_unique()
                            ? 2 * matched >= std::min(nodes, candidate->distinct.size())
                            : 2 * matched >= nodes && (!rows_serve || is_named_id(table, candidate->column));
    if (matched > 0 && enough) matches.push_back({candidate, matched});
  }
  if (matches.empty()) return mismatched_ids(table, candidates, rows_serve, reading);

  const auto [best, matched] = best_of(table, matches, option);
  if (rows_serve && matched < nodes && !is_named_id(table, best->column)) {
    refuse("{0} matches {1} of the graph's {2} ids, and may or may not hold them; say which with {3} {4} or {3} none",
           table.title(best->column), matched, nodes, option,
           table.header.empty() || table.header[best->column].empty() ? std::to_string(best->column + 1)
                                                                      : table.name(best->column));
  }
  return best;
}

std::vector<int32_t> first_rows(const Table& table, const KeyColumn& ids,
                                const std::function<bool(int64_t, int64_t)>& alike, std::string_view remedy,
                                Reading& reading) {
  std::vector<int32_t> rows;
  for (int32_t row = 0; row < std::ssize(ids.keys); ++row) {
    const int32_t place = ids.distinct.find(ids.keys[row]);
    if (place < 0) refuse("line {} has no id in {}", line_of_row(table, row), table.title(ids.column));
    if (place == std::ssize(rows)) {
      rows.push_back(row);
    } else if (!alike(rows[place], row)) {
      refuse("lines {} and {} are different rows for the id {}{}", line_of_row(table, rows[place]),
             line_of_row(table, row), shown(reading.ids.text(ids.keys[row])), remedy);
    }
  }
  const int64_t repeats = std::ssize(ids.keys) - std::ssize(rows);
  reading.count("repeated_rows", repeats,
                fmt::format("{}: {} rows repeat earlier ones, and count once", reading.file().path, repeats));
  return rows;
}

LabelPart labels_in(const Table& table, KeyColumn column, std::span<const int32_t> rows, IdTable& ids) {
  std::vector<Key> kept = column.distinct.keys();
  std::ranges::replace_if(kept, [&](Key key) { return key < 0 && is_unlabelled(ids.text(key)); }, kNoKey);
  for (Key& key : column.keys) key = key == kNoKey ? key : kept[column.distinct.find(key)];
  distinct_ids(column.keys, ids);
  LabelPart labels{.column = table.header.empty() ? "" : table.header[column.column]};
  for (const int32_t row : rows) labels.classes.push_back(column.keys[row]);
  if (rows.empty()) labels.classes = std::move(column.keys);
  return labels;
}

}  // namespace smoothcut::io
