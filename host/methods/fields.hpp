// Binds a setting's name to the field that holds it, so that listing, parsing and checking are written once.
#pragma once

#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <functional>
#include <limits>
#include <ranges>

#include "smoothcut/settings.hpp"

namespace smoothcut {

struct Field {
  std::string name;
  std::string accepts;
  std::string help;
  std::function<Value()> get;
  std::function<bool(std::string_view)> parse;  ///< False if the text is not of the field's type.
  std::function<bool()> is_valid;
};

using Fields = std::vector<Field>;

inline constexpr int kMostEpochs = 1'000'000;
inline constexpr int kMostNodes = std::numeric_limits<int>::max();

template <class T>
bool parse_number(std::string_view text, T& out) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), out);
  return error == std::errc{} && end == text.data() + text.size();
}

template <class T>
Value number_value(T number) {
  if constexpr (std::is_integral_v<T>) {
    return static_cast<std::int64_t>(number);
  } else {
    return number;
  }
}

/// A number from `low` to `high`.
template <class T>
Field number(std::string name, T& field, std::type_identity_t<T> low, std::type_identity_t<T> high, std::string help) {
  return {std::move(name),
          fmt::format("{}..{}", low, high),
          std::move(help),
          [&field] { return number_value(field); },
          [&field](std::string_view text) { return parse_number(text, field); },
          [&field, low, high] { return field >= low && field <= high; }};
}

template <class T>
Field number(std::string name, std::optional<T>& field, std::type_identity_t<T> low, std::type_identity_t<T> high,
             std::string help) {
  return {std::move(name),
          fmt::format("{}..{}", low, high),
          std::move(help),
          [&field] { return field ? number_value(*field) : Value{}; },
          [&field](std::string_view text) { return parse_number(text, field.emplace()); },
          [&field, low, high] { return !field || (*field >= low && *field <= high); }};
}

/// Names with commas between them.
inline Field names(std::string name, std::vector<std::string>& field, std::string help) {
  return {std::move(name),
          "COLUMN,",
          std::move(help),
          [&field] { return field.empty() ? Value{} : Value(fmt::format("{}", fmt::join(field, ","))); },
          [&field](std::string_view text) {
            field.clear();
            for (const auto part : std::views::split(text, ',')) field.emplace_back(part.begin(), part.end());
            return true;
          },
          [] { return true; }};
}

/// An enumeration or a bool, with a word for each of its values in order.
template <class T>
Field choice(std::string name, T& field, const std::vector<std::string_view>& words, std::string help) {
  return {std::move(name),
          fmt::format("{}", fmt::join(words, "|")),
          std::move(help),
          [&field, words] {
            const auto index = static_cast<size_t>(field);
            return index < words.size() ? Value(std::string(words[index])) : number_value(index);
          },
          [&field, words](std::string_view text) {
            const auto word = std::ranges::find(words, text);
            if (word != words.end()) field = static_cast<T>(word - words.begin());
            return word != words.end();
          },
          [&field, words] { return static_cast<size_t>(field) < words.size(); }};
}

}  // namespace smoothcut
