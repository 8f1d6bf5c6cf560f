// Rows and columns, before they have roles. A text file's layout is worked out from its first rows, and all later rows
// must keep to it. A table of typed columns shows its first rows alike, so that the same rules give the roles.
#pragma once

#include "host/io/parts.hpp"
#include "host/io/text/records.hpp"
#include "smoothcut/table.hpp"

namespace smoothcut::io {

using Cells = std::vector<std::string>;

/// A table's layout comes from its first rows, the header included: so many, or fewer if they are long.
inline constexpr size_t kSampleRows = 200;

struct SampleRow {
  Cells cells;
  size_t offset = 0;
  int64_t empty_rows = 0;  ///< Right above it.
  bool marked = false;
};

/// What becomes of a row that starts with # or %, yet has the table's cells.
enum class Marked : std::uint8_t { comment, row, unclear };

struct Table {
  std::string_view text;
  char separator = kWholeLines;
  char decimal = '.';  ///< That of most numbers. A column may show that it has the other.
  std::string given_decimal;
  bool comments = true;
  Marked marked = Marked::unclear;
  size_t width = 1;   ///< The cells of a row.
  size_t needed = 1;  ///< The same, without empty ones that end every row.
  Cells header;       ///< Empty, or `width` names.
  /// The first rows. Once the header is settled, they are rows of data, each of `width` cells.
  std::vector<SampleRow> sample;
  /// In place of `text`. Its lines are then its rows, from 1.
  std::shared_ptr<const smoothcut::Table> typed;

  template <class Row>
  bool fits(const Row& cells) const {
    return cells.size() >= needed && std::all_of(cells.begin() + static_cast<ptrdiff_t>(std::min(width, cells.size())),
                                                 cells.end(), [](const auto& cell) { return cell.empty(); });
  }
  int64_t line(const SampleRow& row) const {
    return typed ? static_cast<int64_t>(row.offset) + 1 : line_at(text, row.offset);
  }

  /// The header's name, or the position from 1.
  std::string name(size_t column) const;
  /// "column 'age'" or "column 3".
  std::string title(size_t column) const;
  /// The column that an option names, if the table has it.
  std::optional<size_t> find(const std::string& name_or_position) const;
  /// The same, or InputError. Nothing for "none".
  std::optional<size_t> require(const Given& given) const;
  /// Whether a column has neither a name nor, in the sample, a value.
  bool is_void(size_t column) const;

  /// A cell as a number: true and false are 1 and 0, and a missing one is NaN.
  std::optional<double> value(std::string_view cell) const;
  /// Whether the later half of the sample has numbers in this column, and no words.
  bool is_numeric(size_t column) const;
  /// Whether a word is a whole cell anywhere below a row.
  bool recurs(const SampleRow& row, std::string_view word) const;
  /// Such as "commas, header in line 2".
  std::string layout;
};

/// Whether the text has the word with no letter or digit beside it.
bool mentions(std::string_view text, std::string_view word);

/// Throws InputError for what is not text, and takes off a byte-order mark.
std::string_view as_text(std::string_view bytes);

/// Finds the separator, the width, the comments and the decimal mark. With `phrases`, a line of several words may be
/// one cell.
Table find_dialect(std::string_view text, const Sources& sources, bool phrases);

/// How a kind of table tells its header from its data.
struct HeaderRule {
  Given given;  ///< A line or "none".
  /// Whether a row is the header beyond doubt, whatever stands above it.
  std::function<bool(const Table&, const SampleRow&)> names_columns;
  /// Whether the first row that fits is the header. Nothing, if that cannot be known.
  std::function<std::optional<bool>(const Table&, const SampleRow&)> is_header;
};

/// Settles the header, and passes over titles above it.
void find_header(Table& table, const HeaderRule& rule, Reading& reading);

[[noreturn]] void refuse_unclear_header(const Table& table, const SampleRow& row, std::string_view option);

/// Typed columns, whose names are the header. `read_columns` takes their cells as they are.
Table typed_table(std::shared_ptr<const smoothcut::Table> columns);

/// A table that is known to have no header.
Table bare_table(std::string_view bytes, Reading& reading);

}  // namespace smoothcut::io
