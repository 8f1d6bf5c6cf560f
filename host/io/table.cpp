#include "smoothcut/table.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "host/core/overloaded.hpp"
#include "host/core/refuse.hpp"
#include "host/io/words.hpp"

namespace smoothcut {
namespace {

constexpr float kNaN = std::numeric_limits<float>::quiet_NaN();

template <class T>
Shared<T> taken(const Shared<T>& cells, std::span<const int32_t> rows, T missing, int64_t width = 1) {
  std::vector<T> result(rows.size() * width, missing);
  for (int64_t row = 0; row < std::ssize(rows); ++row) {
    if (rows[row] >= 0) std::copy_n(cells.begin() + rows[row] * width, width, result.begin() + row * width);
  }
  return result;
}

template <class T>
std::string spelled(T number) {
  if (std::isnan(number)) return {};
  const bool is_whole = number == std::trunc(number) && std::abs(number) < 0x1p63;
  return is_whole ? std::to_string(static_cast<int64_t>(number)) : fmt::to_string(number);
}

}  // namespace

int64_t Column::rows() const {
  return std::visit(Overloaded{[](const Texts& texts) { return std::ssize(texts.places); },
                               [](const Times& times) { return std::ssize(times.seconds); },
                               [](const Vectors& vectors) { return std::ssize(vectors.values) / vectors.width; },
                               [](const auto& numbers) { return std::ssize(numbers); }},
                    cells);
}

double Column::number(int64_t row) const {
  if (const auto* floats = std::get_if<Floats>(&cells)) return (*floats)[row];
  if (const auto* doubles = std::get_if<Doubles>(&cells)) return (*doubles)[row];
  if (const auto* times = std::get_if<Times>(&cells)) return times->seconds[row];
  const auto* integers = std::get_if<Integers>(&cells);
  return integers == nullptr || (*integers)[row] == kNoInteger ? kNaN : static_cast<double>((*integers)[row]);
}

std::string Column::text(int64_t row) const {
  return std::visit(
      Overloaded{[&](const Integers& all) { return all[row] == kNoInteger ? "" : std::to_string(all[row]); },
                 [&](const Texts& all) { return all.places[row] < 0 ? "" : all.values[all.places[row]]; },
                 [&](const Times& all) { return spelled(all.seconds[row]); },
                 [&](const Vectors& all) {
                   return fmt::format("[{}]", fmt::join(all.values.subspan(row * all.width, all.width), ", "));
                 },
                 [&](const auto& all) { return spelled(all[row]); }},
      cells);
}

Column Column::take(std::span<const int32_t> chosen) const {
  using Cells = decltype(cells);
  const Overloaded take_cells{
      [&](const Floats& all) -> Cells { return taken(all, chosen, kNaN); },
      [&](const Doubles& all) -> Cells { return taken<double>(all, chosen, kNaN); },
      [&](const Integers& all) -> Cells { return taken(all, chosen, kNoInteger); },
      [&](const Texts& all) -> Cells { return Texts{taken(all.places, chosen, -1), all.values, all.are_levels}; },
      [&](const Times& all) -> Cells { return Times{taken<double>(all.seconds, chosen, kNaN)}; },
      [&](const Vectors& all) -> Cells { return Vectors{all.width, taken(all.values, chosen, kNaN, all.width)}; }};
  return {name, std::visit(take_cells, cells)};
}

void validate(const Table& table) {
  for (const Column& column : table.columns) {
    const auto* vectors = std::get_if<Column::Vectors>(&column.cells);
    if (vectors != nullptr && (vectors->width < 1 || std::ssize(vectors->values) % vectors->width != 0))
      refuse("column {} does not hold vectors of {} numbers", io::shown(column.name), vectors->width);
    if (column.rows() != table.rows())
      refuse("column {} has {} rows, and the first has {}", io::shown(column.name), column.rows(), table.rows());
    const auto* texts = std::get_if<Column::Texts>(&column.cells);
    const auto is_outside = [&](int32_t place) { return place < -1 || place >= std::ssize(texts->values); };
    if (texts != nullptr && std::ranges::any_of(texts->places, is_outside))
      refuse("column {} names a value that it does not have", io::shown(column.name));
  }
}

}  // namespace smoothcut
