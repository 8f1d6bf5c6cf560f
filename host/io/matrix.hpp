// Matrices whose arrays may be in a mapped file, and the few ways in which readers rearrange them.
#pragma once

#include <vector>

#include "host/io/file.hpp"
#include "host/nodes/validate.hpp"
#include "smoothcut/data.hpp"

namespace smoothcut::io {

struct Matrix {
  FeatureView view = DenseView{};
  std::vector<Owner> owners;

  int64_t rows() const { return rows_of(view); }
  int64_t cols() const { return cols_of(view); }
};

Matrix held(SparseMatrix matrix);
Matrix held(DenseMatrix matrix);

/// `places` holds a row and a column for each entry, both in range. No values give a pattern. A row keeps its entries
/// in their order, repeats included.
Matrix from_entries(int64_t rows, int64_t cols, std::span<const int32_t> places, std::span<const float> values);

/// The values as `from_entries` takes them.
inline std::span<const float> values_to_add(const SparseView& matrix) {
  return matrix.pattern ? std::span<const float>() : matrix.values;
}

/// Throws InputError unless the offsets can be followed.
void check_offsets(const SparseView& matrix);
/// The same for the indices too.
void check_structure(const SparseView& matrix);

/// The row and the column of each entry, as `from_entries` takes them.
std::vector<int32_t> places_of(const SparseView& matrix);

Matrix as_sparse(const Matrix& matrix);
Matrix transposed(const Matrix& matrix);
/// Row i of the result is row `rows[i]`, or empty if that is -1.
Matrix take_rows(const Matrix& matrix, std::span<const int32_t> rows);
/// Whether two rows are stored alike.
bool rows_equal(const Matrix& matrix, int64_t first, int64_t second);

/// Writes the transpose of a row-major array, in tiles that stay in the cache. They go through bands whose pages
/// stay in memory, should the arrays be on disk.
template <class T>
void transpose(const T* from, int64_t rows, int64_t cols, T* to) {
  constexpr int64_t kTile = 32;
  constexpr int64_t kSide = 1024;
  if (rows == 0 || cols == 0) return;
#pragma omp parallel for collapse(2) if (rows * cols > 1'000'000)
  for (int64_t first = 0; first < rows; first += kSide) {
    for (int64_t left = 0; left < cols; left += kTile) {
      for (int64_t top = first; top < std::min(rows, first + kSide); top += kTile) {
        for (int64_t col = left; col < std::min(cols, left + kTile); ++col) {
          for (int64_t row = top; row < std::min(rows, top + kTile); ++row)
            to[col * rows + row] = from[row * cols + col];
        }
      }
    }
  }
}

}  // namespace smoothcut::io
