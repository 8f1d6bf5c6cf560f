#include "host/io/columns/cells.hpp"

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "host/core/refuse.hpp"
#include "host/io/words.hpp"

namespace smoothcut::io {
namespace {

Column::Texts as_texts(const Column& column) {
  if (const auto* texts = std::get_if<Column::Texts>(&column.cells)) return *texts;
  std::unordered_map<std::string, int32_t> known;
  std::vector<std::string> values;
  std::vector<int32_t> places(column.rows());
  for (int64_t row = 0; row < std::ssize(places); ++row) {
    const auto [entry, is_new] = known.try_emplace(column.text(row), values.size());
    if (is_new) values.push_back(entry->first);
    places[row] = entry->second;
  }
  return {std::move(places), std::move(values)};
}

}  // namespace

TextCells::TextCells(const Column& column, const EncodingOptions& options) : name_(column.name), options_(options) {
  const Column::Texts texts = as_texts(column);
  texts_ = texts.values;
  constexpr int32_t kUnseen = -2;
  std::vector<int32_t> cell_of(texts_.size(), kUnseen);
  std::vector<int32_t> places(texts.places.begin(), texts.places.end());
  for (int32_t& place : places) {
    if (place < 0) continue;
    if (cell_of[place] == kUnseen) {
      const std::string_view text = trimmed(texts_[place]);
      cell_of[place] = is_missing(text) ? -1 : static_cast<int32_t>(cells_.size());
      if (cell_of[place] >= 0) cells_.push_back(text);
      uses_.resize(cells_.size());
    }
    place = cell_of[place];
    if (place < 0) continue;
    ++uses_[place];
    ++filled_rows_;
  }
  places_ = std::move(places);
}

std::vector<double> TextCells::spread(std::span<const double> values) const {
  std::vector<double> rows(places_.size());
  std::ranges::transform(places_, rows.begin(), [&](int32_t cell) { return cell < 0 ? std::nan("") : values[cell]; });
  return rows;
}

void TextCells::refuse_cell(int64_t cell, std::string_view rest) const {
  refuse_row(options_, std::ranges::find(places_, cell) - places_.begin(), cells_[cell], name_, rest);
}

void refuse_row(const EncodingOptions& options, int64_t row, std::string_view cell, std::string_view column,
                std::string_view rest) {
  refuse("{} has {} in column {}{}", options.place ? options.place(row) : fmt::format("row {}", row + 1), shown(cell),
         shown(column), rest);
}

std::string_view trimmed(std::string_view text) {
  for (size_t before = 0; before != text.size();) {
    before = text.size();
    for (const std::string_view blank : {" ", "\t", "\r", "\n", "\u00a0", "\u202f"}) {
      if (text.starts_with(blank)) text.remove_prefix(blank.size());
      if (text.ends_with(blank)) text.remove_suffix(blank.size());
    }
  }
  return text;
}

bool is_gap_among_numbers(std::string_view cell) {
  return cell.size() <= 4 && is_among(lower(cell), "none ? - -- . \u2013 \u2014 nat n.a.");
}

}  // namespace smoothcut::io
