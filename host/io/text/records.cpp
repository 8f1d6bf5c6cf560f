#include "host/io/text/records.hpp"

#include <csv.h>

#include <algorithm>
#include <memory>

#include "host/core/refuse.hpp"
#include "host/io/limits.hpp"
#include "host/io/words.hpp"

namespace smoothcut::io {
namespace {

bool is_blank(char c) { return c == ' ' || c == '\t'; }
bool is_line_end(char c) { return c == '\n' || c == '\r'; }

[[noreturn]] void refuse_length(std::string_view text, size_t offset) {
  refuse("line {} is longer than the limit of {} MiB", line_at(text, offset), kLongestLine >> 20U);
}

}  // namespace

int64_t line_at(std::string_view text, size_t offset) {
  int64_t line = 1;
  for (size_t at = 0; at < offset; ++at) {
    if (text[at] == '\n' || (text[at] == '\r' && text.substr(at + 1, 1) != "\n")) ++line;
  }
  return line;
}

Records::Records(std::string_view text, size_t begin, size_t end, char separator, bool comments)
    : text_(text), at_(begin), end_(end), separator_(separator), comments_(comments) {
  for (const char c : {'\n', '\r', separator, separator == kBlanks ? '\t' : separator})
    ends_cell_[static_cast<unsigned char>(c)] = true;
}

size_t Records::line_end(size_t from) const {
  return std::find_if(text_.begin() + static_cast<ptrdiff_t>(from), text_.end(), is_line_end) - text_.begin();
}

void Records::pass_line_end(size_t end) {
  at_ = end + 1;
  if (at_ < text_.size() && text_[end] == '\r' && text_[at_] == '\n') ++at_;
}

bool Records::starts_with_error() const {
  const std::string_view start = text_.substr(offset_, 8);
  return is_spreadsheet_error(start.substr(0, start.find_first_of(",;| \t\r\n")));
}

bool Records::is_plain_comment() const {
  if (!marked()) return false;
  const char next = offset_ + 1 < text_.size() ? text_[offset_ + 1] : '\n';
  return is_blank(next) || is_line_end(next) || next == text_[offset_];
}

bool Records::next() {
  empty_rows_ = 0;
  while (at_ < end_) {
    while (at_ + 1 < end_ && text_[at_] == ' ') ++at_;
    offset_ = at_;
    if (is_plain_comment()) {
      pass_line_end(line_end(at_));
      continue;
    }
    in_place_ = split_in_place();
    if (!in_place_) split_quoted();
    if (std::ranges::any_of(cells_, [](std::string_view cell) { return !cell.empty(); })) return true;
    ++empty_rows_;
  }
  return false;
}

// Nearly every row can be cut where it lies, at several times a CSV parser's speed. Returns false for the others:
// those with a quote or a line end inside quotes.
bool Records::split_in_place() {
  cells_.clear();
  const char* at = text_.data() + offset_;
  const char* const limit = at + std::min(text_.size() - offset_, kLongestLine + 1);
  const char separator = separator_;
  const auto pass_blanks = [&] {
    while (at != limit && is_blank(*at) && (*at != separator || separator == kBlanks)) ++at;
  };
  for (;;) {
    pass_blanks();
    const char* const begin = at;
    if (at != limit && *at == '"') {
      at = std::find_if(at + 1, limit, [](char c) { return c == '"' || is_line_end(c); });
      if (at == limit || *at != '"') return false;
      cells_.emplace_back(begin + 1, at++);
      if (separator != kBlanks) pass_blanks();
      if (at != limit && !ends_cell_[static_cast<unsigned char>(*at)]) return false;
    } else {
      while (at != limit && !ends_cell_[static_cast<unsigned char>(*at)]) ++at;
      const char* end = at;
      while (end != begin && is_blank(end[-1])) --end;
      if (separator == kBlanks && comments_ && end == begin + 1 && *begin == '#') {  // A remark after the cells.
        at = std::find_if(at, limit, is_line_end);
      } else if (separator != kBlanks || end != begin) {
        cells_.emplace_back(begin, end);
      }
    }
    if (at == limit || is_line_end(*at)) break;
    ++at;
  }
  const size_t end = at - text_.data();
  if (end - offset_ > kLongestLine) refuse_length(text_, offset_);
  pass_line_end(end);
  return true;
}

void Records::split_quoted() {
  struct Row {
    std::vector<std::string>& cells;
    bool keep_empty;
    bool ended = false;
  } row{unquoted_, separator_ != kBlanks};
  const auto on_cell = [](void* data, size_t size, void* state) {
    Row& open = *static_cast<Row*>(state);
    if (data != nullptr || open.keep_empty) open.cells.emplace_back(size > 0 ? static_cast<char*>(data) : "", size);
  };
  const auto on_row = [](int /*end*/, void* state) { static_cast<Row*>(state)->ended = true; };

  csv_parser parser{};
  csv_init(&parser, CSV_STRICT | CSV_EMPTY_IS_NULL);
  const std::unique_ptr<csv_parser, decltype(&csv_free)> closer(&parser, csv_free);
  csv_set_delim(&parser, separator_ == kWholeLines ? '\0' : separator_);
  csv_set_blk_size(&parser, 4096);
  const auto feed = [&](std::string_view bytes) {
    if (csv_parse(&parser, bytes.data(), bytes.size(), on_cell, on_row, &row) != bytes.size())
      refuse("line {} has a stray quote; a quote inside a quoted cell is written twice", line_at(text_, offset_));
  };
  unquoted_.clear();
  for (size_t from = offset_; !row.ended;) {
    if (from >= text_.size()) refuse("line {} opens a quote that is never closed", line_at(text_, offset_));
    const size_t end = line_end(from);
    if (end - offset_ > kLongestLine) refuse_length(text_, offset_);
    feed(text_.substr(from, end + 1 - from));
    if (end == text_.size()) feed("\n");
    pass_line_end(end);
    from = end + 1;
  }
  cells_.assign(unquoted_.begin(), unquoted_.end());
}

}  // namespace smoothcut::io
