// A product of matrices that already lie in one core's cache, for kernels that fuse it with other work. It packs
// nothing, and keeps a block of six rows by up to four vectors in registers.
#pragma once

#include <vector>

#include "kernels/cpu/team.hpp"

namespace smoothcut::cpu {

/// The left factor is read one number at a time, so it may have any layout.
struct LeftFactor {
  const float* data;
  int64_t row_step;
  int64_t depth_step;
};

inline LeftFactor plain(ConstMatrix a) { return {a.data, a.stride, 1}; }
inline LeftFactor transposed(ConstMatrix a) { return {a.data, 1, a.stride}; }

template <class S, int Rows, int Vectors>
inline void add_block(LeftFactor a, ConstMatrix b, Matrix out) {
  typename S::Vector sums[Rows][Vectors];
#pragma GCC unroll 8
  for (int r = 0; r < Rows; ++r) {
#pragma GCC unroll 4
    for (int v = 0; v < Vectors; ++v) sums[r][v] = S::at(out.row(r) + v * S::kLanes);
  }
  for (int64_t k = 0; k < b.rows; ++k) {
    typename S::Vector right[Vectors];
#pragma GCC unroll 4
    for (int v = 0; v < Vectors; ++v) right[v] = S::at(b.row(k) + v * S::kLanes);
#pragma GCC unroll 8
    for (int r = 0; r < Rows; ++r) {
      const float left = a.data[r * a.row_step + k * a.depth_step];
#pragma GCC unroll 4
      for (int v = 0; v < Vectors; ++v) sums[r][v] += left * right[v];
    }
  }
#pragma GCC unroll 8
  for (int r = 0; r < Rows; ++r) {
#pragma GCC unroll 4
    for (int v = 0; v < Vectors; ++v) S::at(out.row(r) + v * S::kLanes) = sums[r][v];
  }
}

/// out += a b. The rows of `b` and `out` must be padded to whole vectors.
template <class S>
inline void add_product(LeftFactor a, ConstMatrix b, Matrix out) {
  constexpr int kRows = 6;
  constexpr int kVectors = S::kLanes == 16 ? 4 : 2;
  constexpr int64_t kDepth = 112;  // A panel of b this deep stays in the first-level cache.
  const int64_t depth_step = ceil_div(b.rows, greater<int64_t>(1, ceil_div(b.rows, kDepth)));
  for (int64_t column = 0; column < out.cols;) {
    // Panels of nearly equal width: one of a single vector would be bound by loads.
    const int64_t left = ceil_div(out.cols - column, S::kLanes);
    const int64_t vectors = ceil_div(left, ceil_div(left, kVectors));
    for (int64_t k = 0; k < b.rows; k += depth_step) {
      const ConstMatrix panel = b.row_range(k, lesser(depth_step, b.rows - k)).col_range(column, 0);
      with_constant<kVectors>(vectors, [&](auto width) {
        const auto block = [&](auto height, int64_t row) {
          add_block<S, height, width>({a.data + row * a.row_step + k * a.depth_step, a.row_step, a.depth_step}, panel,
                                      out.row_range(row, height).col_range(column, 0));
        };
        int64_t row = 0;
        for (; row + kRows <= out.rows; row += kRows) block(std::integral_constant<int, kRows>{}, row);
        for (; row + 2 <= out.rows; row += 2) block(std::integral_constant<int, 2>{}, row);
        if (row < out.rows) block(std::integral_constant<int, 1>{}, row);
      });
    }
    column += vectors * S::kLanes;
  }
}

/// A zeroed matrix in host memory whose rows start on cache lines.
class Scratch {
 public:
  Scratch(int64_t rows, int64_t cols) : rows_(rows), cols_(cols), lines_(rows * ceil_div(cols, 16)) {}
  Matrix view() { return {reinterpret_cast<float*>(lines_.data()), rows_, cols_, round_up(cols_, 16)}; }

 private:
  struct alignas(64) Line {
    float values[16];
  };
  int64_t rows_;
  int64_t cols_;
  std::vector<Line> lines_;
};

}  // namespace smoothcut::cpu
