// General-purpose work on arrays and matrices.
#pragma once

#include "kernels/ops/math.hpp"
#include "kernels/ops/random.hpp"

namespace smoothcut::ops {

template <class T>
struct Fill {
  T* data;
  T value;
  SMOOTHCUT_HD void operator()(int64_t i) const { data[i] = value; }
};

struct FillMatrix {
  Matrix out;
  float value;
  SMOOTHCUT_HD void operator()(int64_t i, int64_t j) const { out(i, j) = value; }
};

/// Uniform on (-bound, bound).
struct FillUniform {
  Matrix out;
  Random random;
  float bound;
  int64_t first = 0;  ///< The number of the first row.
  SMOOTHCUT_HD void operator()(int64_t i, int64_t j) const {
    out(i, j) = bound * (2 * random.uniform((first + i) * out.cols + j) - 1);
  }
};

struct Copy {
  ConstMatrix in;
  Matrix out;
  float factor = 1;
  SMOOTHCUT_HD void operator()(int64_t i, int64_t j) const { out(i, j) = factor * in(i, j); }
};

/// out[i] = in[rows[i] - first]; a negative index gives zeros.
struct GatherRows {
  ConstMatrix in;
  const int32_t* rows;
  Matrix out;
  int64_t first = 0;
  SMOOTHCUT_HD void operator()(int64_t i, int64_t j) const { out(i, j) = rows[i] < 0 ? 0.0F : in(rows[i] - first, j); }
};

/// Writes the entries of row i that fall in columns first, first + 1, ... of a sparse matrix with sorted rows.
struct ScatterColumns {
  Csr in;
  int64_t first;
  Matrix out;
  SMOOTHCUT_HD void operator()(int64_t i) const {
    const int64_t end = in.offsets[i + 1];
    int64_t e = in.offsets[i];
    e += count_below(in.indices + e, end - e, static_cast<int32_t>(first));
    for (; e < end && in.indices[e] < first + out.cols; ++e) out(i, in.indices[e] - first) = in.values[e];
  }
};

struct AddScaled {
  ConstMatrix in;
  float factor;
  Matrix out;
  SMOOTHCUT_HD void operator()(int64_t i, int64_t j) const { out(i, j) += factor * in(i, j); }
};

struct ScaleColumns {
  Matrix matrix;
  const float* factors;
  SMOOTHCUT_HD void operator()(int64_t i, int64_t j) const { matrix(i, j) *= factors[j]; }
};

struct ScaleRows {
  Matrix matrix;
  const float* factors;
  SMOOTHCUT_HD void operator()(int64_t i, int64_t j) const { matrix(i, j) *= factors[i]; }
};

/// Zeroes the rows whose flag is not positive.
struct KeepRows {
  Matrix matrix;
  const float* flags;
  SMOOTHCUT_HD void operator()(int64_t i, int64_t j) const { matrix(i, j) = flags[i] > 0 ? matrix(i, j) : 0; }
};

struct OneHot {
  const int32_t* labels;
  Matrix out;
  SMOOTHCUT_HD void operator()(int64_t i, int64_t j) const { out(i, j) = labels[i] == j ? 1 : 0; }
};

struct Transpose {
  ConstMatrix in;
  Matrix out;
  SMOOTHCUT_HD void operator()(int64_t i, int64_t j) const { out(i, j) = in(j, i); }
};

struct AddToRows {
  Matrix matrix;
  const float* row;
  float factor;
  SMOOTHCUT_HD void operator()(int64_t i, int64_t j) const { matrix(i, j) += factor * row[j]; }
};

/// Scales rows to unit length, given their squared norms. Zero rows stay zero.
struct NormaliseRows {
  Matrix matrix;
  const float* squares;
  SMOOTHCUT_HD void operator()(int64_t i, int64_t j) const {
    matrix(i, j) *= squares[i] > 0 ? 1 / sqrtf(squares[i]) : 0;
  }
};

/// out[j] = the sum of column j, for a matrix of few rows.
struct AddRows {
  ConstMatrix in;
  float* out;
  SMOOTHCUT_HD void operator()(int64_t j) const {
    float total = 0;
    for (int64_t i = 0; i < in.rows; ++i) total += in(i, j);
    out[j] = total;
  }
};

/// Reduces each column to `factor` times its sum.
struct ColumnSums {
  ConstMatrix in;
  float* out;
  double factor = 1;
  SMOOTHCUT_HD double term(int64_t column, int64_t i) const { return in(i, column); }
  SMOOTHCUT_HD void finish(int64_t column, double total) const { out[column] = static_cast<float>(factor * total); }
};

struct Sum {
  const float* values;
  double* out;
  SMOOTHCUT_HD double term(int64_t /*segment*/, int64_t i) const { return values[i]; }
  SMOOTHCUT_HD void finish(int64_t /*segment*/, double total) const { *out = total; }
};

/// Reduces each row to its squared norm.
struct RowSquares {
  ConstMatrix in;
  float* out;
  SMOOTHCUT_HD double term(int64_t row, int64_t j) const { return in(row, j) * in(row, j); }
  SMOOTHCUT_HD void finish(int64_t row, double total) const { out[row] = static_cast<float>(total); }
};

}  // namespace smoothcut::ops
