#include "host/io/text/columns.hpp"

#include <algorithm>
#include <cmath>
#include <exception>

#include "host/core/refuse.hpp"
#include "host/core/threads.hpp"
#include "host/io/words.hpp"

namespace smoothcut::io {
namespace {

constexpr size_t kBytesForThread = size_t{1} << 20U;

Records records_of(const Table& table, size_t begin, size_t end) {
  return {table.text, begin, end, table.separator, table.comments};
}

// Moves to the next row of data, and gives it the table's width.
bool next_row(const Table& table, Records& records) {
  while (records.next()) {
    std::vector<std::string_view>& cells = records.cells();
    const bool fits = cells.size() == table.width || table.fits(cells);
    if (records.marked() && (!fits || table.marked == Marked::comment)) continue;
    if (records.marked() && table.marked == Marked::unclear) {
      refuse("line {} starts with {}, which may be a comment or an id; say which with --comments yes or --comments no",
             line_at(table.text, records.offset()), shown(cells[0]));
    }
    if (!fits) {
      refuse("line {} has {} {}, where the table has {} ({})", line_at(table.text, records.offset()), cells.size(),
             cells.size() == 1 ? "cell" : "cells", table.needed, table.layout);
    }
    cells.resize(table.width);
    return true;
  }
  return false;
}

struct Request {
  const Table& table;
  std::span<const size_t> as_keys;
  std::span<const size_t> as_numbers;
  std::string_view remedy;
};

Columns read_piece(const Request& request, size_t begin, size_t end, IdTable& ids) {
  const Table& table = request.table;
  Columns columns;
  // Pages that are reserved and never written cost nothing, and growing would copy.
  const std::string_view piece = table.text.substr(begin, end - begin);
  const size_t most_rows =
      std::min<size_t>(std::count(piece.begin(), piece.end(), '\n'), piece.size() / table.width) + 1;
  reserve_huge(columns.keys, most_rows * request.as_keys.size());
  reserve_huge(columns.numbers, most_rows * request.as_numbers.size());

  std::vector<std::string_view> waiting;
  std::vector<size_t> places;
  std::vector<Key> found;
  const auto look_up = [&] {
    found.resize(waiting.size());
    ids.add_all(waiting, found);
    for (size_t i = 0; i < found.size(); ++i) columns.keys[places[i]] = found[i];
    waiting.clear();
    places.clear();
  };
  for (Records records = records_of(table, begin, end);; ++columns.rows) {
    const bool has_row = next_row(table, records);
    if (records.empty_rows() > 0) columns.gaps.insert(columns.gaps.end(), records.empty_rows(), columns.rows);
    if (!has_row) break;
    const std::vector<std::string_view>& cells = records.cells();
    for (const size_t column : request.as_keys) {
      const std::optional<Key> key = ids.direct_key(cells[column]);
      if (!key) {
        waiting.push_back(cells[column]);
        places.push_back(columns.keys.size());
      }
      columns.keys.push_back(key.value_or(kNoKey));
    }
    if (waiting.size() >= 256 || !records.in_place()) look_up();
    for (const size_t column : request.as_numbers) {
      const std::optional<double> value = table.value(cells[column]);
      if (!value || std::abs(*value) > std::numeric_limits<float>::max())
        refuse_cell(table, line_at(table.text, records.offset()), column, cells[column], request.remedy);
      columns.numbers.push_back(static_cast<float>(*value));
    }
  }
  look_up();
  return columns;
}

// Where each thread starts. A quoted cell may hold a line end, so after a quote no line is known to start a row.
std::vector<size_t> piece_bounds(const Table& table) {
  const std::string_view text = table.text;
  const size_t begin = table.sample.front().offset;
  const size_t pieces = std::min<size_t>(omp_get_max_threads(), (text.size() - begin) / kBytesForThread);
  std::vector<size_t> bounds{begin};
  const size_t quote = pieces > 1 ? text.find('"', begin) : 0;
  for (size_t piece = 1; piece < pieces; ++piece) {
    const size_t end = text.find('\n', begin + (text.size() - begin) / pieces * piece);
    if (end < quote) bounds.push_back(end + 1);
  }
  bounds.push_back(text.size());
  return bounds;
}

template <class T>
std::vector<T> joined(std::vector<Columns>& pieces, std::vector<T> Columns::* member) {
  size_t size = 0;
  for (const Columns& piece : pieces) size += (piece.*member).size();
  std::vector<T> all = std::move(pieces.front().*member);
  reserve_huge(all, size);
  for (Columns& piece : std::span(pieces).subspan(1)) {
    const std::vector<T> part = std::move(piece.*member);
    all.insert(all.end(), part.begin(), part.end());
  }
  return all;
}

// Calls `put(row, key)` for each row.
template <class Put>
void typed_keys(const Column& column, IdTable& ids, const Put& put) {
  if (const auto* texts = std::get_if<Column::Texts>(&column.cells)) {
    std::vector<Key> keys;
    keys.reserve(texts->values.size());
    for (const std::string& value : texts->values) keys.push_back(ids.add(value));
    for (int64_t row = 0; const int32_t place : texts->places) put(row++, place < 0 ? kNoKey : keys[place]);
  } else if (const auto* integers = std::get_if<Column::Integers>(&column.cells)) {
    for (int64_t row = 0; const int64_t id : *integers) put(row++, id == Column::kNoInteger ? kNoKey : ids.add(id));
  } else {
    for (int64_t row = 0, rows = column.rows(); row < rows; ++row) put(row, ids.add(column.text(row)));
  }
}

Columns read_typed(const Request& request, IdTable& ids) {
  const auto& [table, as_keys, as_numbers, remedy] = request;
  Columns columns{table.typed->rows()};
  reserve_huge(columns.keys, columns.rows * as_keys.size());
  columns.keys.resize(columns.rows * as_keys.size());
  columns.numbers.resize(columns.rows * as_numbers.size());
  for (size_t at = 0; at < as_keys.size(); ++at) {
    typed_keys(table.typed->columns[as_keys[at]], ids,
               [&, width = as_keys.size()](int64_t row, Key key) { columns.keys[row * width + at] = key; });
  }
  for (size_t at = 0; at < as_numbers.size(); ++at) {
    const Column& column = table.typed->columns[as_numbers[at]];
    for (int64_t row = 0; row < columns.rows; ++row) {
      std::optional<double> value = column.number(row);
      if (std::isnan(*value)) value = table.value(column.text(row));
      if (!value || std::abs(*value) > std::numeric_limits<float>::max())
        refuse_cell(table, row + 1, as_numbers[at], column.text(row), remedy);
      columns.numbers[row * as_numbers.size() + at] = static_cast<float>(*value);
    }
  }
  return columns;
}

}  // namespace

Columns read_columns(const Table& table, std::span<const size_t> as_keys, std::span<const size_t> as_numbers,
                     IdTable& ids, std::string_view remedy) {
  if (table.typed) return read_typed({table, as_keys, as_numbers, remedy}, ids);
  const std::vector<size_t> bounds = piece_bounds(table);
  const size_t count = bounds.size() - 1;
  std::vector<Columns> pieces(count);
  std::vector<IdTable> own_ids(count, IdTable(ids.direct()));
  std::vector<std::exception_ptr> errors(count);
#pragma omp parallel for if (count > 1)
  for (size_t piece = 0; piece < count; ++piece) {
    try {
      pieces[piece] = read_piece({table, as_keys, as_numbers, remedy}, bounds[piece], bounds[piece + 1],
                                 piece == 0 ? ids : own_ids[piece]);
    } catch (...) {
      errors[piece] = std::current_exception();
    }
  }
  int64_t rows = 0;
  std::vector<int64_t> gaps(table.sample.front().empty_rows, 0);
  for (size_t piece = 0; piece < count; ++piece) {
    if (errors[piece]) std::rethrow_exception(errors[piece]);
    for (const int64_t gap : pieces[piece].gaps) gaps.push_back(rows + gap);
    rows += pieces[piece].rows;
    // In the file's order, so that keys do not depend on the number of threads.
    const std::vector<Key> shared = ids.add_all(own_ids[piece]);
    if (shared.empty()) continue;
#pragma omp parallel for
    for (Key& key : pieces[piece].keys) key = key < 0 && key != kNoKey ? shared[~key] : key;
  }
  return {rows, joined(pieces, &Columns::keys), joined(pieces, &Columns::numbers), gaps};
}

int64_t fill_with_medians(std::span<float> numbers, size_t width) {
  std::vector<bool> has_gaps(width);
  int64_t gaps = 0;
  for (size_t at = 0; at < numbers.size(); ++at) {
    if (!std::isnan(numbers[at])) continue;
    has_gaps[at % width] = true;
    ++gaps;
  }
  for (size_t column = 0; column < width; ++column) {
    if (!has_gaps[column]) continue;
    std::vector<float> present;
    for (size_t at = column; at < numbers.size(); at += width) {
      if (!std::isnan(numbers[at])) present.push_back(numbers[at]);
    }
    if (present.empty()) present = {1};  // So that edges without any weight stay edges.
    // The lower of two middle values, so that a column of 0 and 1 stays one.
    const auto median = present.begin() + (std::ssize(present) - 1) / 2;
    std::ranges::nth_element(present, median);
    for (size_t at = column; at < numbers.size(); at += width)
      numbers[at] = std::isnan(numbers[at]) ? *median : numbers[at];
  }
  return gaps;
}

int64_t line_of_row(const Table& table, int64_t row) {
  if (table.typed) return row + 1;
  Records records = records_of(table, table.sample.front().offset, table.text.size());
  for (int64_t passed = 0; passed <= row; ++passed) next_row(table, records);
  return line_at(table.text, records.offset());
}

void refuse_cell(const Table& table, int64_t line, size_t column, std::string_view cell, std::string_view remedy) {
  const std::string place = fmt::format("line {} has {} in {}", line, shown(cell), table.title(column));
  if (table.value(cell)) refuse("{}, which is infinite as a 32-bit number", place);
  const bool comma = table.decimal == ',';
  if (to_number(cell, comma ? '.' : ',')) {
    refuse("{}; if that is a decimal {}, say --decimal {}, and if it separates thousands, remove it", place,
           comma ? "point" : "comma", comma ? "point" : "comma");
  }
  refuse("{}, where a plain number is needed{}", place, remedy);
}

}  // namespace smoothcut::io
