// Cuts text into rows of cells.
#pragma once

#include <array>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace smoothcut::io {

/// As a separator: any run of spaces and tabs.
inline constexpr char kBlanks = ' ';
/// As a separator: each line is one cell.
inline constexpr char kWholeLines = '\n';

/// The line, from 1, in which a byte lies.
int64_t line_at(std::string_view text, size_t offset);

/// Lines end in LF, CRLF or CR. Cells lose the blanks around them, and rows without content are passed over, as are
/// plain comments: lines that start with # or % and then a blank, another such mark, or nothing.
class Records {
 public:
  /// Reads the rows that start in [begin, end).
  Records(std::string_view text, size_t begin, size_t end, char separator, bool comments);

  /// Moves to the next row, or returns false. Throws InputError for broken quotes and for overlong rows.
  bool next();

  std::vector<std::string_view>& cells() { return cells_; }
  size_t offset() const { return offset_; }
  /// Whether the cells lie in the text itself, and so outlive the row.
  bool in_place() const { return in_place_; }
  /// How many were passed over on the way to this row, or to the end.
  int64_t empty_rows() const { return empty_rows_; }
  /// Whether the row starts with a comment mark that may as well be part of an id, as in a hashtag.
  bool marked() const {
    return comments_ && (text_[offset_] == '%' || (text_[offset_] == '#' && !starts_with_error()));
  }

 private:
  bool starts_with_error() const;
  bool is_plain_comment() const;
  bool split_in_place();
  void split_quoted();
  size_t line_end(size_t from) const;
  void pass_line_end(size_t end);

  std::string_view text_;
  size_t at_;
  size_t end_;
  char separator_;
  bool comments_;
  std::array<bool, 256> ends_cell_{};

  std::vector<std::string_view> cells_;
  std::vector<std::string> unquoted_;
  size_t offset_ = 0;
  bool in_place_ = true;
  int64_t empty_rows_ = 0;
};

}  // namespace smoothcut::io
