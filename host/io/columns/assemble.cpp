// Puts the values of all columns side by side, and notes what is missing.
#include <algorithm>
#include <cmath>

#include "host/core/refuse.hpp"
#include "host/io/columns/values.hpp"
#include "host/nodes/validate.hpp"

namespace smoothcut::io {
namespace {

// The numbers of so many rows at a time stay in the cache, while each column is read in order.
constexpr int64_t kTileRows = 64;

class Assembly {
 public:
  Assembly(const Encoding& encoding, std::span<const Values> values) : columns_(encoding.columns), values_(values) {
    for (const ColumnEncoding& column : columns_) {
      cols_ += column.width();
      medians_.insert(medians_.end(), column.medians.begin(), column.medians.end());
      numeric_ += column.has_terms() ? 0 : 1;
    }
    if (cols_ > kMaxExtent) refuse("its columns give more than {} features", kMaxExtent);
    result_.description.blocks = encoding.blocks;
  }

  Encoded run(int64_t rows) && {
    const int64_t width = std::ssize(medians_);
    const bool is_dense = width == cols_;
    DenseMatrix dense{rows, width, std::vector<float>((is_dense ? rows : kTileRows) * width)};
    if (!is_dense) reserve(rows);
    for (int64_t first = 0; first < rows; first += kTileRows) {
      const int64_t count = std::min(kTileRows, rows - first);
      const std::span tile = std::span(dense.values).subspan(is_dense ? first * width : 0, count * width);
      gather(first, count, tile);
      for (int64_t row = 0; row < count; ++row) {
        const std::span numbers = tile.subspan(row * width, width);
        fill_in(first + row, numbers);
        if (!is_dense) add_row(first + row, numbers);
      }
    }
    sparse_.cols = cols_;
    result_.matrix = std::move(dense);
    if (!is_dense) result_.matrix = std::move(sparse_);
    return std::move(result_);
  }

 private:
  // Pages that are reserved and never written cost nothing, and growing would copy.
  void reserve(int64_t rows) {
    int64_t most = 0;
    for (const Values& values : values_) {
      most += std::ranges::count_if(values.numbers, [](float value) { return value != 0; });
      for (const int32_t place : values.places)
        most += place < 0 ? 0 : values.terms.offsets[place + 1] - values.terms.offsets[place];
    }
    sparse_.offsets.reserve(rows + 1);
    sparse_.indices.reserve(most);
    sparse_.values.reserve(most);
  }

  void gather(int64_t first, int64_t count, std::span<float> tile) const {
    for (int64_t at = 0, col = 0; at < numeric_; col += columns_[at++].width()) {
      const int64_t width = columns_[at].width();
      const float* numbers = values_[at].numbers.data() + first * width;
      for (int64_t row = 0; row < count; ++row) {
        for (int64_t j = 0; j < width; ++j) tile[row * medians_.size() + col + j] = numbers[row * width + j];
      }
    }
  }

  // A row in which every cell is missing is absent.
  void fill_in(int64_t row, std::span<float> numbers) {
    std::vector<int64_t>& missing = result_.description.missing_cells;
    const size_t before = missing.size();
    int64_t col = 0;
    for (; col < std::ssize(numbers); ++col) {
      if (!std::isnan(numbers[col])) continue;
      numbers[col] = medians_[col];
      missing.push_back(row * cols_ + col);
    }
    for (size_t at = numeric_; at < columns_.size(); col += columns_[at++].width()) {
      if (values_[at].places[row] < 0 && !columns_[at].blank_is_zero) missing.push_back(row * cols_ + col);
    }
    result_.missing_values += static_cast<int64_t>(missing.size() - before);
    if (cols_ == 0 || missing.size() - before < numbers.size() + columns_.size() - numeric_) return;
    missing.resize(before);
    result_.description.absent_rows.push_back(static_cast<int32_t>(row));
    std::ranges::fill(numbers, 0.0F);
  }

  void add_row(int64_t row, std::span<const float> numbers) {
    const auto add = [&](int64_t col, float value) {
      sparse_.indices.push_back(static_cast<int32_t>(col));
      sparse_.values.push_back(value);
    };
    int64_t col = 0;
    for (; col < std::ssize(numbers); ++col) {
      if (numbers[col] != 0) add(col, numbers[col]);
    }
    for (size_t at = numeric_; at < columns_.size(); col += columns_[at++].width()) {
      const SparseMatrix& terms = values_[at].terms;
      const int32_t place = values_[at].places[row];
      if (place < 0) continue;
      for (int64_t e = terms.offsets[place]; e < terms.offsets[place + 1]; ++e)
        add(col + terms.indices[e], terms.values[e]);
    }
    sparse_.offsets.push_back(std::ssize(sparse_.indices));
  }

  std::span<const ColumnEncoding> columns_;
  std::span<const Values> values_;
  int64_t cols_ = 0;
  int64_t numeric_ = 0;  // So many of the first columns hold numbers.
  std::vector<float> medians_;
  SparseMatrix sparse_;
  Encoded result_;
};

}  // namespace

Encoded assemble(const Encoding& encoding, std::span<const Values> values, int64_t rows) {
  return Assembly(encoding, values).run(rows);
}

}  // namespace smoothcut::io
