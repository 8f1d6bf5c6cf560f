// HoLe's encoder after its affine layer. A row h is scaled to [0, 1] by its minimum and maximum, then to unit
// length; the maximum cancels, which leaves z = u / |u| with u = h - min(h). Backward, with d = dL/dz,
//   dL/du = (d - z (z . d)) / |u|,   and the minimum's entry also takes -sum(dL/du).
#pragma once

#include "kernels/ops/math.hpp"

namespace smoothcut::ops {

struct RowScale {
  int32_t lowest;  ///< The column of the minimum.
  float minimum;
  float inverse_length;
  float sums[3];  ///< Going backward: z . d, the sum of d, and the sum of z.
};

struct FindRowMinimum {
  ConstMatrix rows;
  RowScale* scales;
  SMOOTHCUT_HD uint64_t term(int64_t i, int64_t j) const { return ranked_signed(-rows(i, j), j); }
  SMOOTHCUT_HD void finish(int64_t i, uint64_t key) const {
    scales[i].lowest = index_of(key);
    scales[i].minimum = rows(i, index_of(key));
  }
};

struct FindRowLength {
  ConstMatrix rows;
  RowScale* scales;
  SMOOTHCUT_HD double term(int64_t i, int64_t j) const {
    const float u = rows(i, j) - scales[i].minimum;
    return u * u;
  }
  SMOOTHCUT_HD void finish(int64_t i, double total) const {
    scales[i].inverse_length = total > 0 ? static_cast<float>(1 / sqrt(total)) : 0;
  }
};

struct ScaleEncoded {
  const RowScale* scales;
  Matrix rows;
  SMOOTHCUT_HD void operator()(int64_t i, int64_t j) const {
    rows(i, j) = (rows(i, j) - scales[i].minimum) * scales[i].inverse_length;
  }
};

/// Three segments for each row.
struct SumEncodedGradient {
  ConstMatrix encoded;
  ConstMatrix gradient;
  RowScale* scales;
  SMOOTHCUT_HD double term(int64_t segment, int64_t j) const {
    const float z = encoded(segment / 3, j);
    const float d = gradient(segment / 3, j);
    return (segment % 3 == 1 ? 1 : z) * (segment % 3 == 2 ? 1 : d);
  }
  SMOOTHCUT_HD void finish(int64_t segment, double total) const {
    scales[segment / 3].sums[segment % 3] = static_cast<float>(total);
  }
};

struct EncodedGradient {
  ConstMatrix encoded;
  const RowScale* scales;
  Matrix gradient;
  SMOOTHCUT_HD void operator()(int64_t i, int64_t j) const {
    const RowScale& row = scales[i];
    const float through_minimum = row.sums[1] - row.sums[0] * row.sums[2];
    gradient(i, j) =
        (gradient(i, j) - encoded(i, j) * row.sums[0] - (j == row.lowest ? through_minimum : 0)) * row.inverse_length;
  }
};

}  // namespace smoothcut::ops
