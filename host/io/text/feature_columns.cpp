#include "host/io/text/feature_columns.hpp"

#include <algorithm>
#include <cmath>

#include "host/io/words.hpp"

namespace smoothcut::io {
namespace {

struct Category {
  const KeyColumn* column;
  IdList values;  // Sorted, so that the order of the rows changes nothing.
  int32_t first_feature = 0;
  int32_t commonest = 0;
};

Category category_of(const KeyColumn& column, int32_t first_feature, const IdTable& ids) {
  Category category{&column, IdList(all_sorted(column.distinct.keys(), ids)), first_feature};
  std::vector<int64_t> counts(category.values.size());
  for (const Key key : column.keys) {
    if (key != kNoKey) ++counts[category.values.find(key)];
  }
  category.commonest = static_cast<int32_t>(std::ranges::max_element(counts) - counts.begin());
  return category;
}

Matrix with_categories(const DenseMatrix& numbers, const std::vector<Category>& categories, int64_t cols) {
  SparseMatrix matrix{.cols = cols};
  for (int64_t row = 0; row < numbers.rows; ++row) {
    for (int32_t col = 0; col < numbers.cols; ++col) {
      if (numbers.values[row * numbers.cols + col] == 0) continue;
      matrix.indices.push_back(col);
      matrix.values.push_back(numbers.values[row * numbers.cols + col]);
    }
    for (const Category& category : categories) {
      const Key key = category.column->keys[row];
      matrix.indices.push_back(category.first_feature +
                               (key == kNoKey ? category.commonest : category.values.find(key)));
      matrix.values.push_back(1);
    }
    matrix.offsets.push_back(std::ssize(matrix.indices));
  }
  return held(std::move(matrix));
}

// One for each distinct cell.
std::vector<float> values_of(const Table& table, const KeyColumn& column, const IdTable& ids, std::string_view remedy) {
  std::vector<float> values;
  for (const Key key : column.distinct.keys()) {
    const std::string cell = ids.text(key);
    const std::optional<double> value = table.value(cell);
    if (!value || std::abs(*value) > std::numeric_limits<float>::max()) {
      refuse_cell(table, line_of_row(table, std::ranges::find(column.keys, key) - column.keys.begin()), column.column,
                  cell, remedy);
    }
    values.push_back(static_cast<float>(*value));
  }
  return values;
}

}  // namespace

void add_numeric(FeatureColumns& columns, const Table& table, std::span<const KeyColumn* const> added,
                 const IdTable& ids, std::string_view remedy) {
  if (added.empty()) return;
  const std::vector<size_t> before = columns.numeric;
  for (const KeyColumn* column : added) columns.numeric.push_back(column->column);
  std::ranges::sort(columns.numeric);
  std::vector<size_t> places(table.width);
  for (size_t at = 0; at < columns.numeric.size(); ++at) places[columns.numeric[at]] = at;

  const size_t width = columns.numeric.size();
  std::vector<float> numbers(columns.rows * width);
  for (int64_t row = 0; row < columns.rows; ++row) {
    for (size_t at = 0; at < before.size(); ++at)
      numbers[row * width + places[before[at]]] = columns.numbers[row * before.size() + at];
  }
  for (const KeyColumn* column : added) {
    const std::vector<float> values = values_of(table, *column, ids, remedy);
    for (int64_t row = 0; row < columns.rows; ++row) {
      const Key key = column->keys[row];
      numbers[row * width + places[column->column]] =
          key == kNoKey ? std::nanf("") : values[column->distinct.find(key)];
    }
  }
  columns.numbers = std::move(numbers);
}

FeaturePart assemble(FeatureColumns columns, const Table& table, Reading& reading) {
  FeaturePart features;
  int64_t missing = fill_with_medians(columns.numbers, columns.numeric.size());
  for (const size_t column : columns.numeric) features.names.push_back(table.name(column));
  std::vector<Category> categories;
  for (const KeyColumn* column : columns.categories) {
    categories.push_back(category_of(*column, static_cast<int32_t>(features.names.size()), reading.ids));
    for (const Key key : categories.back().values.keys())
      features.names.push_back(table.name(column->column) + "=" + printable(reading.ids.text(key)));
    reading.note_lookalikes(column->distinct);
    missing += std::ranges::count(column->keys, kNoKey);
  }
  reading.count(
      "missing_values", missing,
      fmt::format("{}: {} cells are empty or NA, and take their column's typical value", reading.file().path, missing));

  DenseMatrix numbers{columns.rows, std::ssize(columns.numeric), std::move(columns.numbers)};
  features.matrix =
      categories.empty() ? held(std::move(numbers)) : with_categories(numbers, categories, std::ssize(features.names));
  if (table.header.empty() && categories.empty()) features.names.clear();
  return features;
}

}  // namespace smoothcut::io
