// Options by name, for command lines, summaries and other languages.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "smoothcut/options.hpp"

namespace smoothcut {

/// `std::monostate` stands for "not set".
using Value = std::variant<std::monostate, bool, std::int64_t, double, std::string>;

/// Empty for "not set".
std::string to_text(const Value& value);

struct Setting {
  std::string name;  ///< As the field is named; the command line has hyphens for its underscores.
  Value value;
  std::string accepts;  ///< Such as "1..256" or "gru|rnn".
  std::string help;
};

/// Every setting of the chosen method, and those that all methods share.
std::vector<Setting> settings(const Options& options);

/// Throws InputError if the method has no such setting, or the text is no valid value for it.
void set(Options& options, std::string_view name, std::string_view text);

/// How a user writes a setting: alone if the value is empty, and otherwise with that value.
using Spelling = std::function<std::string(std::string_view name, std::string_view value)>;

/// Sets and validates all that a user gave, once `clusters` is set. Also throws InputError for a setting that the
/// others would make idle.
void configure(Options& options, const std::map<std::string, std::string>& given, const Spelling& spell);

/// Throws InputError if a setting is out of range or contradicts another.
void validate(const Options& options);

}  // namespace smoothcut
