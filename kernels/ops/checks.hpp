// Looking at arrays that nothing is known of yet.
#pragma once

#include "kernels/ops/math.hpp"
#include "kernels/ops/random.hpp"

namespace smoothcut::ops {

/// Finds the first index at which the fault holds, or -1.
template <class Fault>
struct FindFirst {
  Fault fault;
  int64_t* first;
  SMOOTHCUT_HD uint64_t term(int64_t /*segment*/, int64_t i) const { return fault(i) ? ~static_cast<uint64_t>(i) : 0; }
  SMOOTHCUT_HD void finish(int64_t /*segment*/, uint64_t key) const { *first = static_cast<int64_t>(~key); }
};

template <class T>
struct OutOfRange {
  const T* values;
  T least;
  T most;
  SMOOTHCUT_HD bool operator()(int64_t i) const { return !(values[i] >= least) || values[i] > most; }  // NaN is out.
};

struct FallingOffset {
  const int64_t* offsets;
  SMOOTHCUT_HD bool operator()(int64_t row) const { return offsets[row + 1] < offsets[row]; }
};

struct UnsortedRow {
  Csr matrix;
  int32_t least_rise = 0;  ///< With 1, it also finds a row that has a column twice.
  SMOOTHCUT_HD bool operator()(int64_t row) const {
    int32_t falls = 0;
    for (int64_t e = matrix.offsets[row] + 1; e < matrix.offsets[row + 1]; ++e)
      falls |= matrix.indices[e] - matrix.indices[e - 1] < least_rise ? 1 : 0;
    return falls != 0;
  }
};

/// Two counts: of the values that are 0, and of those that are 1.
struct CountZerosAndOnes {
  const float* values;
  double* counts;
  SMOOTHCUT_HD double term(int64_t segment, int64_t i) const {
    return values[i] == static_cast<float>(segment) ? 1 : 0;
  }
  SMOOTHCUT_HD void finish(int64_t segment, double total) const { counts[segment] = total; }
};

/// Two counts, of a random few entries: those whose mirror image is stored too, and those whose image would lie in this
/// block.
struct CountMirrored {
  Csr matrix;
  Random random;
  double* count;
  SMOOTHCUT_HD double term(int64_t segment, int64_t draw) const {
    const int64_t entry = random.below(matrix.entries, draw);
    const int64_t row = count_below(matrix.offsets, matrix.rows + 1, entry + 1) - 1;
    const int64_t col = matrix.indices[entry] - matrix.first;
    if (col < 0 || col >= matrix.rows) return 0;
    if (segment == 1) return 1;
    for (int64_t e = matrix.offsets[col]; e < matrix.offsets[col + 1]; ++e) {
      if (matrix.indices[e] == matrix.node(row)) return 1;
    }
    return 0;
  }
  SMOOTHCUT_HD void finish(int64_t segment, double total) const { count[segment] = total; }
};

}  // namespace smoothcut::ops
