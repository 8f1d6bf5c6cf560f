#include "host/io/layout_sources.hpp"

#include <fmt/ranges.h>

#include <cmath>
#include <numeric>

#include "host/io/layout_names.hpp"
#include "host/io/text/node_table.hpp"
#include "host/io/words.hpp"

namespace smoothcut::io {
namespace {

std::vector<Column> read_as_text(const Table& table, std::span<const size_t> which) {
  IdTable ids(1 << 16);  // These cells are no ids of nodes.
  std::vector<Column> columns;
  for (const KeyColumn& keys : key_columns(read_columns(table, which, {}, ids), which, ids)) {
    std::vector<int32_t> places;
    std::vector<std::string> values;
    places.reserve(keys.keys.size());
    for (const Key key : keys.keys) places.push_back(key == kNoKey ? -1 : keys.distinct.find(key));
    for (const Key key : keys.distinct.keys()) values.push_back(ids.text(key));
    columns.push_back({table.name(keys.column), Column::Texts{std::move(places), std::move(values)}});
  }
  return columns;
}

// Any column of a wide table of counts holds a few whole numbers, and reading them all again would be slow.
bool may_be_batch(const Table& table, size_t column) {
  constexpr size_t kEndColumns = 16;
  if (!table.is_numeric(column) || is_sample_name(table.name(column), true)) return true;
  return (column < kEndColumns || column + kEndColumns >= table.width) &&
         std::ranges::all_of(table.sample,
                             [&](const SampleRow& row) { return to_whole(row.cells[column]).has_value(); });
}

// MATLAB has no vectors, only matrices of one row or column.
bool is_vector(const StoredArray& array, int64_t rows) {
  return std::reduce(array.shape.begin(), array.shape.end(), int64_t{1}, std::multiplies()) == rows &&
         std::ranges::count(array.shape, rows) > 0;
}

void add_columns(std::vector<Column>& columns, const std::string& name, const StoredArray& array, int64_t rows) {
  if (!is_vector(array, rows) && (array.shape.size() != 2 || array.shape[0] != rows || array.is_text()))
    refuse("{} is {}, and the features have {} rows", name, fmt::join(array.shape, " x "), rows);
  if (array.is_text()) {
    std::vector<int32_t> places(rows);
    std::iota(places.begin(), places.end(), 0);
    columns.push_back({name, Column::Texts{std::move(places), read_texts(array)}});
    return;
  }
  const int64_t width = is_vector(array, rows) ? 1 : array.shape[1];
  if (width > 3) refuse("{} has {} columns, which is too many for coordinates or batches", name, width);
  const Array<double> numbers = read_values<double>(array);
  for (int64_t axis = 0; axis < width; ++axis) {
    std::vector<double> values(rows);
    for (int64_t row = 0; row < rows; ++row) values[row] = numbers.values[row * width + axis];
    columns.push_back({name, Column::Doubles(std::move(values))});
  }
}

// One that cannot be opened, such as a pickle, is of no use here and does no harm.
std::optional<bool> is_vector(const ArrayStore& store, const Item& item, int64_t rows) {
  try {
    return is_vector(store.require(item.name), rows);
  } catch (const InputError&) {
    return {};
  }
}

}  // namespace

LayoutSource layout_source(const Table& table) {
  LayoutSource source{.decimal = table.decimal};
  for (size_t column = 0; column < table.width; ++column)
    source.entries.push_back({table.name(column), true, may_be_batch(table, column)});
  source.require = [&table](const Given& given) {
    const std::optional<size_t> column = table.require(given);
    if (!column) refuse("{} lists none beside other columns", given.option);
    return *column;
  };
  source.read = [&table](std::span<const size_t> which) {
    if (!table.typed) return read_as_text(table, which);
    std::vector<Column> columns;
    for (const size_t column : which) columns.push_back(table.typed->columns[column]);
    return columns;
  };
  return source;
}

LayoutPart read_layout(const ArrayStore& store, std::span<const Item* const> used, int64_t rows, Reading& reading) {
  if (reading.has_edges && reading.sources.batch.empty()) return {};
  LayoutSource source;
  std::vector<std::string> names;
  for (const Item& item : items_of(store)) {
    if (item.prefix || std::ranges::count(used, item.name, &Item::name) > 0) continue;
    names.push_back(item.name);
    source.entries.push_back({item.name, true, is_vector(store, item, rows).value_or(false)});
  }
  source.require = [&](const Given& given) -> size_t {
    const auto found = std::ranges::find(names, lower(given.value), lower);
    if (found == names.end())
      refuse("{} is {}, but its other arrays are only: {}", given.option, shown(given.value), fmt::join(names, ", "));
    return found - names.begin();
  };
  source.read = [&](std::span<const size_t> which) {
    std::vector<Column> columns;
    for (const size_t entry : which) add_columns(columns, names[entry], store.require(names[entry]), rows);
    return columns;
  };
  LayoutChoice choice = read_layout(source, reading);
  for (size_t entry = 0; entry < names.size(); ++entry) {
    if (choice.roles[entry] == LayoutRole::coordinate) reading.file().parts.push_back({names[entry], "coordinates"});
    if (choice.roles[entry] == LayoutRole::batch) reading.file().parts.push_back({names[entry], "batch"});
  }
  return std::move(choice.part);
}

}  // namespace smoothcut::io
