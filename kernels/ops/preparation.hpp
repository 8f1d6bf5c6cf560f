// Freeing features of their units.
#pragma once

#include "kernels/ops/math.hpp"

namespace smoothcut::ops {

/// A value becomes factor * clip((value - shift) * scale), with a shift and a scale for each column.
struct ColumnMap {
  const double* shifts = nullptr;
  const double* scales = nullptr;
  double bound = 1e300;
  double factor = 1;
  bool binary = false;  ///< Whether values that are not zero count as 1 before that.

  SMOOTHCUT_HD double operator()(float value, int64_t col) const {
    const double scaled = ((binary && value != 0 ? 1.0F : value) - shifts[col]) * scales[col];
    return factor * lesser(greater(scaled, -bound), bound);
  }
};

struct MapColumns {
  ColumnMap map;
  ConstMatrix in;
  Matrix out;
  SMOOTHCUT_HD void operator()(int64_t i, int64_t j) const { out(i, j) = static_cast<float>(map(in(i, j), j)); }
};

/// Item (run, column) adds the mapped values of one run of rows, and their squares, to that run's sums.
struct AddMoments {
  static constexpr int64_t kRun = 8;
  ColumnMap map;
  ConstMatrix in;
  MatrixOf<double> sums;  ///< Runs x [values | squares].
  SMOOTHCUT_HD void operator()(int64_t run, int64_t j) const {
    double total = 0;
    double squares = 0;
    for (int64_t step = 0; step < kRun; ++step) {  // A fixed length lets the host compiler vectorise across columns.
      const int64_t row = run * kRun + step;
      const double value = (row < in.rows ? 1 : 0) * map(in(lesser(row, in.rows - 1), j), j);
      total += value;
      squares += value * value;
    }
    sums(run, j) += total;
    sums(run, in.cols + j) += squares;
  }
};

struct SumDoubleColumns {
  MatrixOf<const double> in;
  double* out;
  SMOOTHCUT_HD double term(int64_t column, int64_t i) const { return in(i, column); }
  SMOOTHCUT_HD void finish(int64_t column, double total) const { out[column] = total; }
};

/// Reduces each row to the number of its values that are not zero.
struct CountNonzeros {
  ConstMatrix in;
  int64_t* out;
  SMOOTHCUT_HD double term(int64_t row, int64_t j) const { return in(row, j) != 0 ? 1 : 0; }
  SMOOTHCUT_HD void finish(int64_t row, double total) const { out[row] = static_cast<int64_t>(total); }
};

/// A stored value becomes clip(f(value) * the factor of its row * the factor of its column).
struct MapEntries {
  enum class Function : std::uint8_t { identity, root, one };
  Csr matrix;
  float* values;
  Function function = Function::identity;
  const double* row_factors = nullptr;
  const double* column_factors = nullptr;
  double bound = 1e300;
  SMOOTHCUT_HD void operator()(int64_t row) const {
    const double factor = row_factors == nullptr ? 1 : row_factors[row];
    for (int64_t e = matrix.offsets[row]; e < matrix.offsets[row + 1]; ++e) {
      double value = function == Function::one ? 1 : function == Function::root ? sqrtf(values[e]) : values[e];
      value *= factor * (column_factors == nullptr ? 1 : column_factors[matrix.indices[e]]);
      values[e] = static_cast<float>(lesser(greater(value, -bound), bound));
    }
  }
};

}  // namespace smoothcut::ops
