// The tile product with its factors rounded to bfloat16, for processors that add two such products to a float32 lane
// in the time of one multiply-add. A word holds the factors at depths k and k + half the depth.
#pragma once

#ifdef __x86_64__
#include <immintrin.h>
#endif

#include "kernels/cpu/tile_product.hpp"
#include "kernels/ops/packing.hpp"

namespace smoothcut::cpu {

#ifdef __x86_64__
/// Stands in for Simd<16> in `add_product`, where it makes `sum += left * right` a dot product of the words' halves.
struct HalfPairs {
  static constexpr int64_t kLanes = 16;
  struct [[gnu::may_alias]] Vector {
    Simd<16>::Vector words;
  };
  struct Term {
    float left;
    const Vector& right;
  };
  friend Term operator*(float left, const Vector& right) { return {left, right}; }
  // As an intrinsic, it could not be inlined into a task that is compiled for AVX-512 in general.
  [[gnu::target("avx512f")]] friend void operator+=(Vector& sum, const Term& term) {
    asm("vdpbf16ps %2, %1, %0" : "+v"(sum.words) : "v"(_mm512_set1_ps(term.left)), "v"(term.right.words));
  }
  static const Vector& at(const float* data) { return *reinterpret_cast<const Vector*>(data); }
  static Vector& at(float* data) { return *reinterpret_cast<Vector*>(data); }
};
#else
using HalfPairs = Simd<16>;
#endif

/// One thread's products, rounded or not.
class TileProducts {
 public:
  /// No factor that it is handed may be larger than this, but for those that were prepared.
  TileProducts(bool rounds, int64_t rows, int64_t cols)
      : rounds_(rounds), left_(rounds ? rows : 0, cols + 16), right_(rounds ? ceil_div(rows, 2) : 0, cols + 16) {}

  /// Lays out a right factor that is used many times, in `space` of the same shape.
  ConstMatrix prepare(LeftFactor factor, Matrix space) const {
    const int64_t rows = rounds_ ? ceil_div(space.rows, 2) : space.rows;
    const auto at = [&](int64_t k, int64_t j) { return factor.data[k * factor.row_step + j * factor.depth_step]; };
    for (int64_t k = 0; k < rows; ++k) {
      for (int64_t j = 0; j < space.cols; ++j)
        space(k, j) = rounds_ ? ops::packed_word(at(k, j), k + rows < space.rows ? at(k + rows, j) : 0) : at(k, j);
    }
    return space.row_range(0, rows);
  }

  /// out += left right, for a `right` that was prepared.
  template <class S>
  void add(ConstMatrix left, ConstMatrix right, Matrix out) {
    if constexpr (S::kLanes == 16) {
      if (rounds_) return add_product<HalfPairs>(plain(pair_columns(left, left_.view())), right, out);
    }
    add_product<S>(plain(left), right, out);
  }

  /// out += left^T right
  template <class S>
  void add_transposed(ConstMatrix left, ConstMatrix right, Matrix out) {
    if constexpr (S::kLanes == 16) {
      if (rounds_)
        return add_product<HalfPairs>(transposed(pair_rows(left, left_.view())), pair_rows(right, right_.view()), out);
    }
    add_product<S>(transposed(left), right, out);
  }

 private:
  static void pair(const float* low, const float* high, int64_t count, float* words) {
#pragma omp simd
    for (int64_t j = 0; j < count; ++j) words[j] = ops::packed_word(low[j], high[j]);
  }
  // An odd row or column is paired with zero. The words' rows are an odd number of cache lines apart.
  static ConstMatrix pair_columns(ConstMatrix in, Matrix space) {
    const int64_t half = ceil_div(in.cols, 2);
    const Matrix words{space.data, in.rows, half, round_up(half, 16) | 16};
    for (int64_t i = 0; i < in.rows; ++i) {
      pair(in.row(i), in.row(i) + half, in.cols / 2, words.row(i));
      if (in.cols % 2 == 1) words(i, half - 1) = ops::packed_word(in(i, half - 1), 0);
    }
    return words;
  }
  static ConstMatrix pair_rows(ConstMatrix in, Matrix space) {
    const Matrix words{space.data, ceil_div(in.rows, 2), in.cols, round_up(in.cols, 16) | 16};
    for (int64_t k = 0; k < in.rows / 2; ++k) pair(in.row(k), in.row(k + words.rows), in.cols, words.row(k));
    for (int64_t j = 0; j < in.cols && in.rows % 2 == 1; ++j)
      words(words.rows - 1, j) = ops::packed_word(in(words.rows - 1, j), 0);
    return words;
  }

  bool rounds_;
  Scratch left_;
  Scratch right_;
};

}  // namespace smoothcut::cpu
