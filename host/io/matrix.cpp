#include "host/io/matrix.hpp"

#include <algorithm>
#include <numeric>

#include "host/core/refuse.hpp"
#include "host/core/threads.hpp"
#include "host/io/bands.hpp"
#include "host/io/spilling.hpp"

namespace smoothcut::io {
namespace {

template <class T>
std::span<const T> row_of(std::span<const T> entries, const SparseView& matrix, int64_t row) {
  return entries.subspan(matrix.offsets[row], matrix.offsets[row + 1] - matrix.offsets[row]);
}

std::span<const float> row_of(const DenseView& matrix, int64_t row) {
  return matrix.values.subspan(row * matrix.cols, matrix.cols);
}

template <class Stored>
Matrix hold(Stored matrix) {
  const auto stored = std::make_shared<const Stored>(std::move(matrix));
  return {stored->view(), {stored}};
}

}  // namespace

Matrix held(SparseMatrix matrix) { return hold(std::move(matrix)); }
Matrix held(DenseMatrix matrix) { return hold(std::move(matrix)); }

Matrix from_entries(int64_t rows, int64_t cols, std::span<const int32_t> places, std::span<const float> values) {
  const Entries banded = in_bands(rows, {places, values}, spilling_window());
  places = banded.places;
  values = banded.values;
  const size_t count = places.size() / 2;
  const auto offsets = std::make_shared<std::vector<int64_t>>(rows + 2);
  const std::shared_ptr<char> memory = allocate_bytes(count * (sizeof(int32_t) + sizeof(float)));
  auto* const indices = reinterpret_cast<int32_t*>(memory.get());
  auto* const kept = reinterpret_cast<float*>(indices + count);
  // Each thread reads all entries and takes those of its own rows, so their order does not depend on the threads.
  const auto for_own_entries = [&](const auto& visit) {
#pragma omp parallel if (count > 10 * kParallelItems)
    {
      const int64_t begin = rows * omp_get_thread_num() / omp_get_num_threads();
      const int64_t end = rows * (omp_get_thread_num() + 1) / omp_get_num_threads();
      for (size_t e = 0; e < count; ++e) {
        if (places[2 * e] >= begin && places[2 * e] < end) visit(places[2 * e], e);
      }
    }
  };
  int64_t* const next = offsets->data() + 1;  // Once filled, row r's cursor is where row r + 1 starts.
  for_own_entries([&](int32_t row, size_t /*e*/) { ++next[row + 1]; });
  std::partial_sum(offsets->begin(), offsets->end(), offsets->begin());
  if (values.empty()) std::fill_n(kept, count, 1.0F);
  for_own_entries([&](int32_t row, size_t e) {
    const int64_t at = next[row]++;
    indices[at] = places[2 * e + 1];
    if (!values.empty()) kept[at] = values[e];
  });
  offsets->pop_back();
  return {SparseView{rows, cols, *offsets, {indices, count}, {kept, count}, false, nullptr, values.empty()},
          {offsets, memory}};
}

void check_offsets(const SparseView& matrix) {
  if (matrix.indices.size() != matrix.values.size())
    refuse("a sparse matrix has {} indices but {} values", matrix.indices.size(), matrix.values.size());
  if (std::ssize(matrix.offsets) != matrix.rows + 1 || matrix.offsets.front() != 0 ||
      matrix.offsets.back() != std::ssize(matrix.indices) || !std::ranges::is_sorted(matrix.offsets)) {
    refuse("the offsets of a sparse matrix do not rise from 0 to its {} entries", matrix.indices.size());
  }
}

void check_structure(const SparseView& matrix) {
  check_offsets(matrix);
  for (const int32_t index : matrix.indices) {
    if (index < 0 || index >= matrix.cols) refuse("a sparse matrix names index {} of {}", index, matrix.cols);
  }
}

std::vector<int32_t> places_of(const SparseView& matrix) {
  check_structure(matrix);
  std::vector<int32_t> places(2 * matrix.indices.size());
  for (int32_t row = 0; row < matrix.rows; ++row) {
    for (int64_t e = matrix.offsets[row]; e < matrix.offsets[row + 1]; ++e) {
      places[2 * e] = row;
      places[2 * e + 1] = matrix.indices[e];
    }
  }
  return places;
}

Matrix as_sparse(const Matrix& matrix) {
  const auto* dense = std::get_if<DenseView>(&matrix.view);
  if (dense == nullptr) return matrix;
  SparseMatrix sparse{.cols = dense->cols};
  for (int64_t row = 0; row < dense->rows; ++row) {
    const std::span<const float> values = row_of(*dense, row);
    for (int32_t col = 0; col < dense->cols; ++col) {
      if (values[col] == 0) continue;
      sparse.indices.push_back(col);
      sparse.values.push_back(values[col]);
    }
    sparse.offsets.push_back(std::ssize(sparse.indices));
  }
  return held(std::move(sparse));
}

Matrix transposed(const Matrix& matrix) {
  if (const auto* dense = std::get_if<DenseView>(&matrix.view)) {
    DenseMatrix result{dense->cols, dense->rows, std::vector<float>(dense->values.size())};
    // Its rows are read side by side, for which a mapped file's large pages would not fit a memory limit.
    std::vector<float> copy;
    if (is_memory_limited()) {
      copy.reserve(dense->values.size());
      keep_pages_small(copy.data());
      copy.assign(dense->values.begin(), dense->values.end());
    }
    transpose(copy.empty() ? dense->values.data() : copy.data(), dense->rows, dense->cols, result.values.data());
    return held(std::move(result));
  }
  const auto& sparse = std::get<SparseView>(matrix.view);
  std::vector<int32_t> places = places_of(sparse);
  for (size_t at = 0; at < places.size(); at += 2) std::swap(places[at], places[at + 1]);
  return from_entries(sparse.cols, sparse.rows, places, values_to_add(sparse));
}

Matrix take_rows(const Matrix& matrix, std::span<const int32_t> rows) {
  if (const auto* dense = std::get_if<DenseView>(&matrix.view)) {
    DenseMatrix result{std::ssize(rows), dense->cols, std::vector<float>(rows.size() * dense->cols)};
    for (int64_t i = 0; i < result.rows; ++i) {
      if (rows[i] >= 0) std::ranges::copy(row_of(*dense, rows[i]), result.values.begin() + i * result.cols);
    }
    return held(std::move(result));
  }
  const auto& sparse = std::get<SparseView>(matrix.view);
  check_structure(sparse);
  SparseMatrix result{.cols = sparse.cols, .pattern = sparse.pattern};
  for (const int32_t row : rows) {
    if (row >= 0) {
      std::ranges::copy(row_of(sparse.indices, sparse, row), std::back_inserter(result.indices));
      std::ranges::copy(row_of(sparse.values, sparse, row), std::back_inserter(result.values));
    }
    result.offsets.push_back(std::ssize(result.indices));
  }
  return held(std::move(result));
}

bool rows_equal(const Matrix& matrix, int64_t first, int64_t second) {
  if (const auto* dense = std::get_if<DenseView>(&matrix.view))
    return std::ranges::equal(row_of(*dense, first), row_of(*dense, second));
  const auto& sparse = std::get<SparseView>(matrix.view);
  return std::ranges::equal(row_of(sparse.indices, sparse, first), row_of(sparse.indices, sparse, second)) &&
         std::ranges::equal(row_of(sparse.values, sparse, first), row_of(sparse.values, sparse, second));
}

}  // namespace smoothcut::io
