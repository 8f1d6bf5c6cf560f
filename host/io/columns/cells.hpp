// A column of text, as the rules for its cells see it. Each distinct cell is read once.
#pragma once

#include <optional>

#include "smoothcut/encoding.hpp"

namespace smoothcut::io {

class TextCells {
 public:
  /// A column of another type is spelled out.
  TextCells(const Column& column, const EncodingOptions& options);

  const std::string& name() const { return name_; }
  const EncodingOptions& options() const { return options_; }
  /// For each row, its cell, or -1 if that is missing.
  const Shared<int32_t>& places() const { return places_; }

  /// The distinct cells that are used and not missing.
  int64_t size() const { return std::ssize(cells_); }
  std::string_view operator[](int64_t cell) const { return cells_[cell]; }
  int64_t uses(int64_t cell) const { return uses_[cell]; }
  int64_t filled_rows() const { return filled_rows_; }

  /// For each row, what `values` has for its cell, or NaN.
  std::vector<double> spread(std::span<const double> values) const;
  /// Throws InputError: the place of the cell's first row, the cell, the column, and `rest`.
  [[noreturn]] void refuse_cell(int64_t cell, std::string_view rest) const;

 private:
  std::string name_;
  const EncodingOptions& options_;
  Shared<std::string> texts_;
  std::vector<std::string_view> cells_;
  std::vector<int64_t> uses_;
  Shared<int32_t> places_;
  int64_t filled_rows_ = 0;
};

[[noreturn]] void refuse_row(const EncodingOptions& options, int64_t row, std::string_view cell,
                             std::string_view column, std::string_view rest);

/// Without the blanks around it.
std::string_view trimmed(std::string_view text);
/// What else stands for a missing number or date.
bool is_gap_among_numbers(std::string_view cell);

/// Reads a number as people write it: with a currency, a per cent sign, marks between thousands, or in brackets.
std::optional<double> to_dressed_number(std::string_view text, char decimal);

/// A value for each cell of a column that is mostly numbers, or nothing for another column. With `needed`, any cell
/// that is no number is an error, which `remedy` ends. `decimal` is worked out if it is 0.
std::optional<std::vector<double>> numbers_in(const TextCells& cells, bool needed, char& decimal,
                                              std::string_view remedy);
/// The same for each row of a column that must hold numbers.
std::vector<double> needed_numbers(const Column& column, const EncodingOptions& options, std::string_view remedy = {});
/// Whether no cell is anything else.
bool are_all_numbers(const TextCells& cells);

/// The entries of each cell, if all cells are lists of numbers and one has several.
std::optional<std::vector<std::vector<float>>> vectors_in(const TextCells& cells);

/// The same as `numbers_in` for dates and times, in seconds. `day_first` is worked out if it is empty.
std::optional<std::vector<double>> dates_in(const TextCells& cells, bool needed, std::optional<bool>& day_first);

}  // namespace smoothcut::io
