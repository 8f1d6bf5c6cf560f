#include "host/io/text/table.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "host/core/refuse.hpp"
#include "host/io/words.hpp"

namespace smoothcut::io {

std::string Table::name(size_t column) const {
  if (header.empty()) return std::to_string(column + 1);
  return header[column].empty() ? fmt::format("unnamed {}", column + 1) : printable(header[column]);
}

std::string Table::title(size_t column) const {
  return "column " + (header.empty() || header[column].empty() ? std::to_string(column + 1) : shown(header[column]));
}

std::optional<size_t> Table::find(const std::string& name_or_position) const {
  if (name_or_position.empty()) return {};
  auto named = std::ranges::find(header, name_or_position);
  if (named == header.end()) named = std::ranges::find(header, lower(name_or_position), lower);
  if (named != header.end()) return named - header.begin();
  const int64_t position = to_digits(name_or_position).value_or(0);
  if (position < 1 || std::cmp_greater(position, width)) return {};
  return position - 1;
}

std::optional<size_t> Table::require(const Given& given) const {
  const auto& [name_or_position, option] = given;
  if (name_or_position == "none") return {};
  if (const auto column = find(name_or_position)) return column;
  if (header.empty())
    refuse("{} is {}, but it has no header and its columns are 1 to {}", option, shown(name_or_position), width);
  Cells names;
  for (size_t column = 0; column < std::min<size_t>(width, 12); ++column) names.push_back(shown(header[column]));
  refuse("{} is {}, but its columns are {}{}", option, shown(name_or_position), fmt::join(names, ", "),
         names.size() < width ? ", ..." : "");
}

bool Table::is_void(size_t column) const {
  return (header.empty() || header[column].empty()) &&
         std::ranges::all_of(sample, [&](const SampleRow& row) { return row.cells[column].empty(); });
}

std::optional<double> Table::value(std::string_view cell) const {
  if (const std::optional<double> number = to_number(cell, decimal)) return number;
  if (cell.size() > 5) return {};
  const std::string word = lower(cell);
  if (word == "true" || word == "false") return word == "true" ? 1 : 0;
  if (is_missing(cell) || word == "none" || word == "?") return std::nan("");
  return {};
}

bool Table::is_numeric(size_t column) const {
  bool found = false;
  for (const SampleRow& row : std::span(sample).subspan(sample.size() / 2)) {
    if (column >= row.cells.size()) continue;
    const std::optional<double> number = value(row.cells[column]);
    if (!number) return false;
    found = found || !std::isnan(*number);
  }
  return found;
}

bool Table::recurs(const SampleRow& row, std::string_view word) const {
  if (typed) {
    return std::ranges::any_of(sample, [&](const SampleRow& below) {
      return below.offset > row.offset && std::ranges::count(below.cells, word) > 0;
    });
  }
  return mentions(text.substr(std::min(text.size(), text.find_first_of("\r\n", row.offset))), word);
}

bool mentions(std::string_view text, std::string_view word) {
  if (word.empty()) return false;
  const auto is_edge = [&](size_t at) {
    return at >= text.size() || std::string_view("\n\r\t ,;|\"").find(text[at]) != std::string_view::npos;
  };
  for (size_t from = 0; from < text.size();) {
    const void* found = memmem(text.data() + from, text.size() - from, word.data(), word.size());
    if (found == nullptr) break;
    const size_t at = static_cast<const char*>(found) - text.data();
    if ((at == 0 || is_edge(at - 1)) && is_edge(at + word.size())) return true;
    from = at + word.size();
  }
  return false;
}

std::string_view as_text(std::string_view bytes) {
  if (bytes.substr(0, 1024).find('\0') != std::string_view::npos)
    refuse("it is neither UTF-8 text nor a binary format that can be read; save text as UTF-8");
  return bytes.substr(bytes.starts_with("\xef\xbb\xbf") ? 3 : 0);
}

Table typed_table(std::shared_ptr<const smoothcut::Table> columns) {
  validate(*columns);
  if (columns->rows() == 0) refuse("it has no rows");
  Table table{.width = columns->columns.size(), .needed = columns->columns.size(), .layout = "typed columns"};
  table.sample.resize(std::min<size_t>(kSampleRows, columns->rows()));
  for (const Column& column : columns->columns) {
    table.header.push_back(column.name);
    for (int64_t row = 0; row < std::ssize(table.sample); ++row) {
      table.sample[row].cells.push_back(column.text(row));
      table.sample[row].offset = row;
    }
  }
  table.typed = std::move(columns);
  return table;
}

Table bare_table(std::string_view bytes, Reading& reading) {
  Table table = find_dialect(as_text(bytes), reading.sources, false);
  find_header(table, {.given = {"none"}}, reading);
  return table;
}

}  // namespace smoothcut::io
