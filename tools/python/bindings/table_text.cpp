#include "tools/python/bindings/table_text.hpp"

#include <array>
#include <charconv>
#include <cmath>

#include "host/core/threads.hpp"
#include "host/io/text/table.hpp"

namespace smoothcut::python {
namespace {

constexpr int64_t kBlockRows = 256;

void append_quoted(std::string& out, std::string_view text) {
  out += '"';
  for (const char c : text) out.append(c == '"' ? 2 : 1, c);
  out += '"';
}

template <class T>
void append_number(std::string& out, T number) {
  if constexpr (std::is_floating_point_v<T>) {
    if (std::isnan(number)) return;
    // A whole number may be an id, and keeps all its digits. The others become float32 in any case.
    if (number == std::trunc(number) && std::abs(number) <= 0x1p53)
      return append_number(out, static_cast<int64_t>(number));
  }
  std::array<char, 32> digits{};
  using Written = std::conditional_t<std::is_floating_point_v<T>, float, T>;
  out.append(digits.data(), std::to_chars(digits.begin(), digits.end(), static_cast<Written>(number)).ptr);
}

double number_at(const Column& column, int64_t row) {
  return std::visit([row](const auto& cells) { return static_cast<double>(cells(row)); }, column.cells);
}

}  // namespace

TableText::TableText(const std::vector<Column>& columns, bool are_features)
    : columns_(columns),
      rows_(std::visit([](const auto& cells) { return static_cast<int64_t>(cells.size()); }, columns.at(0).cells)),
      is_bypassed_(columns.size()) {
  constexpr size_t kWidestTriplets = 4;  // With an index.
  if (!are_features || columns.size() <= kWidestTriplets || std::cmp_less(rows_, io::kSampleRows)) return;
  for (size_t column = 0; column < columns.size(); ++column) {
    for (int64_t row = 0; std::cmp_less(row, io::kSampleRows); ++row) {
      const double number = number_at(columns[column], row);
      if (std::abs(number - std::trunc(number)) > 0) is_bypassed_[column] = true;
    }
  }
}

// A number beyond float32 is written, for the readers to refuse.
bool TableText::leaves_out(size_t column, int64_t row) const {
  return is_bypassed_[column] && std::cmp_greater(row, io::kSampleRows) &&
         std::abs(number_at(columns_[column], row)) < 1e38;
}

void TableText::append_row(std::string& out, int64_t row) const {
  const size_t begin = out.size();
  for (size_t at = 0; at < columns_.size(); ++at) {
    const Column& column = columns_[at];
    if (column.texts) {
      if (const int64_t place = std::get<0>(column.cells)(row); place >= 0) append_quoted(out, (*column.texts)[place]);
    } else if (!leaves_out(at, row)) {
      std::visit([&](const auto& cells) { append_number(out, cells(row)); }, column.cells);
    }
    out += ',';
  }
  out.back() = '\n';
  // The readers would pass over a row that has nothing in it.
  if (out.find_first_not_of(",\"\n", begin) == std::string::npos) out.insert(out.size() - 1, "NA");
}

void TableText::fill_numbers(std::span<const size_t> which, std::span<float> numbers) {
  std::vector<bool> taken(columns_.size());
  for (const size_t column : which) taken[column] = is_bypassed_[column];
  if (std::exchange(is_bypassed_, taken) != taken) throw NeedsMoreText{};
#pragma omp parallel for if (std::ssize(numbers) > 10 * kParallelItems)
  for (int64_t first = 0; first < rows_; first += kBlockRows) {
    for (size_t at = 0; at < which.size(); ++at) {
      for (int64_t row = first; row < std::min(rows_, first + kBlockRows); ++row) {
        if (leaves_out(which[at], row))
          numbers[row * which.size() + at] = static_cast<float>(number_at(columns_[which[at]], row));
      }
    }
  }
}

io::File TableText::file(const std::filesystem::path& path) {
  const auto text = std::make_shared<std::string>();
  for (const Column& column : columns_) {
    append_quoted(*text, column.name);
    *text += &column == &columns_.back() ? '\n' : ',';
  }
#pragma omp parallel for ordered schedule(dynamic) if (rows_ * std::ssize(columns_) > 10 * kParallelItems)
  for (int64_t first = 0; first < rows_; first += kBlockRows) {
    std::string block;
    for (int64_t row = first; row < std::min(rows_, first + kBlockRows); ++row) append_row(block, row);
#pragma omp ordered
    *text += block;
  }
  return {.path = path, .bytes = *text, .owner = text, .fill_numbers = std::bind_front(&TableText::fill_numbers, this)};
}

}  // namespace smoothcut::python
