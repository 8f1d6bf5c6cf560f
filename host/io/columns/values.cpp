// What a column holds is read from its cells alone: numbers, dates, vectors, free text, or else levels.
#include "host/io/columns/values.hpp"

#include <algorithm>
#include <cmath>

#include "host/core/refuse.hpp"
#include "host/io/columns/terms.hpp"
#include "host/io/words.hpp"

namespace smoothcut::io {
namespace {

using Form = ColumnEncoding::Form;
using Lists = std::vector<std::vector<float>>;

constexpr std::string_view kRemedy = "; correct it, or name the column in --categorical or --ignore";
constexpr double kDay = 86'400;

bool is_text(const Column& column) { return std::holds_alternative<Column::Texts>(column.cells); }

bool is_known(float value) { return !std::isnan(value); }

Shared<float> finite(Shared<float> numbers, int64_t width, const Column& column, const EncodingOptions& options) {
  const auto bad = std::ranges::find_if(numbers, [](float value) { return std::isinf(value); });
  const int64_t row = (bad - numbers.begin()) / width;
  if (bad != numbers.end())
    refuse_row(options, row, column.text(row), column.name, ", which is infinite as a 32-bit number");
  return numbers;
}

std::vector<double> stored_numbers(const Column& column) {
  if (std::holds_alternative<Column::Vectors>(column.cells))
    refuse("column {} holds vectors, where numbers are needed", shown(column.name));
  std::vector<double> numbers(column.rows());
  for (int64_t row = 0; row < std::ssize(numbers); ++row) numbers[row] = column.number(row);
  return numbers;
}

Shared<float> narrowed(const std::vector<double>& numbers) {
  return std::vector<float>(numbers.begin(), numbers.end());
}

Shared<float> stored_floats(const Column& column, const EncodingOptions& options) {
  const auto* floats = std::get_if<Column::Floats>(&column.cells);
  return finite(floats != nullptr ? *floats : narrowed(stored_numbers(column)), 1, column, options);
}

Shared<float> days_from(double first_day, std::vector<double> seconds) {
  for (double& value : seconds) value = value / kDay - first_day;
  return narrowed(seconds);
}

Shared<float> side_by_side(const TextCells& cells, const Lists& lists, int64_t width) {
  for (int64_t cell = 0; cell < cells.size(); ++cell) {
    if (!lists[cell].empty() && std::ssize(lists[cell]) != width)
      cells.refuse_cell(cell, fmt::format(", whose vectors must be of one length, {}{}", width, kRemedy));
  }
  // Missing cells cost a file nothing.
  if (std::ssize(cells.places()) * width > (int64_t{1} << 24) + 64 * cells.filled_rows() * width)
    refuse("column {} has vectors of {} numbers in too few of its rows; name it in --ignore", shown(cells.name()),
           width);
  std::vector<float> numbers(cells.places().size() * width, NAN);
  for (int64_t row = 0; const int32_t cell : cells.places()) {
    if (cell >= 0) std::ranges::copy(lists[cell], numbers.begin() + row * width);
    ++row;
  }
  return numbers;
}

// The lower of two middle values, so that a column of 0 and 1 stays one. Of a long column, that of a sample.
std::vector<float> medians_of(std::span<const float> numbers, int64_t width) {
  constexpr int64_t kSampled = 8192;
  std::vector<float> medians;
  std::vector<float> known;
  for (int64_t col = 0; col < width; ++col) {
    for (const int64_t step : {1 | (std::ssize(numbers) / width / kSampled), int64_t{1}}) {
      known.clear();
      for (int64_t at = col; at < std::ssize(numbers); at += step * width) {
        if (is_known(numbers[at])) known.push_back(numbers[at]);
      }
      if (step == 1 || std::ssize(known) > kSampled / 8) break;
    }
    const auto median = known.begin() + (std::ssize(known) - 1) / 2;
    std::ranges::nth_element(known, median);
    medians.push_back(known.empty() ? 0 : *median);
  }
  return medians;
}

Shared<float> blanks_as_zero(std::span<const float> numbers) {
  std::vector<float> flags(numbers.size());
  std::ranges::replace_copy_if(numbers, flags.begin(), std::not_fn(is_known), 0.0F);
  return flags;
}

class ColumnFit {
 public:
  ColumnFit(const Column& column, std::optional<Kind> stated, const EncodingOptions& options)
      : column_(column), stated_(stated), options_(options) {
    encoding_.name = column.name;
  }

  FittedColumn fit() && {
    if (is_text(column_) || stated_ == Kind::category) {
      fit_text(TextCells(column_, options_));
    } else if (const auto* vectors = std::get_if<Column::Vectors>(&column_.cells)) {
      set_numbers(Form::vectors, finite(vectors->values, vectors->width, column_, options_), vectors->width);
    } else if (std::holds_alternative<Column::Times>(column_.cells)) {
      set_dates(stored_numbers(column_));
    } else {
      set_numbers(Form::numbers, stored_floats(column_, options_));
    }
    return std::move(fitted_);
  }

 private:
  void fit_text(const TextCells& cells) {
    if (cells.size() == 0) return leave_out("empty");
    // Columns of numbers that are called text are the counts of words.
    if (stated_ == Kind::text && !are_all_numbers(cells)) return set_terms(Form::words, cells, words_in(cells));
    const auto* texts = std::get_if<Column::Texts>(&column_.cells);
    const bool are_levels = stated_ ? stated_ == Kind::category : texts->are_levels || has_codes(cells);
    if (!are_levels && fit_numbers(cells)) return;

    Terms levels = levels_in(cells);
    const int64_t count = std::ssize(levels.names);
    if (stated_) return set_terms(Form::levels, cells, std::move(levels));
    if (count == 1) {  // A mark such as x, or nothing.
      if (cells.filled_rows() == column_.rows()) return leave_out("constant");
      return set_terms(Form::levels, cells, std::move(levels));
    }
    if (may_have_words(cells) && (!are_levels || 2 * count > cells.filled_rows())) {
      Terms words = words_in(cells);
      if (is_free_text(cells, words, count)) return set_terms(Form::words, cells, std::move(words));
    }
    if (10 * count >= 9 * cells.filled_rows()) return leave_out("nearly unique");
    set_terms(Form::levels, cells, std::move(levels));
  }

  // Digits of one length, of which some start with a zero, such as postal codes.
  static bool has_codes(const TextCells& cells) {
    bool is_padded = false;
    for (int64_t cell = 0; cell < cells.size(); ++cell) {
      if (!to_digits(cells[cell]) || cells[cell].size() != cells[0].size()) return false;
      is_padded = is_padded || cells[cell].starts_with('0');
    }
    return is_padded && cells[0].size() > 2;
  }

  bool fit_numbers(const TextCells& cells) {
    std::optional<bool> day_first;
    const bool are_numbers = are_all_numbers(cells);
    if (!are_numbers && (!stated_ || stated_ == Kind::date)) {
      if (const auto dates = dates_in(cells, stated_.has_value(), day_first)) {
        encoding_.day_first = day_first == true;
        set_dates(cells.spread(*dates));
        return true;
      }
    }
    if (const auto lists = are_numbers && stated_ != Kind::vector ? std::nullopt : vectors_in(cells)) {
      if (fit_vectors(cells, *lists)) return true;
    }
    char decimal = 0;
    const auto numbers = numbers_in(cells, stated_.has_value(), decimal, kRemedy);
    if (!numbers) return false;
    encoding_.decimal = decimal == 0 ? '.' : decimal;
    set_numbers(Form::numbers, narrowed(cells.spread(*numbers)));
    return true;
  }

  // Whole numbers in lists of several lengths are tags, unless most cells are one number.
  bool fit_vectors(const TextCells& cells, const Lists& lists) {
    const auto length = [](const std::vector<float>& list) { return std::ssize(list); };
    const int64_t width = length(*std::ranges::max_element(lists, {}, length));
    const auto is_full = [&](const std::vector<float>& list) { return list.empty() || length(list) == width; };
    const auto is_whole = [](const std::vector<float>& list) {
      return std::ranges::all_of(list, [](float value) { return value >= 0 && value == std::trunc(value); });
    };
    if (width == 0) return false;
    if (!std::ranges::all_of(lists, is_full)) {
      if (10 * std::ranges::count(lists, 1, length) > 9 * std::ssize(lists)) return false;
      if (!stated_ && std::ranges::all_of(lists, is_whole)) {
        set_terms(Form::words, cells, words_in(cells));
        return true;
      }
    }
    set_numbers(Form::vectors, side_by_side(cells, lists, width), width);
    return true;
  }

  void leave_out(std::string why) { fitted_.left_out = std::move(why); }

  void set_numbers(Form form, Shared<float> numbers, int64_t width = 1) {
    if (std::ranges::none_of(numbers, is_known)) return leave_out("empty");
    encoding_.form = form;
    encoding_.blank_is_zero = form == Form::numbers && !std::ranges::all_of(numbers, is_known) &&
                              std::ranges::all_of(numbers, [](float value) { return value == 1 || !is_known(value); });
    if (encoding_.blank_is_zero) numbers = blanks_as_zero(numbers);
    encoding_.medians = medians_of(numbers, width);
    fitted_.values.numbers = std::move(numbers);
  }

  void set_dates(std::vector<double> seconds) {
    double first = INFINITY;
    for (const double value : seconds) first = std::fmin(first, value);
    encoding_.kind = Kind::date;
    encoding_.first_day = std::floor(first / kDay);
    set_numbers(Form::dates, finite(days_from(encoding_.first_day, std::move(seconds)), 1, column_, options_));
  }

  void set_terms(Form form, const TextCells& cells, Terms terms) {
    if (terms.names.empty()) return leave_out("nearly unique");
    encoding_.form = form;
    encoding_.kind = form == Form::words ? Kind::text : terms.names.size() == 1 ? Kind::flag : Kind::category;
    encoding_.blank_is_zero = encoding_.kind == Kind::flag;
    encoding_.terms = std::move(terms.names);
    fitted_.values = {.places = cells.places(), .terms = std::move(terms.counts)};
  }

  const Column& column_;
  std::optional<Kind> stated_;
  const EncodingOptions& options_;
  FittedColumn fitted_;
  ColumnEncoding& encoding_ = fitted_.encoding;
};

Shared<float> read_vectors(const Column& column, int64_t width, const EncodingOptions& options) {
  const auto* vectors = std::get_if<Column::Vectors>(&column.cells);
  if (vectors != nullptr && vectors->width == width) return finite(vectors->values, width, column, options);
  const TextCells cells(column, options);
  const std::optional<Lists> lists = cells.size() == 0 ? Lists() : vectors_in(cells);
  if (!lists) refuse("column {} does not hold vectors of {} numbers", shown(column.name), width);
  return side_by_side(cells, *lists, width);
}

}  // namespace

FittedColumn fit_column(const Column& column, std::optional<Kind> stated, const EncodingOptions& options) {
  return ColumnFit(column, stated, options).fit();
}

Values read_column(const Column& column, const ColumnEncoding& encoding, const EncodingOptions& options) {
  if (encoding.has_terms()) {
    const TextCells cells(column, options);
    return {.places = cells.places(),
            .terms = (encoding.form == Form::words ? count_words : count_levels)(cells, encoding.terms)};
  }
  if (encoding.form == Form::vectors) return {read_vectors(column, encoding.width(), options)};
  if (encoding.form == Form::dates) {
    if (std::holds_alternative<Column::Times>(column.cells))
      return {finite(days_from(encoding.first_day, stored_numbers(column)), 1, column, options)};
    const TextCells cells(column, options);
    std::optional<bool> day_first = options.date_order.empty() ? std::optional(encoding.day_first) : std::nullopt;
    return {
        days_from(encoding.first_day, cells.spread(dates_in(cells, true, day_first).value_or(std::vector<double>())))};
  }
  EncodingOptions as_fitted = options;
  as_fitted.likely_decimal = encoding.decimal;
  const Shared<float> numbers =
      is_text(column) ? narrowed(needed_numbers(column, as_fitted)) : stored_floats(column, options);
  return {encoding.blank_is_zero ? blanks_as_zero(numbers) : numbers};
}

}  // namespace smoothcut::io

std::vector<double> smoothcut::read_numbers(const Column& column, const EncodingOptions& options) {
  validate(Table{{column}});
  return io::is_text(column) ? io::needed_numbers(column, options) : io::stored_numbers(column);
}
