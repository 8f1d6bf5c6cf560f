// NIST's Matrix Market exchange format: a banner, comments, the sizes, then entries numbered from 1.
#include <cmath>

#include "host/core/refuse.hpp"
#include "host/io/limits.hpp"
#include "host/io/text/readers.hpp"
#include "host/io/words.hpp"

namespace smoothcut::io {
namespace {

struct Banner {
  bool is_array = false;
  bool is_pattern = false;
  float mirror = 0;  // What an entry is multiplied by across the diagonal; zero if both sides are stored.
};

Banner read_banner(std::span<const std::string_view> cells) {
  Cells words;
  for (const std::string_view cell : cells) words.push_back(lower(cell));
  words.resize(5);
  if (words[3] == "complex") refuse("it holds complex numbers");
  if (words[1] != "matrix" || !is_among(words[2], "coordinate array") ||
      !(is_among(words[3], "real double integer unsigned-integer") || (words[3] == "pattern" && words[2] != "array")) ||
      !is_among(words[4], "general symmetric skew-symmetric hermitian")) {
    refuse("its Matrix Market banner is not that of a real, integer or pattern matrix");
  }
  return {words[2] == "array", words[3] == "pattern",
          words[4] == "general"          ? 0.0F
          : words[4] == "skew-symmetric" ? -1.0F
                                         : 1.0F};
}

class Entries {
 public:
  Entries(std::string_view text, size_t begin) : text_(text), records_(text, begin, text.size(), kBlanks, false) {}

  bool next() {
    while (records_.next()) {
      if (!records_.cells()[0].starts_with('%')) return true;
    }
    return false;
  }
  /// Moves to a row that must be there, and have this many cells.
  void expect(size_t count) {
    if (!next()) refuse("it is cut off: it has fewer entries than it says");
    if (cells().size() != count) refuse("line {} has {} numbers, not {}", line(), cells().size(), count);
  }
  int64_t whole(size_t at, int64_t least, int64_t most) {
    const int64_t value = to_digits(cells()[at]).value_or(-1);
    if (value < least || value > most)
      refuse("line {} has {}, where a whole number from {} to {} is needed", line(), shown(cells()[at]), least, most);
    return value;
  }
  float real(size_t at) {
    const std::optional<double> value = to_number(cells()[at]);
    if (!value || std::abs(*value) > std::numeric_limits<float>::max())
      refuse("line {} has {}, where a finite number is needed", line(), shown(cells()[at]));
    return static_cast<float>(*value);
  }
  std::span<const std::string_view> cells() { return records_.cells(); }
  int64_t line() const { return line_at(text_, records_.offset()); }

 private:
  std::string_view text_;
  Records records_;
};

// Where the banner and the comments end. Those are not cut into cells, since they may hold any quotes.
size_t end_of_header(std::string_view text) {
  size_t at = 0;
  while ((at = text.find_first_not_of(" \t\r\n", at)) < text.size() && text[at] == '%')
    at = text.find_first_of("\r\n", at);
  return std::min(at, text.size());
}

// Column by column; of a symmetric matrix, only what is on or below the diagonal.
Matrix read_array(Entries& entries, const Banner& banner, int64_t rows, int64_t cols) {
  DenseMatrix matrix{rows, cols, std::vector<float>(rows * cols)};
  for (int64_t col = 0; col < cols; ++col) {
    for (int64_t row = banner.mirror == 0 ? 0 : col + (banner.mirror < 0 ? 1 : 0); row < rows; ++row) {
      entries.expect(1);
      const float value = entries.real(0);
      if (banner.mirror != 0) matrix.values[col * cols + row] = banner.mirror * value;
      matrix.values[row * cols + col] = value;
    }
  }
  return held(std::move(matrix));
}

Matrix read_coordinates(Entries& entries, const Banner& banner, int64_t rows, int64_t cols, int64_t count) {
  std::vector<int32_t> places;
  std::vector<float> values;
  for (int64_t entry = 0; entry < count; ++entry) {
    entries.expect(banner.is_pattern ? 2 : 3);
    const auto row = static_cast<int32_t>(entries.whole(0, 1, rows) - 1);
    const auto col = static_cast<int32_t>(entries.whole(1, 1, cols) - 1);
    const float value = banner.is_pattern ? 1 : entries.real(2);
    places.insert(places.end(), {row, col});
    values.push_back(value);
    if (banner.mirror == 0 || row == col) continue;
    places.insert(places.end(), {col, row});
    values.push_back(banner.mirror * value);
  }
  return from_entries(rows, cols, places, values);
}

}  // namespace

bool is_matrix_market(std::string_view bytes) {
  const size_t start = std::min(bytes.size(), bytes.substr(0, 256).find_first_not_of("\xef\xbb\xbf \t\r\n%"));
  return start > 0 && bytes.substr(start - 1, 1) == "%" && lower(bytes.substr(start, 12)) == "matrixmarket";
}

Matrix read_matrix_market(const File& file, Reading& reading) {
  const std::string_view text = as_text(file.bytes);
  Records first(text, 0, text.size(), kBlanks, false);
  first.next();
  const Banner banner = read_banner(first.cells());
  Entries entries(text, end_of_header(text));
  reading.file().format = fmt::format("Matrix Market, {}{}", banner.is_array ? "array" : "coordinates",
                                      banner.mirror == 0 ? "" : ", one triangle");
  entries.expect(banner.is_array ? 2 : 3);
  const int64_t rows = entries.whole(0, 0, kMaxExtent);
  const int64_t cols = entries.whole(1, 0, kMaxExtent);
  const int64_t count = banner.is_array ? rows * cols / (banner.mirror == 0 ? 1 : 4)
                                        : entries.whole(2, 0, std::numeric_limits<int64_t>::max());
  if (count > std::ssize(file.bytes) / 2) refuse("it is cut off: it has fewer entries than it says");
  check_claim(rows, cols, count);
  if (banner.mirror != 0 && rows != cols) refuse("it says that a matrix of {} x {} is symmetric", rows, cols);

  Matrix matrix =
      banner.is_array ? read_array(entries, banner, rows, cols) : read_coordinates(entries, banner, rows, cols, count);
  if (entries.next()) refuse("line {} is beyond the entries that it says it has", entries.line());
  return matrix;
}

}  // namespace smoothcut::io
