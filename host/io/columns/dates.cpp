// Dates and times. A cell is cut into its fields first, since only the whole column tells a day from a month.
#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <utility>

#include "host/io/columns/cells.hpp"
#include "host/io/words.hpp"

namespace smoothcut::io {
namespace {

constexpr std::array<std::string_view, 12> kMonths{"january",   "february", "march",    "april",
                                                   "may",       "june",     "july",     "august",
                                                   "september", "october",  "november", "december"};
constexpr std::string_view kFillers =
    "t z utc gmt st nd rd th of at mon tue wed thu fri sat sun monday tuesday wednesday thursday friday saturday "
    "sunday";

struct Fields {
  int year = 1970;
  int month = 1;
  int day = 1;
  bool may_be_swapped = false;  ///< Whether `day` is just the first of two numbers, and `month` the second.
  double seconds = 0;

  std::optional<double> value(bool day_first) const {
    const bool swap = may_be_swapped && !day_first;
    if (std::max(day, month) > 31) return {};
    const std::chrono::year_month_day date{std::chrono::year(year), std::chrono::month(swap ? day : month),
                                           std::chrono::day(swap ? month : day)};
    if (!date.ok()) return {};
    return 86'400.0 * static_cast<double>(std::chrono::sys_days(date).time_since_epoch().count()) + seconds;
  }
};

class Scanner {
 public:
  explicit Scanner(std::string_view cell) : text_(lower(cell)) {}

  std::optional<Fields> scan() {
    while (at_ < text_.size()) {
      const char next = text_[at_];
      if (has_time_ && (next == '+' || next == '-')) {
        if (!read_zone()) return {};
      } else if (std::string_view(" ,./-").find(next) != std::string_view::npos) {
        if (numbers_.size() == 1 && mark_ == 0) mark_ = next;
        ++at_;
      } else if (!(next >= '0' && next <= '9' ? read_number() : read_word())) {
        return {};
      }
    }
    return arrange() ? std::optional(fields_) : std::nullopt;
  }

 private:
  std::string_view take(std::string_view letters) {
    const size_t first = std::exchange(at_, std::min(text_.find_first_not_of(letters, at_), text_.size()));
    return std::string_view(text_).substr(first, at_ - first);
  }
  std::string_view digits() { return take("0123456789"); }
  static int number(std::string_view text) { return static_cast<int>(to_digits(text).value_or(0)); }

  bool read_number() {
    const std::string_view first = digits();
    if (first.size() > 4) return false;
    if (take(":").empty()) {
      numbers_.push_back(first);
      return true;
    }
    const std::string_view minutes = digits();
    const std::optional<double> seconds = take(":").empty() ? 0 : to_number(take("0123456789."));
    hours_ = number(first);
    fields_.seconds = 3600.0 * hours_ + 60 * number(minutes) + seconds.value_or(0);
    return !std::exchange(has_time_, true) && minutes.size() == 2 && number(minutes) < 60 && seconds && *seconds < 61;
  }

  bool read_zone() {
    const int sign = text_[at_++] == '+' ? 1 : -1;
    std::string zone(take("0123456789:"));
    std::erase(zone, ':');
    if (zone.size() != 2 && zone.size() != 4) return false;
    fields_.seconds -= sign * (3600 * number(zone.substr(0, 2)) + 60 * number(zone.substr(2)));
    return true;
  }

  bool read_word() {
    const std::string_view word = take("abcdefghijklmnopqrstuvwxyz");
    if (word == "am" || word == "pm") {
      fields_.seconds += 43'200 * ((word == "pm" ? 1 : 0) - (hours_ == 12 ? 1 : 0));
      return has_time_;
    }
    const auto* const month =
        std::ranges::find_if(kMonths, [&](std::string_view name) { return name.starts_with(word); });
    if (word.size() < 3 || month == kMonths.end()) return is_among(word, kFillers);
    fields_.month = static_cast<int>(month - kMonths.begin()) + 1;
    return !std::exchange(names_month_, true);
  }

  // Two digits are a year from 1969 to 2068, as in POSIX.
  bool set_year(std::string_view text) {
    fields_.year = number(text) + (text.size() == 4 ? 0 : number(text) < 69 ? 2000 : 1900);
    return text.size() == 2 || (text.size() == 4 && fields_.year >= 1000);
  }

  bool arrange() {
    if (numbers_.empty()) return has_time_ && !names_month_;
    const bool year_first = numbers_.front().size() == 4;
    if (!set_year(year_first ? numbers_.front() : numbers_.back())) return false;
    const bool has_full_year = year_first || numbers_.back().size() == 4;
    numbers_.erase(year_first ? numbers_.begin() : numbers_.end() - 1);
    if (numbers_.size() > (names_month_ ? 1 : 2)) return false;
    if (names_month_) {
      if (!numbers_.empty()) fields_.day = number(numbers_[0]);
      return true;
    }
    if (numbers_.empty() || std::string_view("./-").find(mark_) == std::string_view::npos) return false;
    if (numbers_.size() == 1) {  // Such as 2024-03.
      fields_.month = number(numbers_[0]);
      return has_full_year && mark_ != '.' && numbers_[0].size() == 2;
    }
    fields_.day = number(numbers_[year_first ? 1 : 0]);
    fields_.month = number(numbers_[year_first ? 0 : 1]);
    fields_.may_be_swapped = !year_first && mark_ != '.';
    return has_full_year || mark_ != '.' || numbers_[1].size() == 2;  // 1.2.10 is a version.
  }

  std::string text_;
  size_t at_ = 0;
  std::vector<std::string_view> numbers_;
  char mark_ = 0;
  bool names_month_ = false;
  bool has_time_ = false;
  int hours_ = 0;
  Fields fields_;
};

using AllFields = std::vector<std::optional<Fields>>;

bool is_day_first(const TextCells& cells, const AllFields& all) {
  if (!cells.options().date_order.empty()) return cells.options().date_order == "dmy";
  int64_t votes = 0;
  int64_t doubtful = -1;
  bool starts_with_one = true;
  bool has_one_second = true;
  for (int64_t cell = 0; cell < cells.size(); ++cell) {
    if (!all[cell] || !all[cell]->may_be_swapped) continue;
    const Fields& fields = *all[cell];
    votes += (fields.day > 12 ? 1 : 0) - (fields.month > 12 ? 1 : 0);
    if (doubtful < 0 && fields.day != fields.month) doubtful = cell;
    starts_with_one = starts_with_one && fields.day == 1;
    has_one_second = has_one_second && fields.month == 1;
  }
  if (votes != 0 || doubtful < 0) return votes > 0;
  if (starts_with_one || has_one_second) return starts_with_one;  // The first of each month.
  cells.refuse_cell(doubtful, ", where the day or the month may come first; say --date-order dmy or --date-order mdy");
}

}  // namespace

std::optional<std::vector<double>> dates_in(const TextCells& cells, bool needed, std::optional<bool>& day_first) {
  constexpr size_t kLongest = 48;
  AllFields all;
  int64_t dates = 0;
  int64_t others = 0;
  for (int64_t cell = 0; cell < cells.size(); ++cell) {
    auto& fields = all.emplace_back(cells[cell].size() > kLongest ? std::nullopt : Scanner(cells[cell]).scan());
    if (fields && !fields->value(true) && !fields->value(false)) fields.reset();
    if (fields) dates += cells.uses(cell);
    if (!fields && !is_gap_among_numbers(cells[cell]) && !cells[cell].starts_with("0000-00"))
      others += cells.uses(cell);
    if (!needed && 10 * others > cells.filled_rows()) return {};  // Some codes and seasons look like dates.
  }
  if (!needed && dates == 0) return {};

  if (!day_first) day_first = is_day_first(cells, all);
  std::vector<double> values;
  for (int64_t cell = 0; cell < cells.size(); ++cell) {
    const std::optional<double> value = all[cell] ? all[cell]->value(*day_first) : std::nullopt;
    if (!value && !is_gap_among_numbers(cells[cell]) && !cells[cell].starts_with("0000-00"))
      cells.refuse_cell(cell, ", where a date is needed; correct it, or name the column in --categorical or --ignore");
    values.push_back(value.value_or(std::nan("")));
  }
  return values;
}

}  // namespace smoothcut::io
