// Options by name, for command lines, summaries and other languages.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "smoothcut/options.hpp"

namespace smoothcut {

/// `std::monostate` stands for "not set".
using Value = std::variant<std::monostate, bool, std::int64_t, double, std::string>;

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

/// Throws InputError if a setting is out of range or contradicts another.
void validate(const Options& options);

}  // namespace smoothcut
