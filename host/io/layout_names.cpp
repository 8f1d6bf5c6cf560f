#include "host/io/layout_names.hpp"

#include <algorithm>
#include <cctype>
#include <optional>

#include "host/io/words.hpp"

namespace smoothcut::io {
namespace {

// "CenterX_global_px" is center, x, global and px.
std::vector<std::string> words_of(std::string_view name) {
  std::vector<std::string> words(1);
  unsigned char before = 0;
  for (const unsigned char letter : name) {
    const bool is_part = std::isalnum(letter) != 0;
    if (!words.back().empty() && (!is_part || (std::islower(before) != 0 && std::isupper(letter) != 0)))
      words.emplace_back();
    if (is_part) words.back() += static_cast<char>(std::tolower(letter));
    before = letter;
  }
  if (words.back().empty()) words.pop_back();
  return words;
}

struct Axis {
  std::string set;  // The other words.
  int index;        // -1 for all axes.
};

std::optional<Axis> axis_of(std::string_view name) {
  constexpr std::string_view kAround =
      "coord coords coordinate coordinates pos position loc location centroid center centre spatial global local pixel "
      "pixels px pxl in fullres image array um m micron microns cell spot slide mm tile fov nucleus";
  if (is_among(simple(name), "coordinates coords spatial xspatial positions locations xy xyz"))
    return Axis{simple(name), -1};
  std::vector<std::string> words = words_of(name);
  if (words.size() == 1) {  // Such as xcoord and imagerow.
    const std::string word = words.front();
    for (size_t cut = 1; cut < word.size(); ++cut) {
      const std::string head = word.substr(0, cut);
      const std::string tail = word.substr(cut);
      if ((is_among(head, "x y z") && tail.size() > 2 && is_among(tail, kAround)) ||
          (head.size() > 2 && is_among(head, kAround) && is_among(tail, "x y z row col")))
        words = {head, tail};
    }
  }
  std::optional<int> index;
  std::string set;
  for (const std::string& word : words) {
    const bool is_numbered = set.ends_with("spatial") && is_among(word, "0 1 2");
    if (is_among(word, kAround)) {
      set += word;
      continue;
    }
    if (index) return {};
    if (is_numbered || is_among(word, "x y z")) {
      index = word[0] - (is_numbered ? '0' : 'x');
    } else if (is_among(word, "row col column")) {
      index = word == "row" ? 0 : 1;
      set += "grid";
    } else if (is_among(word, "lat latitude lon lng long longitude")) {
      index = word.starts_with("la") ? 0 : 1;
      set += "globe";
    } else {
      return {};
    }
  }
  return index ? std::optional(Axis{set, *index}) : std::nullopt;
}

}  // namespace

std::vector<size_t> coordinate_names(std::span<const std::string> names) {
  std::vector<std::pair<size_t, Axis>> axes;
  for (size_t place = 0; place < names.size(); ++place) {
    if (const auto axis = axis_of(names[place])) axes.emplace_back(place, *axis);
  }
  std::vector<size_t> found;
  for (const auto& named : axes) {
    const Axis& axis = named.second;
    const auto is_partner = [&](const auto& other) {
      return other.second.set == axis.set && other.second.index != axis.index;
    };
    if (axis.index < 0 || std::ranges::any_of(axes, is_partner)) found.push_back(named.first);
  }
  return found;
}

bool are_of_one_set(std::string_view first, std::string_view second) {
  return axis_of(first).value_or(Axis{}).set == axis_of(second).value_or(Axis{}).set;
}

bool is_sample_name(std::string_view name, bool in_tissue) {
  constexpr std::string_view kAlways =
      "sample batch library slide slice section fov fieldofview origident donor replicate";
  constexpr std::string_view kInTissue =
      "field roi image img tile core well patient subject specimen animal mouse tissuesection capturearea";
  const std::string whole = simple(name);
  return std::ranges::any_of(
      std::initializer_list<std::string_view>{"", "s", "id", "ids", "name", "number", "num", "no", "nr", "idx", "index",
                                              "key", "label"},
      [&](std::string_view ending) {
        if (!whole.ends_with(ending)) return false;
        const std::string_view stem = std::string_view(whole).substr(0, whole.size() - ending.size());
        return !stem.empty() && (is_among(stem, kAlways) || (in_tissue && is_among(stem, kInTissue)));
      });
}

bool is_kind_name(std::string_view name) {
  return std::ranges::any_of(words_of(name), [](const std::string& word) {
    return word.ends_with("type") || word.ends_with("types") || is_among(word, "cluster clusters class annotation");
  });
}

}  // namespace smoothcut::io
