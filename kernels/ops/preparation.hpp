// Freeing features of their units. A value first follows its column's curve, and is then bounded, shifted and scaled.
#pragma once

#include "kernels/ops/math.hpp"

namespace smoothcut::ops {

struct Curve {
  enum class Function : std::uint8_t { identity, log, root, one };
  Function function = Function::identity;
  int32_t group = -1;  ///< The columns of a group share a factor in each row.
  float gain = 1;
  /// A value that is not between these two is a code for "missing", and `stand_in` takes its place.
  float floor = -INFINITY;
  float ceiling = INFINITY;
  float stand_in = 0;

  SMOOTHCUT_HD float known(float value) const { return value > floor && value < ceiling ? value : stand_in; }

  /// What a value adds to the size of its row: a squared length for roots, and otherwise a depth.
  SMOOTHCUT_HD double size(float value) const {
    return greater(known(value), 0.0F) * (function == Function::root ? double{gain} * gain : 1);
  }

  SMOOTHCUT_HD float operator()(float stored, float row_factor) const {
    const float value = known(stored);
    const double factor = double{gain} * row_factor;
    if (function == Function::log) return copysignf(logarithm(bounded(1 + fabsf(value) * factor)), value);
    if (function == Function::root) return bounded(sqrtf(greater(value, 0.0F)) * factor);
    return function == Function::one && value != 0 ? 1 : value;
  }
};

struct Curves {
  const Curve* columns = nullptr;
  ConstMatrix row_factors;  ///< Rows x groups. Without them, all are 1.

  SMOOTHCUT_HD float operator()(float value, int64_t row, int64_t col) const {
    const Curve& curve = columns[col];
    return curve(value, curve.group < 0 || row_factors.data == nullptr ? 1 : row_factors(row, curve.group));
  }
};

struct ColumnMap {
  const float* lows = nullptr;
  const float* highs = nullptr;
  const double* shifts = nullptr;
  const double* scales = nullptr;

  SMOOTHCUT_HD double operator()(float value, int64_t col) const {
    return (lesser(greater(value, lows[col]), highs[col]) - shifts[col]) * scales[col];
  }
};

/// 1 for a node that has features, and 0 for the others.
struct MarkDescribed {
  const int64_t* offsets;  ///< If given, a row without entries has no features.
  const int32_t* absent;
  int64_t absent_count;
  float* out;
  SMOOTHCUT_HD void operator()(int64_t row) const {
    const int64_t at = count_below(absent, absent_count, static_cast<int32_t>(row));
    const bool is_empty = offsets != nullptr && offsets[row] == offsets[row + 1];
    out[row] = is_empty || (at < absent_count && absent[at] == row) ? 0 : 1;
  }
};

/// The factor that frees each group of each row of its size. A segment is a row and a group.
struct RowFactors {
  const Curve* curves;
  int32_t root_groups;  ///< So many of the first groups hold roots.
  Matrix out;
  ConstMatrix dense{};
  Csr sparse{};

  SMOOTHCUT_HD double term(int64_t segment, int64_t j) const {
    return curves[j].group == segment % out.cols ? curves[j].size(dense(segment / out.cols, j)) : 0;
  }
  SMOOTHCUT_HD void finish(int64_t segment, double size) const {
    const int64_t group = segment % out.cols;
    out(segment / out.cols, group) = size > 0 ? bounded(1 / (group < root_groups ? sqrt(size) : size)) : 0;
  }
  SMOOTHCUT_HD void operator()(int64_t segment) const {
    const int64_t row = segment / out.cols;
    double size = 0;
    for (int64_t e = sparse.offsets[row]; e < sparse.offsets[row + 1]; ++e) {
      const Curve& curve = curves[sparse.indices[e]];
      size += curve.group == segment - row * out.cols ? curve.size(sparse.values[e]) : 0;
    }
    finish(segment, size);
  }
};

/// `first` is the number of the block's first row.
struct BendColumns {
  Curves curves;
  int64_t first;
  ConstMatrix in;
  Matrix out;
  SMOOTHCUT_HD void operator()(int64_t i, int64_t j) const { out(i, j) = curves(in(i, j), first + i, j); }
};

struct MapColumns {
  ColumnMap map;
  const float* described;
  ConstMatrix in;
  Matrix out;
  SMOOTHCUT_HD void operator()(int64_t i, int64_t j) const {
    out(i, j) = static_cast<float>(described[i] * map(in(i, j), j));
  }
};

/// The same two steps for the entries of a matrix, or of its transpose.
struct MapEntries {
  Curves curves;
  ColumnMap map;
  const float* described;
  Csr matrix;
  bool transposed;
  float* out = nullptr;

  SMOOTHCUT_HD double mapped(int64_t line, int64_t e) const {
    const int64_t row = transposed ? matrix.indices[e] : line;
    const int64_t col = transposed ? line : matrix.indices[e];
    return described[row] * map(curves.columns == nullptr ? matrix.values[e] : curves(matrix.values[e], row, col), col);
  }
  SMOOTHCUT_HD void operator()(int64_t line) const {
    for (int64_t e = matrix.offsets[line]; e < matrix.offsets[line + 1]; ++e) out[e] = bounded(mapped(line, e));
  }
};

/// A column's moments: how many of its mapped values are not zero, their sum, and the sum of their squares.
inline constexpr int64_t kMoments = 3;

/// Item (run, column) adds the mapped values of one run of rows to that run's moments.
struct AddMoments {
  static constexpr int64_t kRun = 8;
  ColumnMap map;
  const float* described;
  ConstMatrix in;
  MatrixOf<double> sums;  ///< Runs x [uses | values | squares].
  SMOOTHCUT_HD void operator()(int64_t run, int64_t j) const {
    double uses = 0;
    double total = 0;
    double squares = 0;
    for (int64_t step = 0; step < kRun; ++step) {  // A fixed length lets the host compiler vectorise across columns.
      const int64_t row = lesser(run * kRun + step, in.rows - 1);
      const double value = (row == run * kRun + step ? 1.0F : 0.0F) * described[row] * map(in(row, j), j);
      uses += value != 0 ? 1 : 0;
      total += value;
      squares += value * value;
    }
    sums(run, j) += uses;
    sums(run, in.cols + j) += total;
    sums(run, 2 * in.cols + j) += squares;
  }
};

/// The moments of each row of a transpose.
struct EntryMoments {
  MapEntries entries;
  double* out;  ///< [uses | values | squares]
  SMOOTHCUT_HD void operator()(int64_t col) const {
    const Csr& matrix = entries.matrix;
    double uses = 0;
    double total = 0;
    double squares = 0;
    for (int64_t e = matrix.offsets[col]; e < matrix.offsets[col + 1]; ++e) {
      const double value = entries.mapped(col, e);
      uses += value != 0 ? 1 : 0;
      total += value;
      squares += value * value;
    }
    out[col] = uses;
    out[matrix.rows + col] = total;
    out[2 * matrix.rows + col] = squares;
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

}  // namespace smoothcut::ops
