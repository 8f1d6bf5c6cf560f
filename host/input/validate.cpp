#include "host/input/validate.hpp"

#include <algorithm>
#include <cmath>

#include "host/support.hpp"

namespace smoothcut {
namespace {

void check_extents(std::string_view name, int64_t rows, int64_t cols) {
  if (rows < 0 || cols < 0 || rows > kMaxExtent || cols > kMaxExtent) {
    refuse("the {} is {} x {}, and each side must be from 0 to {}", name, rows, cols, kMaxExtent);
  }
}

// The first position at which `bad` holds, or -1.
template <class T, class Predicate>
int64_t first_where(std::span<const T> items, Predicate bad) {
  const int64_t count = std::ssize(items);
  int64_t first = count;
#pragma omp parallel for simd reduction(min : first) if (parallel : count > 10 * kParallelItems)
  for (int64_t i = 0; i < count; ++i) first = std::min(first, bad(items[i]) ? i : count);
  return first < count ? first : -1;
}

int64_t first_not_finite(std::span<const float> values) {
  return first_where(values, [](float value) { return !std::isfinite(value); });
}

[[noreturn]] void refuse_value(std::string_view name, float value, int64_t row, int64_t col) {
  refuse("the {} holds {} at row {}, column {}", name, std::isnan(value) ? "NaN" : "an infinite value", row, col);
}

int64_t row_of(const SparseView& matrix, int64_t entry) {
  return std::ranges::upper_bound(matrix.offsets, entry) - matrix.offsets.begin() - 1;
}

void check(std::string_view name, const SparseView& matrix) {
  check_extents(name, matrix.rows, matrix.cols);
  if (std::ssize(matrix.offsets) != matrix.rows + 1) {
    refuse("the {} has {} rows but {} row offsets, not {}", name, matrix.rows, matrix.offsets.size(), matrix.rows + 1);
  }
  if (matrix.indices.size() != matrix.values.size()) {
    refuse("the {} has {} indices but {} values", name, matrix.indices.size(), matrix.values.size());
  }
  if (matrix.offsets.front() != 0 || matrix.offsets.back() != std::ssize(matrix.indices) ||
      !std::ranges::is_sorted(matrix.offsets)) {
    refuse("the row offsets of the {} do not rise from 0 to its {} entries", name, matrix.indices.size());
  }
  const int64_t outside = first_where(matrix.indices, [&](int32_t col) { return col < 0 || col >= matrix.cols; });
  if (outside >= 0) {
    refuse("row {} of the {} names column {}, but it has {} columns", row_of(matrix, outside), name,
           matrix.indices[outside], matrix.cols);
  }
  if (const int64_t e = first_not_finite(matrix.values); e >= 0) {
    refuse_value(name, matrix.values[e], row_of(matrix, e), matrix.indices[e]);
  }
}

void check(std::string_view name, const DenseView& matrix) {
  check_extents(name, matrix.rows, matrix.cols);
  if (std::ssize(matrix.values) != matrix.rows * matrix.cols) {
    refuse("the {} is {} x {} but has {} values", name, matrix.rows, matrix.cols, matrix.values.size());
  }
  if (const int64_t e = first_not_finite(matrix.values); e >= 0) {
    refuse_value(name, matrix.values[e], e / matrix.cols, e % matrix.cols);
  }
}

}  // namespace

int64_t rows_of(const FeatureView& features) {
  return std::visit([](const auto& matrix) { return matrix.rows; }, features);
}

int64_t cols_of(const FeatureView& features) {
  return std::visit([](const auto& matrix) { return matrix.cols; }, features);
}

void validate(const SparseView& adjacency, const FeatureView& features) {
  if (adjacency.rows != adjacency.cols) {
    refuse("the adjacency matrix is {} x {}, and must be square", adjacency.rows, adjacency.cols);
  }
  if (rows_of(features) != adjacency.rows) {
    refuse("the graph has {} nodes but the feature matrix has {} rows", adjacency.rows, rows_of(features));
  }
  check("adjacency matrix", adjacency);
  std::visit([](const auto& matrix) { check("feature matrix", matrix); }, features);
  if (const int64_t e = first_where(adjacency.values, [](float weight) { return weight < 0; }); e >= 0) {
    refuse("the edge from node {} to node {} has the negative weight {}", row_of(adjacency, e), adjacency.indices[e],
           adjacency.values[e]);
  }
}

}  // namespace smoothcut
