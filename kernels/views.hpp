// Non-owning views of device memory. They pass by value into kernels.
#pragma once

#include <cstdint>
#include <type_traits>

#ifdef __CUDACC__
#define SMOOTHCUT_HD __host__ __device__ __forceinline__
#define SMOOTHCUT_SIMD_SUM(variable)
#else
#define SMOOTHCUT_HD inline
#define SMOOTHCUT_PRAGMA(text) _Pragma(#text)
// Lets the host compiler reorder the next loop's sum, and so vectorise it.
#define SMOOTHCUT_SIMD_SUM(variable) \
  SMOOTHCUT_PRAGMA(omp simd reduction(+ : variable))  // NOLINT(bugprone-macro-parentheses)
#endif

namespace smoothcut {

using std::int32_t;
using std::int64_t;
using std::uint32_t;
using std::uint64_t;

SMOOTHCUT_HD constexpr int64_t ceil_div(int64_t value, int64_t divisor) { return (value + divisor - 1) / divisor; }
SMOOTHCUT_HD constexpr int64_t round_up(int64_t value, int64_t step) { return ceil_div(value, step) * step; }

// std::min and std::max are host-only, and their references keep loops from being vectorised.
template <class T>
SMOOTHCUT_HD constexpr T lesser(T a, T b) {
  return b < a ? b : a;
}
template <class T>
SMOOTHCUT_HD constexpr T greater(T a, T b) {
  return a < b ? b : a;
}

/// A row-major matrix. What lies between `cols` and `stride` is padding, and may hold anything.
template <class T>
struct MatrixOf {
  T* data = nullptr;
  int64_t rows = 0;
  int64_t cols = 0;
  int64_t stride = 0;

  SMOOTHCUT_HD T* row(int64_t i) const { return data + i * stride; }
  SMOOTHCUT_HD T& operator()(int64_t i, int64_t j) const { return data[i * stride + j]; }
  SMOOTHCUT_HD MatrixOf row_range(int64_t first, int64_t count) const { return {row(first), count, cols, stride}; }
  SMOOTHCUT_HD MatrixOf col_range(int64_t first, int64_t count) const { return {data + first, rows, count, stride}; }
  /// One of several matrices of `height` rows that lie one below the other.
  SMOOTHCUT_HD MatrixOf layer(int64_t index, int64_t height) const { return row_range(index * height, height); }
  template <class Const>
    requires std::is_same_v<Const, const T>
  SMOOTHCUT_HD operator MatrixOf<Const>() const {
    return {data, rows, cols, stride};
  }
};
using Matrix = MatrixOf<float>;
using ConstMatrix = MatrixOf<const float>;

/// A run of one long row's entries, so that several threads can share the row.
struct HubSegment {
  int64_t begin;
  int32_t length;
  int32_t row;
  int32_t first;  ///< The index of the row's first segment.
  int32_t count;  ///< How many segments the row has.
};

/// A sparse matrix in compressed rows. Rows longer than `hub_length` are also listed as segments.
struct Csr {
  int64_t rows = 0;
  int64_t cols = 0;
  int64_t entries = 0;
  const int64_t* offsets = nullptr;
  const int32_t* indices = nullptr;
  const float* values = nullptr;
  const HubSegment* segments = nullptr;
  int64_t segment_count = 0;
  int64_t hub_length = 0;
  int64_t longest_row = 0;
  /// Optional: all rows, in the order in which a product may take them. It changes only what the caches hold.
  const int32_t* schedule = nullptr;
  /// Where ranks share a square matrix and these rows are one block: each rank's first row, and then the end. They lie
  /// in host memory. Arrays with a value for each node are indexed by `node(row)`, and dense matrices by `row`.
  const int64_t* blocks = nullptr;
  int64_t first = 0;
  int64_t entries_elsewhere = 0;

  SMOOTHCUT_HD int64_t node(int64_t row) const { return first + row; }
  SMOOTHCUT_HD int64_t all_rows() const { return blocks == nullptr ? rows : cols; }
  SMOOTHCUT_HD int64_t all_entries() const { return entries + entries_elsewhere; }
  SMOOTHCUT_HD int64_t scheduled(int64_t turn) const { return schedule == nullptr ? turn : schedule[turn]; }
  /// Without `values` all are 1. A matrix that is multiplied must have them.
  SMOOTHCUT_HD float value(int64_t entry) const { return values == nullptr ? 1 : values[entry]; }
};

/// Selects the rows whose last order is at least `order`; all rows if there is no array.
struct RowMask {
  const int32_t* last_orders = nullptr;
  int32_t order = 0;

  SMOOTHCUT_HD bool operator()(int64_t row) const { return last_orders == nullptr || last_orders[row] >= order; }
};

/// A count in device memory. Work behind it is skipped when the count is zero, without the host looking.
struct Gate {
  const int32_t* count = nullptr;

  SMOOTHCUT_HD bool closed() const { return count != nullptr && *count == 0; }
};

}  // namespace smoothcut
