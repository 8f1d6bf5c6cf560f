// Activations in forms that the host compiler vectorises and that map to the GPU's special-function units.
#pragma once

#include <bit>
#include <cmath>

#include "kernels/views.hpp"

namespace smoothcut::ops {

SMOOTHCUT_HD float exponential(float x) {
  x = lesser(greater(x, -80.0F), 80.0F);
#ifdef __CUDA_ARCH__
  return __expf(x);
#else
  // e^x = 2^n e^r with |r| <= ln(2) / 2, where Taylor's series to r^6 is good to one part in 10^7.
  constexpr float kRounder = 12582912.0F;  // 1.5 * 2^23: adding it leaves the nearest integer in the low bits.
  const float shifted = x * 1.442695F + kRounder;
  const float n = shifted - kRounder;
  const float r = x - n * 0.693359375F + n * 2.12194440e-4F;
  const float series =
      1 + r * (1 + r * (0.5F + r * (1.0F / 6 + r * (1.0F / 24 + r * (1.0F / 120 + r * (1.0F / 720))))));
  return series * std::bit_cast<float>((std::bit_cast<uint32_t>(shifted) + 127U) << 23U);
#endif
}

SMOOTHCUT_HD float sigmoid(float x) {
#ifdef __CUDA_ARCH__
  return __fdividef(1.0F, 1 + exponential(-x));
#else
  return 1 / (1 + exponential(-x));
#endif
}

SMOOTHCUT_HD float hyperbolic_tangent(float x) { return 2 * sigmoid(2 * x) - 1; }

SMOOTHCUT_HD float inverse_root(float x) {
#ifdef __CUDA_ARCH__
  return rsqrtf(x);
#else
  return 1 / sqrtf(x);
#endif
}

SMOOTHCUT_HD uint32_t bits_of(float value) {
#ifdef __CUDA_ARCH__
  return __float_as_uint(value);
#else
  return std::bit_cast<uint32_t>(value);
#endif
}

SMOOTHCUT_HD float float_of(uint32_t bits) {
#ifdef __CUDA_ARCH__
  return __uint_as_float(bits);
#else
  return std::bit_cast<float>(bits);
#endif
}

/// Of a positive, normal number.
SMOOTHCUT_HD float logarithm(float x) {
#ifdef __CUDA_ARCH__
  return logf(x);
#else
  // x = 2^n m with m within a factor of sqrt(2) of 1, and log m = 2 atanh((m - 1) / (m + 1)).
  const int32_t n = static_cast<int32_t>(bits_of(x) - bits_of(0.70710678F)) >> 23;
  const float m = float_of(bits_of(x) - (static_cast<uint32_t>(n) << 23U));
  const float s = (m - 1) / (m + 1);
  const float q = s * s;
  return static_cast<float>(n) * 0.69314718F + 2 * s * (1 + q * (1.0F / 3 + q * (1.0F / 5 + q * (1.0F / 7))));
#endif
}

/// The nearest finite float.
SMOOTHCUT_HD float bounded(double value) {
  constexpr double kLargest = 0x1.fffffep127;
  return static_cast<float>(lesser(greater(value, -kLargest), kLargest));
}

/// Packs a non-negative score with its index, so that the largest key is the best score at the lowest index.
/// A score of zero stands for "none".
SMOOTHCUT_HD uint64_t ranked(float score, int64_t index) {
  return uint64_t{bits_of(greater(0.0F, score))} << 32U | ~static_cast<uint32_t>(index);
}

/// The same for a score of either sign. The key is never zero.
SMOOTHCUT_HD uint64_t ranked_signed(float score, int64_t index) {
  const uint32_t bits = bits_of(score + 0.0F);  // Which turns -0 into 0.
  return uint64_t{bits >> 31U != 0 ? ~bits : bits | 0x80000000U} << 32U | ~static_cast<uint32_t>(index);
}

/// How many of the ascending items are less than the value.
template <class T>
SMOOTHCUT_HD int64_t count_below(const T* items, int64_t size, T value) {
  int64_t low = 0;
  for (int64_t high = size; low < high;) {
    const int64_t middle = (low + high) / 2;
    if (items[middle] < value) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

/// The index in a key from `ranked`, or -1 for none.
SMOOTHCUT_HD int32_t index_of(uint64_t key) {
  return key >> 32U == 0 ? -1 : static_cast<int32_t>(~static_cast<uint32_t>(key));
}

}  // namespace smoothcut::ops
