#include "host/io/text/columns.hpp"

#include <algorithm>
#include <cmath>
#include <exception>

#include "host/core/refuse.hpp"
#include "host/core/threads.hpp"
#include "host/io/columns/cells.hpp"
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
};

// What the cells of a column of numbers are like. Plain ones are converted as they come.
enum Seen : std::uint8_t { whole = 1, fraction = 2, maybe_thousands = 4, not_plain = 8 };

bool needs_another_look(unsigned seen) { return seen >= not_plain || seen == (whole | maybe_thousands); }

float plain_number(const Table& table, std::string_view cell, std::uint8_t& seen) {
  const std::optional<double> value = table.value(cell);
  if (!value || std::abs(*value) > std::numeric_limits<float>::max()) {
    seen |= not_plain;
    return 0;
  }
  if (cell.size() > 4 && cell[cell.size() - 4] == table.decimal && std::abs(*value) >= 1 && std::abs(*value) < 1000) {
    seen |= maybe_thousands;
  } else if (std::abs(*value) > 0) {
    seen |= static_cast<float>(*value) == std::trunc(static_cast<float>(*value)) ? whole : fraction;
  }
  return static_cast<float>(*value);
}

Columns read_piece(const Request& request, size_t begin, size_t end, IdTable& ids, std::vector<std::uint8_t>& seen) {
  const Table& table = request.table;
  Columns columns;
  seen.resize(request.as_numbers.size() + 64);  // So that no two threads write to one cache line.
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
    for (size_t at = 0; const size_t column : request.as_numbers)
      columns.numbers.push_back(plain_number(table, cells[column], seen[at++]));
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

// These two leave to their caller the columns of numbers that they list as `odd`.
Columns read_typed(const Request& request, IdTable& ids, std::vector<size_t>& odd) {
  const auto& [table, as_keys, as_numbers] = request;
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
    bool is_odd =
        std::holds_alternative<Column::Texts>(column.cells) || std::holds_alternative<Column::Vectors>(column.cells);
    for (int64_t row = 0; row < columns.rows && !is_odd; ++row)
      is_odd = std::isinf(columns.numbers[row * as_numbers.size() + at] = static_cast<float>(column.number(row)));
    if (is_odd) odd.push_back(at);
  }
  return columns;
}

Columns read_text(const Request& request, IdTable& ids, std::vector<size_t>& odd) {
  const Table& table = request.table;
  const std::vector<size_t> bounds = piece_bounds(table);
  const size_t count = bounds.size() - 1;
  std::vector<Columns> pieces(count);
  std::vector<IdTable> own_ids(count, IdTable(ids.direct()));
  std::vector<std::vector<std::uint8_t>> seen(count);
  std::vector<std::exception_ptr> errors(count);
#pragma omp parallel for if (count > 1)
  for (size_t piece = 0; piece < count; ++piece) {
    try {
      pieces[piece] =
          read_piece(request, bounds[piece], bounds[piece + 1], piece == 0 ? ids : own_ids[piece], seen[piece]);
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
  for (size_t at = 0; at < request.as_numbers.size(); ++at) {
    unsigned all = 0;
    for (const std::vector<std::uint8_t>& own : seen) all |= own[at];
    if (needs_another_look(all)) odd.push_back(at);
  }
  return {rows, joined(pieces, &Columns::keys), joined(pieces, &Columns::numbers), gaps};
}

}  // namespace

Columns read_columns(const Table& table, std::span<const size_t> as_keys, std::span<const size_t> as_numbers,
                     IdTable& ids, std::string_view remedy) {
  const auto read = table.typed ? read_typed : read_text;
  std::vector<size_t> odd;
  Columns columns = read({table, as_keys, as_numbers}, ids, odd);
  if (odd.empty()) return columns;

  std::vector<size_t> again(odd.size());
  std::ranges::transform(odd, again.begin(), [&](size_t at) { return as_numbers[at]; });
  IdTable spellings(0);
  const Columns spelled = read({table, again}, spellings, odd);
  const EncodingOptions options = cell_options(table);
  for (size_t at = 0; at < odd.size(); ++at) {
    const Column column{table.name(again[at]), texts_of(spelled, at, odd.size(), spellings)};
    for (int64_t row = 0; const double value : needed_numbers(column, options, remedy))
      columns.numbers[row++ * as_numbers.size() + odd[at]] = static_cast<float>(value);
  }
  return columns;
}

Column::Texts texts_of(const Columns& columns, size_t index, size_t width, const IdTable& ids) {
  IdList distinct;
  std::vector<int32_t> places(columns.rows);
  for (int64_t row = 0; row < columns.rows; ++row) {
    const Key key = columns.keys[row * width + index];
    places[row] = key == kNoKey ? -1 : distinct.add(key);
  }
  std::vector<std::string> values;
  values.reserve(distinct.size());
  for (const Key key : distinct.keys()) values.push_back(ids.text(key));
  return {std::move(places), std::move(values)};
}

EncodingOptions cell_options(const Table& table) {
  // Semicolons between cells go with either mark.
  EncodingOptions options{.decimal = table.given_decimal, .likely_decimal = table.separator == ';' ? '\0' : '.'};
  options.place = [&table](int64_t row) { return fmt::format("line {}", line_of_row(table, row)); };
  for (const SampleRow& row : table.sample) {
    for (const std::string& cell : row.cells) {
      if (table.typed || cell.find_first_of(".,") == std::string::npos) continue;
      const bool takes_point = to_dressed_number(cell, '.').has_value();
      if (takes_point == to_dressed_number(cell, ',').has_value()) continue;
      options.likely_decimal = takes_point ? '.' : ',';
      return options;
    }
  }
  return options;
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

}  // namespace smoothcut::io
