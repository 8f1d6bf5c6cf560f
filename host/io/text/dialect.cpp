// How a text file separates cells, marks comments and writes numbers.
#include <algorithm>
#include <map>
#include <set>

#include "host/core/refuse.hpp"
#include "host/io/text/table.hpp"
#include "host/io/words.hpp"

namespace smoothcut::io {
namespace {

constexpr size_t kFewestSampleRows = 24;
constexpr size_t kSampleBytes = size_t{1} << 17U;

struct Separator {
  char mark;
  std::string_view name;
};
// The rarer a mark is inside cells, the earlier it is tried.
constexpr std::array<Separator, 5> kSeparators{
    {{'\t', "tab"}, {';', "semicolon"}, {',', "comma"}, {'|', "pipe"}, {kBlanks, "space"}}};

size_t filled_width(const Cells& cells) {
  return cells.rend() - std::find_if(cells.rbegin(), cells.rend(), [](const auto& cell) { return !cell.empty(); });
}

struct Trial {
  Table table;
  bool has_stray_quotes = false;  // As a wrong separator leaves them, by cutting inside a quoted cell.
};

// The table as it would be with this separator. A row that cannot be cut ends the sample, and is reported later.
Trial sampled(Table table, char separator, bool is_final) {
  std::vector<size_t> stray_widths;
  bool broken = false;
  table.separator = separator;
  Records records(table.text, 0, table.text.size(), separator, table.comments);
  try {
    while (table.sample.size() < kSampleRows &&
           (table.sample.size() < kFewestSampleRows || records.offset() < kSampleBytes) && records.next()) {
      table.sample.push_back({Cells(records.cells().begin(), records.cells().end()), records.offset(),
                              records.empty_rows(), records.marked()});
      const auto has_quote = [](std::string_view cell) { return cell.find('"') != std::string_view::npos; };
      if (records.in_place() && std::ranges::any_of(records.cells(), has_quote))
        stray_widths.push_back(records.cells().size());
    }
  } catch (const InputError&) {
    if (is_final && table.sample.empty()) throw;
    broken = true;
  }
  const bool all_marked = std::ranges::all_of(table.sample, &SampleRow::marked);
  std::map<size_t, size_t> votes;
  for (const SampleRow& row : table.sample) {
    if (row.marked && !all_marked) continue;
    if (++votes[row.cells.size()] > votes[table.width] || votes.size() == 1) table.width = row.cells.size();
  }
  if (const auto last = table.sample.rbegin(); !votes.empty() && votes[last->cells.size()] == votes[table.width])
    table.width = std::max(table.width, last->cells.size());  // A title is narrower than its table.
  for (const SampleRow& row : table.sample) {
    if (row.cells.size() == table.width) table.needed = std::max(table.needed, filled_width(row.cells));
  }
  std::erase_if(table.sample, [&](const SampleRow& row) { return row.marked && !table.fits(row.cells); });
  broken = broken || std::ranges::count(stray_widths, table.width) > 0;
  return {std::move(table), broken};
}

// Titles aside, all rows fit, or nearly all. Not so for tabs, which may be mixed with spaces.
bool is_regular(const Table& table) {
  const auto fits = [&](const SampleRow& row) { return table.fits(row.cells); };
  return std::ranges::is_partitioned(table.sample, std::not_fn(fits)) ||
         (table.separator != '\t' && 4 * std::ranges::count_if(table.sample, fits) >= 3 * std::ssize(table.sample));
}

bool starts_with_ids(const Table& table) {
  std::set<std::string_view> firsts;
  for (const SampleRow& row : table.sample) firsts.insert(row.cells[0]);
  return 10 * firsts.size() > 9 * table.sample.size();
}

int64_t misfits(const Table& table) {
  return std::ranges::count_if(table.sample, [&](const SampleRow& row) { return !table.fits(row.cells); });
}

std::string_view name_of(char mark) { return std::ranges::find(kSeparators, mark, &Separator::mark)->name; }

// Two marks both give regular rows. Whether the table's stands inside a cell, as in "ann,bob,work;gym".
bool gives_way(const Table& table, const Table& rival) {
  const Cells& last = table.sample.back().cells;
  const Cells& rivals = rival.sample.back().cells;
  // A title that happens to have the rival's mark does not make "ann;bob;0,5" two cells.
  if (rivals[0].find(table.separator) != std::string::npos) return false;
  if (rival.separator == kBlanks) {  // Blanks also stand inside names, and after other separators.
    const auto is_cut = [&](const std::string& cell) { return cell.ends_with(table.separator); };
    if (last[0].find(" {'") != std::string::npos) return true;  // NetworkX's edge data.
    return rival.needed > 2 && misfits(rival) == 0 && misfits(table) > 0 && std::ranges::none_of(rivals, is_cut);
  }
  if (misfits(rival) != misfits(table)) return misfits(rival) < misfits(table);
  // No header tells them apart. A first cell is an id or a number, which holds no separators.
  int64_t fewest = std::numeric_limits<int64_t>::max();
  bool is_prose = true;  // As in "Smith, Ann".
  for (const SampleRow& row : table.sample) {
    const std::string& cell = row.cells[0];
    if (!table.fits(row.cells)) continue;
    if (table.text[row.offset] == '"' || to_number(cell, ',')) return false;
    fewest = std::min<int64_t>(fewest, std::ranges::count(cell, rival.separator));
    is_prose = is_prose && cell.find(std::string{rival.separator, ' '}) != std::string::npos;
  }
  if (fewest == 0 || (fewest == 1 && is_prose)) return false;
  if (fewest > 1 && rival.separator == ',') return true;
  // Ids such as sp|P04637|P53_HUMAN are common.
  if (rival.separator == '|' && table.fits(last) && last[1].find('|') != std::string::npos) return false;
  refuse("its cells may be separated by {}s or by {}s; say which with --separator", name_of(table.separator),
         name_of(rival.separator));
}

Table with_separator(const Table& blank, const std::string& given, bool phrases) {
  if (!given.empty()) {
    const auto* const named = std::ranges::find(kSeparators, given, &Separator::name);
    if (named == kSeparators.end()) refuse("there is no separator {}", shown(given));
    return sampled(blank, named->mark, true).table;
  }
  std::optional<Table> regular;
  std::optional<Table> misquoted;
  std::optional<Table> ragged;
  for (const Separator& separator : kSeparators) {
    if (regular && regular->separator == '\t') break;  // No cell holds one.
    const Trial trial = sampled(blank, separator.mark, false);
    const Table& table = trial.table;
    const size_t cut = std::ranges::count_if(table.sample, [](const SampleRow& row) { return row.cells.size() > 1; });
    if (table.needed < 2 || 2 * cut < table.sample.size()) continue;
    if (separator.mark == kBlanks && phrases && !starts_with_ids(table) && !table.is_numeric(0)) continue;
    const bool is_ragged = !is_regular(table) || (separator.mark == kBlanks && ragged && ragged->separator == '\t' &&
                                                  ragged->needed != table.needed);
    std::optional<Table>& best = is_ragged ? ragged : trial.has_stray_quotes ? misquoted : regular;
    if (!best || (&best == &regular && gives_way(*regular, table))) best = table;
  }
  if (regular) return *regular;
  if (misquoted) return *misquoted;
  return ragged ? *ragged : sampled(blank, kWholeLines, true).table;
}

Marked meaning_of_marks(const Table& table) {
  size_t plain = 0;
  size_t numbered = 0;
  bool inside = false;
  for (const SampleRow& row : std::span(table.sample).subspan(table.sample.size() > 1 ? 1 : 0)) {
    plain += row.marked ? 0 : 1;
    numbered += !row.marked && to_number(row.cells[0]) ? 1 : 0;
    inside = inside || (row.cells.size() > 1 && row.cells[1].starts_with('#'));
  }
  if (plain > 0 && numbered == plain) return Marked::comment;
  return plain == 0 || inside ? Marked::row : Marked::unclear;
}

// 1,234 is a thousand in one country and one in another. 0,234 and 1,23 and 1234,567 are not in doubt.
bool may_be_thousands(std::string_view cell) {
  if (cell.starts_with('-')) cell.remove_prefix(1);
  const size_t comma = cell.find(',');
  return comma >= 1 && comma <= 3 && cell[0] != '0' && cell.size() == comma + 4;
}

char decimal_mark(const Table& table, const std::string& given) {
  if (!given.empty() && given != "point" && given != "comma") refuse("there is no decimal mark {}", shown(given));
  if (!given.empty()) return given == "comma" ? ',' : '.';
  bool comma = false;
  bool doubt = false;
  for (const SampleRow& row : table.sample) {
    for (const std::string& cell : row.cells) {
      if (cell.find('.') != std::string::npos && to_number(cell)) return '.';
      if (cell.find(',') != std::string::npos && to_number(cell, ',')) (may_be_thousands(cell) ? doubt : comma) = true;
    }
  }
  // In doubt, such cells are not numbers, and the refusal of the first one names the option.
  return comma || (!doubt && table.separator == ';' && table.text.find('.') == std::string_view::npos) ? ',' : '.';
}

}  // namespace

Table find_dialect(std::string_view text, const Sources& sources, bool phrases) {
  Table table = with_separator({.text = text, .comments = sources.comments.value_or(true)}, sources.separator, phrases);
  table.given_decimal = sources.decimal;
  table.marked = sources.comments ? Marked::comment : meaning_of_marks(table);
  if (table.marked == Marked::comment) std::erase_if(table.sample, [](const SampleRow& row) { return row.marked; });
  if (table.sample.empty()) refuse("it has no rows");
  table.decimal = decimal_mark(table, sources.decimal);

  table.layout =
      table.separator == kWholeLines ? "one column" : fmt::format("separated by {}s", name_of(table.separator));
  if (table.decimal == ',' && text.find(',') != std::string_view::npos) table.layout += ", decimal commas";
  return table;
}

}  // namespace smoothcut::io
