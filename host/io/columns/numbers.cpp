// Numbers as people write them. Whether a mark is the decimal one is settled for a whole column.
#include <utf8proc.h>

#include <algorithm>
#include <cmath>

#include "host/core/refuse.hpp"
#include "host/io/columns/cells.hpp"
#include "host/io/words.hpp"

namespace smoothcut::io {
namespace {

constexpr std::string_view kCurrencies =
    "USD EUR GBP CHF JPY CNY CAD AUD NZD INR BRL MXN SEK NOK DKK PLN CZK US$ R$ A$ C$ Fr. Rs Rs. kr kr. z\u0142 "
    "K\u010d";
constexpr std::string_view kDigits = "0123456789";

bool is_currency(std::string_view text) {
  utf8proc_int32_t letter = 0;
  const auto length =
      utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &letter);
  return (length == std::ssize(text) && utf8proc_category(letter) == UTF8PROC_CATEGORY_SC) ||
         is_among(text, kCurrencies);
}

// A cell without what stands around its digits.
struct Undressed {
  std::string digits;  // With a space for each mark between thousands that is neither a point nor a comma.
  double factor = 1;
  std::string currency;
};

bool strip(std::string_view& text, std::string_view word) {
  const bool starts = text.starts_with(word);
  if (!starts && !text.ends_with(word)) return false;
  text = trimmed(starts ? text.substr(word.size()) : text.substr(0, text.size() - word.size()));
  return true;
}

std::optional<Undressed> undress(std::string_view text) {
  constexpr size_t kLongest = 64;
  size_t first = text.find_first_of(kDigits);
  if (first == std::string_view::npos || text.size() > kLongest) return {};
  const size_t end = text.find_last_of(kDigits) + 1;
  if (first > 0 && (text[first - 1] == '.' || text[first - 1] == ',') && !is_currency(text.substr(0, first))) --first;
  std::string_view before = trimmed(text.substr(0, first));
  std::string_view after = trimmed(text.substr(end));

  Undressed number{std::string(text.substr(first, end - first))};
  const bool opens = strip(before, "(");
  if (opens != strip(after, ")")) return {};
  if (opens || strip(before, "-") || strip(before, "\u2212") || strip(after, "-")) number.factor = -1;
  strip(before, "+");
  if (strip(after, "%") || strip(before, "%")) number.factor /= 100;
  number.currency = std::string(before).append(after);
  if (!number.currency.empty() && !is_currency(number.currency)) return {};
  for (const std::string_view mark : {"\u00a0", "\u202f", "\u2009", "\u2019", "'"}) {
    for (size_t at = 0; (at = number.digits.find(mark, at)) != std::string::npos;)
      number.digits.erase(at, mark.size() - 1)[at] = ' ';
  }
  return number;
}

// Groups have three digits. In India, all but the last have two.
std::optional<double> value_of(const Undressed& number, char decimal) {
  std::string digits = number.digits;
  const size_t end = std::min(digits.find(decimal), digits.size());
  const size_t lead = digits.find_first_not_of(kDigits);
  if (lead < end && (digits[lead] == ' ' || digits[lead] == '.' || digits[lead] == ',')) {
    const char mark = digits[lead];
    if (lead == 0 || lead > 3 || digits[0] == '0') return {};
    const size_t step = mark == ',' && end - lead > 4 && digits[lead + 3] == ',' ? 3 : 4;
    if (end - lead < 4 || (end - lead - 4) % step != 0) return {};
    for (size_t at = lead; at < end; ++at) {
      const bool is_between = at <= end - 4 && (at - lead) % step == 0;
      if (is_between ? digits[at] != mark : kDigits.find(digits[at]) == std::string_view::npos) return {};
    }
    digits.erase(std::remove(digits.begin(), digits.begin() + static_cast<ptrdiff_t>(end), mark),
                 digits.begin() + static_cast<ptrdiff_t>(end));
  }
  const std::optional<double> value = to_number(digits, decimal);
  return value ? std::optional(*value * number.factor) : value;
}

// What a cell is worth if the decimal mark is a point, and if it is a comma.
struct Readings {
  std::optional<double> point;
  std::optional<double> comma;
  std::string currency;

  bool any() const { return point || comma; }
};

Readings readings_of(std::string_view cell) {
  if (const std::optional<Undressed> number = undress(cell))
    return {value_of(*number, '.'), value_of(*number, ','), number->currency};
  if (const std::optional<double> plain = to_number(cell)) return {plain, to_number(cell, ',')};
  const std::string word = cell.size() <= 5 ? lower(cell) : "";
  if (word == "true" || word == "false") return {word == "true", word == "true"};
  return {};
}

// A column of yes and no.
std::optional<std::vector<double>> answers_in(const TextCells& cells) {
  std::vector<double> values;
  for (int64_t cell = 0; cell < cells.size(); ++cell) {
    const std::string word = lower(cells[cell].substr(0, 8));
    const bool yes = is_among(word, "yes y true t 1");
    if (!yes && !is_among(word, "no n false f 0")) return {};
    values.push_back(yes ? 1 : 0);
  }
  return values;
}

char decimal_mark(const TextCells& cells, std::span<const Readings> all) {
  const EncodingOptions& options = cells.options();
  if (!options.decimal.empty()) return options.decimal == "comma" ? ',' : '.';
  int64_t for_point = 0;  // Less those for a comma.
  bool is_told = false;
  int64_t doubtful = -1;
  bool is_padded = false;
  double largest_bare = 0;
  for (int64_t cell = 0; cell < cells.size(); ++cell) {
    const auto& [point, comma, currency] = all[cell];
    if (point.has_value() != comma.has_value()) {
      is_told = true;
      for_point += point ? cells.uses(cell) : -cells.uses(cell);
    } else if (point != comma) {
      if (doubtful < 0) doubtful = cell;
      is_padded = is_padded || cells[cell][cells[cell].find_last_of(kDigits)] == '0';
    } else if (point) {
      largest_bare = std::max(largest_bare, std::abs(*point));
    }
  }
  if (is_told || doubtful < 0) return for_point < 0 ? ',' : '.';

  // All marks have three digits after them. Whoever writes 950 without decimals would not pad 1.2 to 1.200.
  const bool has_point = std::abs(*all[doubtful].point) < std::abs(*all[doubtful].comma);
  if (is_padded && largest_bare >= 100 && largest_bare < 1000) return has_point ? ',' : '.';
  if (options.likely_decimal != 0) return options.likely_decimal;
  if (has_point && largest_bare == 0) return '.';  // The other reading would only change the unit.
  cells.refuse_cell(doubtful, "; say with --decimal point or --decimal comma which mark is the decimal one");
}

}  // namespace

std::optional<double> to_dressed_number(std::string_view text, char decimal) {
  const std::optional<Undressed> number = undress(text);
  return number ? value_of(*number, decimal) : std::nullopt;
}

bool are_all_numbers(const TextCells& cells) {
  for (int64_t cell = 0; cell < cells.size(); ++cell) {
    if (!readings_of(cells[cell]).any() && !is_gap_among_numbers(cells[cell])) return false;
  }
  return true;
}

std::optional<std::vector<double>> numbers_in(const TextCells& cells, bool needed, char& decimal,
                                              std::string_view remedy) {
  if (auto answers = answers_in(cells)) return answers;
  std::vector<Readings> all;
  int64_t numbers = 0;
  int64_t words = 0;  // One among numbers is a slip, and must not turn them into categories.
  for (int64_t cell = 0; cell < cells.size(); ++cell) {
    if (all.emplace_back(readings_of(cells[cell])).any()) {
      numbers += cells.uses(cell);
    } else if (!is_gap_among_numbers(cells[cell])) {
      words += cells.uses(cell);
    }
    if (!needed && 2 * words > cells.filled_rows()) return {};
  }
  if (!needed && (numbers == 0 || words > numbers)) return {};

  if (decimal == 0) decimal = decimal_mark(cells, all);
  std::vector<double> values;
  std::string_view currency;
  for (int64_t cell = 0; cell < cells.size(); ++cell) {
    const std::optional<double>& value = decimal == ',' ? all[cell].comma : all[cell].point;
    if (!value && all[cell].any()) {
      cells.refuse_cell(cell, fmt::format(", whose decimal mark is a {}; correct it, or say --decimal {}",
                                          decimal == ',' ? "comma" : "point", decimal == ',' ? "point" : "comma"));
    }
    if (!value && !is_gap_among_numbers(cells[cell]))
      cells.refuse_cell(cell, fmt::format(", where a number is needed{}", remedy));
    if (value && std::abs(*value) > std::numeric_limits<float>::max())
      cells.refuse_cell(cell, ", which is infinite as a 32-bit number");
    if (currency.empty()) currency = all[cell].currency;
    if (!all[cell].currency.empty() && all[cell].currency != currency)
      cells.refuse_cell(cell, fmt::format(", whose other amounts are in {}{}", currency, remedy));
    values.push_back(value.value_or(std::nan("")));
  }
  return values;
}

std::vector<double> needed_numbers(const Column& column, const EncodingOptions& options, std::string_view remedy) {
  const TextCells cells(column, options);
  char decimal = 0;
  return cells.spread(numbers_in(cells, true, decimal, remedy).value_or(std::vector<double>()));
}

std::optional<std::vector<std::vector<float>>> vectors_in(const TextCells& cells) {
  constexpr std::string_view kBetween = " ,;|\t\r\n";
  std::vector<std::vector<float>> vectors;
  bool is_list = false;
  for (int64_t cell = 0; cell < cells.size(); ++cell) {
    std::string_view text = cells[cell];
    const size_t bracket = std::string_view("[({").find(text.front());
    if (bracket != std::string_view::npos && text.back() == "])}"[bracket]) text = text.substr(1, text.size() - 2);
    const bool has_commas_inside = text.find(';') != std::string_view::npos;  // As in 0,5;1,5.
    const std::string_view between = has_commas_inside ? " ;" : kBetween;
    std::vector<float>& entries = vectors.emplace_back();
    for (size_t at = 0; (at = text.find_first_not_of(between, at)) != std::string_view::npos;) {
      const std::string_view entry = text.substr(at, text.find_first_of(between, at) - at);
      at += entry.size();
      std::optional<double> value = to_number(entry);
      if (!value) value = to_number(entry, ',');
      if (entry == "..." && entries.size() > 1)
        cells.refuse_cell(cell,
                          ", a vector that was cut short when it was printed; save it whole, or name it in --ignore");
      if (!value && !is_missing(entry) && entry != "None") return {};
      if (value && std::abs(*value) > std::numeric_limits<float>::max())
        cells.refuse_cell(cell, ", which is infinite as a 32-bit number");
      entries.push_back(static_cast<float>(value.value_or(std::nan(""))));
    }
    is_list = is_list || entries.size() > 1 || text.size() < cells[cell].size();
  }
  return is_list ? std::optional(std::move(vectors)) : std::nullopt;
}

}  // namespace smoothcut::io
