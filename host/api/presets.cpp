// The methods by name, with their defaults or a paper's settings.
#include <algorithm>

#include "host/core/refuse.hpp"
#include "host/methods/description.hpp"

namespace smoothcut {
namespace {

template <class... Methods>
std::vector<Method> one_of_each(const std::variant<Methods...>& /*any*/) {
  return {Methods{}...};
}

}  // namespace

std::string_view name_of(const Method& method) {
  return with_description(method, [](const auto& described, const auto& /*options*/) { return described.name; });
}

std::vector<std::string_view> method_names() {
  std::vector<std::string_view> names;
  for (const Method& method : one_of_each(Method{})) names.push_back(name_of(method));
  return names;
}

Options make_options(std::string_view method, std::string_view preset) {
  const std::vector<std::string_view> names = method_names();
  const auto name = std::ranges::find(names, method);
  if (name == names.end()) refuse("there is no method '{}'; choose from {}", method, fmt::join(names, ", "));
  Options options{.method = one_of_each(Method{})[name - names.begin()]};
  if (preset.empty()) return options;

  std::vector<std::string_view> known;
  for (const auto& [data_set, settings] : with_description(
           options.method, [](const auto& described, const auto& /*options*/) { return described.presets(); })) {
    known.push_back(data_set);
    if (data_set == preset) return settings;
  }
  if (known.empty()) refuse("{} has no presets", method);
  refuse("{} has no preset '{}'; choose from {}", method, preset, fmt::join(known, ", "));
}

}  // namespace smoothcut
