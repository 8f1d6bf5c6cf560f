#include "host/io/words.hpp"

#include <utf8proc.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <limits>
#include <memory>
#include <unordered_map>

namespace smoothcut::io {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }

const utf8proc_uint8_t* bytes_of(std::string_view text) {
  return reinterpret_cast<const utf8proc_uint8_t*>(text.data());
}

}  // namespace

std::string lower(std::string_view text) {
  std::string result(text);
  for (char& c : result) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return result;
}

std::string simple(std::string_view name) {
  std::string result = lower(name);
  std::erase_if(result, [](char c) { return std::string_view(" _-.:#").find(c) != std::string_view::npos; });
  return result;
}

bool is_among(std::string_view word, std::string_view list) {
  for (size_t at = 0; at < list.size();) {
    const size_t end = std::min(list.find(' ', at), list.size());
    if (list.substr(at, end - at) == word) return true;
    at = end + 1;
  }
  return false;
}

std::string printable(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    utf8proc_int32_t letter = 0;
    const ptrdiff_t length = utf8proc_iterate(bytes_of(text), std::ssize(text), &letter);
    result += length > 0 ? text.substr(0, length) : "\ufffd";
    text.remove_prefix(std::max<ptrdiff_t>(length, 1));
  }
  return result;
}

std::string folded(std::string_view text) {
  if (std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~'; })) return lower(text);
  constexpr int kFold = UTF8PROC_COMPAT | UTF8PROC_COMPOSE | UTF8PROC_CASEFOLD | UTF8PROC_IGNORE | UTF8PROC_STRIPCC;
  std::string valid = printable(text);
  utf8proc_uint8_t* result = nullptr;
  const ptrdiff_t length =
      utf8proc_map(bytes_of(valid), std::ssize(valid), &result, static_cast<utf8proc_option_t>(kFold));
  const std::unique_ptr<void, decltype(&std::free)> owner(result, std::free);
  return length < 0 ? valid : std::string(result, result + length);
}

std::vector<int32_t> match_names(std::span<const std::string> wanted, std::span<const std::string> given) {
  std::vector<int32_t> places(wanted.size(), -1);
  std::vector<bool> taken(given.size());
  for (const bool exactly : {true, false}) {
    std::unordered_map<std::string, std::vector<int32_t>> left;
    for (auto at = static_cast<int32_t>(given.size()); at-- > 0;) {
      if (!taken[at]) left[exactly ? given[at] : folded(given[at])].push_back(at);
    }
    for (size_t at = 0; at < wanted.size(); ++at) {
      if (places[at] >= 0) continue;
      std::vector<int32_t>& found = left[exactly ? wanted[at] : folded(wanted[at])];
      if (found.empty()) continue;
      taken[places[at] = found.back()] = true;
      found.pop_back();
    }
  }
  return places;
}

std::string core_of(std::string_view id) {
  if (const std::optional<int64_t> number = to_whole(id)) return std::to_string(*number);
  std::string core = folded(id);
  std::erase(core, ' ');
  return core;
}

std::string shown(std::string_view text) {
  constexpr size_t kLongest = 60;
  std::string result = printable(text.substr(0, kLongest));
  std::ranges::replace_if(result, [](unsigned char c) { return c < ' '; }, ' ');
  return '\'' + result + (text.size() > kLongest ? "...'" : "'");
}

std::string listed(std::span<const std::string> columns) {
  constexpr size_t kShown = 6;
  std::string text = columns.size() == 1 ? "column " : "columns ";
  for (size_t i = 0; i < std::min(kShown, columns.size()); ++i) text += (i > 0 ? ", " : "") + shown(columns[i]);
  return columns.size() > kShown ? text + " and " + std::to_string(columns.size() - kShown) + " more" : text;
}

std::optional<double> to_number(std::string_view text, char decimal) {
  if (text.size() == 1 && is_digit(text[0])) return text[0] - '0';  // Most cells of a table of words.
  if (decimal != '.') {
    if (text.find('.') != std::string_view::npos) return {};
    std::string pointed(text);
    std::ranges::replace(pointed, decimal, '.');
    return to_number(pointed);
  }
  if (text.starts_with('+')) text.remove_prefix(1);
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error == std::errc::invalid_argument || end != text.data() + text.size() || std::isnan(value)) return {};
  if (error == std::errc{}) return value;
  return lower(text).find("e-") != std::string::npos ? 0 : std::numeric_limits<double>::infinity();
}

std::optional<int64_t> to_digits(std::string_view text) {
  if (text.empty() || !is_digit(text[0])) return {};
  int64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc{} || end != text.data() + text.size()) return {};
  return value;
}

std::optional<int64_t> to_whole(std::string_view text) {
  if (const auto digits = to_digits(text)) return digits;
  if (text.find_first_of(".+") == std::string_view::npos && !text.starts_with('-')) return {};  // 12e3 may be a hash.
  const std::optional<double> value = to_number(text);
  if (!value || *value != std::trunc(*value) || std::abs(*value) > 0x1p53) return {};
  return static_cast<int64_t>(*value);
}

bool looks_numeric(std::string_view text) {
  std::string rest(text);
  for (const std::string_view dress : {"\u00a0", "\u202f", "\u2212", "€", "£"}) {
    for (size_t at = 0; (at = rest.find(dress, at)) != std::string::npos;) rest.erase(at, dress.size());
  }
  std::erase_if(rest, [](char c) { return std::string_view(",. '()%$").find(c) != std::string_view::npos; });
  if (rest.starts_with('-')) rest.erase(0, 1);
  if (rest.ends_with('-')) rest.pop_back();
  return !rest.empty() && std::ranges::all_of(rest, is_digit);
}

bool is_missing(std::string_view text) {
  return text.empty() || (text.size() <= 4 && is_among(lower(text), "na n/a nan -nan null #n/a <na> \\n"));
}

bool is_spreadsheet_error(std::string_view text) {
  return is_among(text, "#N/A #DIV/0! #REF! #VALUE! #NAME? #NUM! #NULL!");
}

bool is_unlabelled(std::string_view text) { return is_missing(text) || to_whole(text) == -1; }

bool is_id_name(std::string_view name) {
  const std::string word = lower(name);
  return is_among(simple(name), "id node nodes nodeid nodename vertex vertexid index idx key uid unnamed0") ||
         word.ends_with("_id") || word.ends_with(" id") || word.ends_with(".id") || name.ends_with("Id");
}

bool is_code_name(std::string_view name) {
  const std::string word = lower(name);
  return is_among(simple(name), "zip zipcode postcode postalcode areacode countrycode") || word.ends_with("_code") ||
         word.ends_with(" code") || word.ends_with("_zip");
}

bool is_label_name(std::string_view name) {
  return is_among(simple(name),
                  "label labels nodelabel class classes classlabel classname classid target mltarget gnd groundtruth "
                  "truth truelabel community cluster");
}

}  // namespace smoothcut::io
