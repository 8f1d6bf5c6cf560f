// float16 and bfloat16, without branches so that loops over them are vectorised. Ties round to even.
#pragma once

#include <bit>
#include <cstdint>

namespace simulator {

inline float from_half(uint32_t half) {
  const uint32_t size = half & 0x7fffU;
  const uint32_t normal = (size << 13U) + (size >= 0x7c00 ? 224U << 23U : 112U << 23U);
  const auto subnormal = std::bit_cast<uint32_t>(static_cast<float>(static_cast<int32_t>(size)) * 0x1p-24F);
  return std::bit_cast<float>((size < 0x400 ? subnormal : normal) | (half & 0x8000U) << 16U);
}

inline uint32_t to_half(float value) {
  const auto bits = std::bit_cast<uint32_t>(value);
  const uint32_t size = bits & 0x7fffffffU;
  const uint32_t normal = (size - (112U << 23U) + 0xfff + (size >> 13U & 1U)) >> 13U;
  // Beside one half, a float has the spacing of float16's subnormals.
  const uint32_t subnormal = std::bit_cast<uint32_t>(std::bit_cast<float>(size) + 0.5F) - std::bit_cast<uint32_t>(0.5F);
  const uint32_t finite = size < 113U << 23U ? subnormal : size < 143U << 23U ? normal : 0x7c00;
  return size > 0x7f800000 ? 0x7fff : finite | (bits >> 16U & 0x8000U);
}

inline float from_bfloat(uint32_t bfloat) { return std::bit_cast<float>(bfloat << 16U); }

inline uint32_t to_bfloat(float value) {
  const auto bits = std::bit_cast<uint32_t>(value);
  return (bits & 0x7fffffffU) > 0x7f800000 ? 0x7fff : (bits + 0x7fff + (bits >> 16U & 1U)) >> 16U;
}

}  // namespace simulator
