#include "host/io/captions.hpp"

#include <algorithm>
#include <unordered_set>

#include "host/io/words.hpp"

namespace smoothcut::io {

bool is_caption_name(std::string_view name, bool gave_no_classes) {
  const std::string word = simple(name);
  return word.ends_with("name") || is_among(word, "title caption handle login") || (gave_no_classes && word == "label");
}

std::vector<std::string> captions_in(const Column& column) {
  const auto* texts = std::get_if<Column::Texts>(&column.cells);
  if (texts == nullptr) return {};
  // A city_name or a first_name tells few rows apart.
  std::unordered_set<std::string_view> distinct;
  const int64_t filled = column.rows() - std::ranges::count(texts->places, -1);
  for (size_t at = 0; at < texts->values.size() && 2 * std::ssize(distinct) <= filled; ++at)
    distinct.insert(texts->values[at]);
  if (2 * std::ssize(distinct) <= filled) return {};
  std::vector<std::string> captions;
  captions.reserve(texts->places.size());
  for (const int32_t place : texts->places) captions.push_back(place < 0 ? "" : printable(texts->values[place]));
  return captions;
}

std::vector<std::string> batch_names(std::span<const Column> columns, std::span<const int32_t> batches) {
  std::vector<std::string> names;
  for (int64_t row = 0; row < std::ssize(batches); ++row) {
    if (batches[row] != std::ssize(names)) continue;
    std::string& name = names.emplace_back();
    for (const Column& column : columns) name += (name.empty() ? "" : ", ") + printable(column.text(row));
  }
  return names;
}

}  // namespace smoothcut::io
