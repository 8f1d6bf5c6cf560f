// Where a table starts: titles, then perhaps a header, then data.
#include <algorithm>

#include "host/core/refuse.hpp"
#include "host/io/text/table.hpp"
#include "host/io/words.hpp"

namespace smoothcut::io {
namespace {

constexpr size_t kMostTitleRows = 10;

bool has_no_number(const Cells& cells) {
  return std::ranges::none_of(cells, [](const std::string& cell) { return to_number(cell).has_value(); });
}

// A spreadsheet pads its title to the table's width.
bool is_title(const Table& table, const SampleRow& row) {
  if (to_number(row.cells[0])) return false;
  const size_t filled = row.cells.size() - std::ranges::count(row.cells, "");
  return !table.fits(row.cells) || (filled == 1 && table.needed > 1 && !row.cells[0].empty());
}

// The names in a comment right above the data, as numpy.savetxt and SNAP write them.
Cells commented_header(const Table& table, const HeaderRule& rule) {
  std::string_view above = table.text.substr(0, table.sample.front().offset);
  above = above.substr(0, above.find_last_not_of(" \t\r\n") + 1);
  above.remove_prefix(above.find_last_of("\r\n") + 1);
  if (!table.comments || !above.starts_with('#') || above.find('"') != std::string_view::npos) return {};
  Records records(above, 1, above.size(), table.separator, false);
  if (table.needed < 2 || !records.next() || !table.fits(records.cells())) return {};
  const SampleRow row{Cells(records.cells().begin(), records.cells().end()),
                      static_cast<size_t>(above.data() - table.text.data())};
  // Between blanks, any remark of the right length would fit.
  return has_no_number(row.cells) && (table.separator != kBlanks || rule.names_columns(table, row)) ? row.cells
                                                                                                    : Cells{};
}

struct Start {
  size_t row = 0;
  bool is_header = false;
};

Start given_start(const Table& table, const HeaderRule& rule) {
  if (rule.given.value == "none") return {};
  const int64_t line = to_digits(rule.given.value).value_or(0);
  const auto row = std::ranges::find(table.sample, line, [&](const SampleRow& each) { return table.line(each); });
  if (row == table.sample.end())
    refuse("{} is {}, and must be none or one of its first lines", rule.given.option, rule.given.value);
  return {static_cast<size_t>(row - table.sample.begin()), true};
}

Start found_start(const Table& table, const HeaderRule& rule) {
  const std::vector<SampleRow>& rows = table.sample;
  const size_t top = std::min(kMostTitleRows, rows.size());
  for (size_t row = 0; row < top; ++row) {
    if (table.fits(rows[row].cells) && rule.names_columns(table, rows[row])) return {row, true};
  }
  size_t first = 0;
  while (first + 1 < top && is_title(table, rows[first])) ++first;
  // Details of an export may be as wide as the table. An empty row ends them, and words over numbers follow.
  for (size_t row = first + 1; row < top && !to_number(rows[row - 1].cells[0]); ++row) {
    if (rows[row].empty_rows == 0 || !table.fits(rows[row].cells) || !has_no_number(rows[row].cells)) continue;
    for (size_t column = 0; column < table.needed; ++column) {
      if (table.is_numeric(column) && !table.value(rows[row].cells[column])) return {row, true};
    }
  }
  if (!table.fits(rows[first].cells)) return {first, false};

  const std::optional<bool> is_header = rule.is_header(table, rows[first]);
  if (!is_header) refuse_unclear_header(table, rows[first], rule.given.option);
  if (*is_header || first == 0) return {first, *is_header};
  // R leaves the column of row names out of its header.
  const Cells& above = rows[first - 1].cells;
  if (above.size() + 1 == table.needed && above.size() > 1 && has_no_number(above)) return {first - 1, true};
  // With no header to vouch for it, a short row is a title only if it holds no data.
  const bool are_titles = std::all_of(rows.begin(), rows.begin() + static_cast<ptrdiff_t>(first), [&](const auto& row) {
    return !table.fits(row.cells) && !table.recurs(row, row.cells[0]) &&
           (row.cells.size() == 1 || has_no_number(row.cells) || rows[first].empty_rows > 0);
  });
  return {are_titles ? first : 0, false};
}

// A sum below the data would pass for one more node.
void refuse_totals(const Table& table) {
  const std::string_view body = table.text.substr(0, table.text.find_last_not_of(" \t\r\n,;") + 1);
  const size_t begin = body.find_last_of("\r\n") + 1;
  std::string_view cell = body.substr(begin);
  cell.remove_prefix(cell.starts_with('"') ? 1 : 0);
  cell = cell.substr(0, cell.find_first_of("\t,;|\":"));
  if (is_among(simple(cell), "total totals grandtotal") && !mentions(body.substr(0, begin), cell))
    refuse("line {} looks like a row of totals, not data; delete it", line_at(table.text, begin));
}

}  // namespace

void refuse_unclear_header(const Table& table, const SampleRow& row, std::string_view option) {
  refuse("line {0} ({1}, ...) may be a header or data; say which with {2} {0} or {2} none", table.line(row),
         shown(row.cells[0]), option);
}

void find_header(Table& table, const HeaderRule& rule, Reading& reading) {
  const Start start = rule.given.value.empty() ? found_start(table, rule) : given_start(table, rule);
  std::vector<SampleRow>& rows = table.sample;
  const int64_t line = table.line(rows[start.row]);
  reading.count("title_lines", static_cast<int64_t>(start.row),
                fmt::format("{}: what stands above line {} was taken for a title", reading.file().path, line));
  if (start.is_header) {
    table.header = rows[start.row].cells;
    if (rows[start.row].marked) table.header[0].erase(0, 1);
    if (table.header.size() + 1 == table.needed) table.header.insert(table.header.begin(), "");
    if (!table.fits(table.header))
      refuse("line {} names {} columns, but the rows have {}", line, table.header.size(), table.needed);
  }
  rows.erase(rows.begin(), rows.begin() + static_cast<ptrdiff_t>(start.row) + (start.is_header ? 1 : 0));
  if (rows.empty()) refuse("it has a header and no rows");
  if (!start.is_header && rule.given.value.empty()) table.header = commented_header(table, rule);
  table.layout += start.is_header        ? fmt::format(", header in line {}", line)
                  : table.header.empty() ? ", no header"
                                         : ", header in a comment";
  if (!table.header.empty()) table.header.resize(table.width);
  for (SampleRow& row : rows) row.cells.resize(table.width);
  refuse_totals(table);
}

}  // namespace smoothcut::io
