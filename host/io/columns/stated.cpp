// The names of kinds, and the kinds that a user states.
#include <fmt/ranges.h>

#include <algorithm>
#include <unordered_map>

#include "host/core/refuse.hpp"
#include "host/features/kinds.hpp"
#include "host/io/columns/values.hpp"
#include "host/io/words.hpp"
#include "host/nodes/validate.hpp"

namespace smoothcut {
namespace {

constexpr std::array<std::string_view, 8> kKindNames{"number",   "amount", "count", "flag",
                                                     "category", "date",   "text",  "vector"};

}  // namespace

std::string_view name_of(Kind kind) { return kKindNames.at(static_cast<size_t>(kind)); }

std::optional<Kind> io::kind_named(std::string_view name) {
  const auto* const found = std::ranges::find(kKindNames, name);
  return found == kKindNames.end() ? std::nullopt : std::optional(static_cast<Kind>(found - kKindNames.begin()));
}

std::vector<std::optional<Kind>> io::stated_kinds(std::span<const std::string> kinds,
                                                  std::span<const std::string> names) {
  std::vector<std::optional<Kind>> stated(names.size());
  for (const std::string_view entry : kinds) {
    const size_t sign = entry.rfind('=');
    const std::optional<Kind> kind = sign == std::string_view::npos ? std::nullopt : kind_named(entry.substr(sign + 1));
    if (!kind) refuse("--kind is {}, and must be a column, = and one of {}", shown(entry), fmt::join(kKindNames, ", "));
    const std::string_view name = entry.substr(0, sign);
    const bool is_pattern = name.ends_with('*') && std::ranges::find(names, name) == names.end();
    bool is_used = false;
    for (size_t col = 0; col < names.size(); ++col) {
      if (is_pattern ? !names[col].starts_with(name.substr(0, sign - 1)) : names[col] != name) continue;
      stated[col] = kind;
      is_used = true;
    }
    if (!is_used) refuse("--kind names {}, which is not among the features", shown(name));
  }
  return stated;
}

std::vector<std::string> io::distinct_names(std::vector<std::string> names) {
  std::unordered_map<std::string, int> uses;
  for (std::string& name : names) {
    for (const std::string first = name; ++uses[name] > 1;) name = fmt::format("{} ({})", first, uses[first]++);
  }
  return names;
}

std::vector<Block> find_blocks(const FeatureView& features, std::span<const std::string> names,
                               std::span<const std::string> kinds) {
  validate_features(features);
  const int64_t cols = cols_of(features);
  if (!names.empty() && std::ssize(names) != cols) refuse("there are {} names for {} features", names.size(), cols);
  std::vector<std::string> called = io::distinct_names({names.begin(), names.end()});
  for (int64_t col = std::ssize(called); col < cols && !kinds.empty(); ++col) called.push_back(std::to_string(col));
  const std::vector<std::optional<Kind>> stated = io::stated_kinds(kinds, called);
  if (std::ranges::count(stated, Kind::category) > 0) refuse("only a table's column can be a category");
  const bool is_settled = !stated.empty() && std::ranges::count(stated, std::optional<Kind>()) == 0;
  const RowSample none{{.offsets = std::vector<int64_t>(cols + 1)}, std::vector<int32_t>(cols)};
  return blocks_of(find_kinds(is_settled ? none : draw_sample(nullptr, features), stated), called);
}

}  // namespace smoothcut
