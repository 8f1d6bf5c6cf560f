// Half-width storage. A packed matrix holds two bfloat16 values in each 32-bit word: word j of a row has column j in
// its low half, and column j + (the number of words) in its high half. So unpacking is a shift and a mask, and
// everything that treats columns alike can take the words as if they were floats.
#pragma once

#include "kernels/ops/math.hpp"

namespace smoothcut::ops {

// These take one word or a vector of them.
template <class Bits>
SMOOTHCUT_HD Bits low_half(Bits word) {
  return word << 16U;
}
template <class Bits>
SMOOTHCUT_HD Bits high_half(Bits word) {
  return word & 0xffff0000U;
}
template <class Bits>
SMOOTHCUT_HD Bits join_halves(Bits low, Bits high) {
  return (low + 0x8000U) >> 16U | high_half<Bits>(high + 0x8000U);
}

SMOOTHCUT_HD float low_value(float word) { return float_of(low_half(bits_of(word))); }
SMOOTHCUT_HD float high_value(float word) { return float_of(high_half(bits_of(word))); }
SMOOTHCUT_HD float packed_word(float low, float high) { return float_of(join_halves(bits_of(low), bits_of(high))); }

struct PackRows {
  ConstMatrix in;
  Matrix words;
  SMOOTHCUT_HD void operator()(int64_t i, int64_t j) const {
    const int64_t high = j + words.cols;
    words(i, j) = packed_word(j < in.cols ? in(i, j) : 0, high < in.cols ? in(i, high) : 0);
  }
};

/// One item for each word of the rows that are listed, or without a list of the first rows. Row -1 is zeros.
struct UnpackRows {
  ConstMatrix words;
  const int32_t* rows;
  Matrix out;
  SMOOTHCUT_HD void operator()(int64_t i, int64_t j) const {
    const float word = rows == nullptr ? words(i, j) : rows[i] < 0 ? 0.0F : words(rows[i], j);
    if (j < out.cols) out(i, j) = low_value(word);
    if (j + words.cols < out.cols) out(i, j + words.cols) = high_value(word);
  }
};

}  // namespace smoothcut::ops
