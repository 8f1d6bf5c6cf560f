// A table that is a matrix: a row and a column for each node, with names above, beside, both or neither.
#include <cmath>
#include <numeric>
#include <set>

#include "host/core/refuse.hpp"
#include "host/io/kinds.hpp"
#include "host/io/text/columns.hpp"
#include "host/io/text/readers.hpp"
#include "host/io/words.hpp"

namespace smoothcut::io {
namespace {

// A list of edges has up to this many columns of numbers, and a short one may be square by chance.
constexpr size_t kListColumns = 4;

struct Shape {
  const SampleRow* header = nullptr;  // In the sample, for text.
  Cells names;                        // Above the columns of numbers, or none.
  bool has_row_names = false;
  bool has_two_kinds = false;  // Whether rows and columns are different nodes.
};

// Counts no further than is needed to tell that a table is not square.
size_t count_rows(const Table& table, const SampleRow& first) {
  if (table.typed) return table.typed->rows();
  size_t rows = 0;
  for (Records records(table.text, first.offset, table.text.size(), table.separator, table.comments);
       rows <= table.width && records.next();)
    ++rows;
  return rows;
}

// In a list of edges, no column repeats the header.
void refuse_broken_matrix(const Table& table, const Cells& header, std::span<const SampleRow> rows) {
  std::set<std::string> names;
  for (const std::string& name : header) {
    if (!table.value(name)) names.insert(name);
  }
  for (const size_t column : {size_t{0}, table.needed - 1}) {
    std::set<std::string> found;
    for (const SampleRow& row : rows) {
      if (names.contains(row.cells[column])) found.insert(row.cells[column]);
    }
    if (found.size() < 3 || 2 * found.size() <= rows.size()) continue;
    refuse(
        "it looks like a matrix, as column {} repeats the header; but that needs the names in its first column, and "
        "just one row and one column for each",
        column + 1);
  }
}

// `rows` are those of the sample below the header, if there is one.
std::optional<Shape> shape_under(const Table& table, Cells header, std::span<const SampleRow> rows) {
  const auto all_rows = [&](const auto& holds) {
    return std::ranges::all_of(rows, [&](const SampleRow& row) { return holds(row.cells); });
  };
  while (!header.empty() && header.back().empty()) header.pop_back();
  const size_t width = std::max(header.size(), table.needed);
  const auto holds_values = [&](const Cells& cells) {
    return std::all_of(cells.begin() + 1, cells.end(),
                       [&](const std::string& cell) { return table.value(cell).has_value(); });
  };
  if (rows.empty() || width < 3 || !all_rows([&](const Cells& cells) { return table.fits(cells); })) return {};
  const bool are_values = all_rows(holds_values);
  const size_t count = count_rows(table, rows.front());
  const bool starts_with_values = all_rows([&](const Cells& cells) { return table.value(cells[0]).has_value(); });
  const auto is_plainly_square = [&](size_t first) {
    if (!are_values || count + first != width || count < 3) return false;
    for (size_t row = 0; row < rows.size() && count <= kListColumns; ++row) {
      if (table.value(rows[row].cells[std::min(first + row, table.needed - 1)]) != 0) return false;  // The diagonal.
    }
    return true;
  };
  if (header.empty()) {
    if (!is_plainly_square(starts_with_values ? 0 : 1)) return {};
    return Shape{.has_row_names = !starts_with_values};
  }

  if (header.size() + 1 == width) header.insert(header.begin(), "");  // R leaves the corner out.
  if (header.size() != width) return {};
  Shape shape{.names = Cells(header.begin() + 1, header.end()), .has_row_names = true};
  const std::set<std::string> names(shape.names.begin(), shape.names.end());
  std::set<std::string> row_names;
  for (const SampleRow& row : rows) row_names.insert(row.cells[0]);
  const bool are_distinct = row_names.size() == rows.size();
  if (are_distinct && !to_number(header[0]) && count + 1 == width && std::ranges::includes(names, row_names))
    return shape;

  refuse_broken_matrix(table, header, rows);

  bool is_header = std::ranges::none_of(header, [&](const std::string& cell) { return table.value(cell).has_value(); });
  for (size_t column = 0; !is_header && column < width && header[column] == std::to_string(column); ++column)
    is_header = column + 1 == width && width > kListColumns;  // As pandas numbers them.
  if (is_header && starts_with_values && is_plainly_square(0)) return Shape{.names = header};

  // The second column would be taken for ids. But ids are not blank or fractions, nor mostly 0 under distinct words.
  const auto is_no_id = [&](const SampleRow& row) { return to_whole(row.cells[1]).value_or(0) == 0; };
  const bool is_named = header[0].empty() ? !starts_with_values || !table.value(header[1])
                                          : !starts_with_values && !table.value(header[1]);
  shape.has_two_kinds = true;
  if (are_values && are_distinct && is_named && width > 3 &&
      3 * std::ranges::count_if(rows, is_no_id) > std::ssize(rows))
    return shape;
  return {};
}

std::optional<Shape> shape_of(const Table& table, const std::string& given_header) {
  if (table.typed) return shape_under(table, table.header, table.sample);
  const std::span<const SampleRow> rows = table.sample;
  const auto is_title = [&](const SampleRow& row) {
    return given_header.empty() ? row.cells.size() + 1 < table.needed ||
                                      std::cmp_less(row.cells.size() - std::ranges::count(row.cells, ""), 2)
                                : given_header != std::to_string(table.line(row));
  };
  if (const auto first = std::ranges::find_if_not(rows, is_title); first != rows.end()) {
    if (std::optional<Shape> shape = shape_under(table, first->cells, {first + 1, rows.end()})) {
      shape->header = &*first;
      return shape;
    }
  }
  return given_header.empty() || given_header == "none" ? shape_under(table, {}, rows) : std::nullopt;
}

}  // namespace

std::optional<GraphPart> read_adjacency_table(Table table, Reading& reading) {
  const std::optional<Shape> shape = shape_of(table, reading.sources.graph_header);
  if (!shape) return {};
  if (shape->has_two_kinds && reading.sources.bipartite != true) {
    refuse(
        "it looks like a matrix whose rows and columns have different names; say --bipartite yes if they are two kinds "
        "of node, or name the ends of a list with --source-column and --target-column");
  }
  const size_t first = shape->has_row_names ? 1 : 0;
  const size_t width = shape->names.empty() ? table.needed - first : shape->names.size();
  if (!table.typed)
    find_header(table, {{shape->header != nullptr ? std::to_string(table.line(*shape->header)) : "none"}}, reading);
  std::vector<size_t> all(first + width);
  std::iota(all.begin(), all.end(), 0);
  Columns cells = read_columns(table, std::span(all).first(first), std::span(all).subspan(first), reading.ids);
  for (float& value : cells.numbers) value = std::isnan(value) ? 0 : value;
  const Matrix matrix = as_sparse(held(DenseMatrix{cells.rows, static_cast<int64_t>(width), std::move(cells.numbers)}));
  reading.file().format = "matrix, " + table.layout;

  std::vector<Key> above;
  for (const std::string& name : shape->names) above.push_back(reading.ids.add(name));
  const std::vector<Key>& beside = shape->has_row_names ? cells.keys : above;
  const IdList rows(beside);
  if (above.empty()) above = beside;
  const IdList columns(above);
  if (rows.size() != std::ssize(beside) || columns.size() != std::ssize(above))
    refuse("it is a matrix, and some of its rows or columns have no name or the same one");
  if (!shape->has_two_kinds && rows.keys() == columns.keys()) return GraphPart{.matrix = matrix, .ids = rows};

  const auto& entries = std::get<SparseView>(matrix.view);
  GraphPart graph{.ends = places_of(entries), .weights = {entries.values.begin(), entries.values.end()}, .ids = rows};
  for (size_t at = 0; at < graph.ends.size(); ++at) graph.ends[at] = (at % 2 == 0 ? beside : above)[graph.ends[at]];
  for (const Key key : above) graph.ids.add(key);
  if (shape->has_two_kinds) separate_kinds(graph, {"row", "column"}, true, reading);
  return graph;
}

}  // namespace smoothcut::io
