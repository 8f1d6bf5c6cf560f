// Building matrices in compressed rows. A source lists one row's entries, in order, by calling `emit(col, value)`.
#pragma once

#include "kernels/ops/math.hpp"
#include "kernels/ops/random.hpp"

namespace smoothcut::ops {

/// Without `indices` it writes each row's length to offsets[row + 1]; with them, the rows at their offsets.
template <class Source>
struct BuildRows {
  Source source;
  int64_t* offsets;
  int32_t* indices = nullptr;
  float* values = nullptr;
  SMOOTHCUT_HD void operator()(int64_t row) const {
    int64_t at = indices == nullptr ? 0 : offsets[row];
    source(row, [&](int64_t col, float value) {
      if (indices != nullptr) indices[at] = static_cast<int32_t>(col);
      if (values != nullptr) values[at] = value;
      ++at;
    });
    if (indices == nullptr) offsets[row + 1] = at;
  }
};

struct Nonzeros {
  ConstMatrix matrix;
  template <class Emit>
  SMOOTHCUT_HD void operator()(int64_t row, const Emit& emit) const {
    for (int64_t col = 0; col < matrix.cols; ++col) {
      if (matrix(row, col) != 0) emit(col, matrix(row, col));
    }
  }
};

/// The listed rows of a matrix that is dense or else sparse.
struct ChosenRows {
  const int32_t* rows;
  ConstMatrix dense;
  Csr sparse;
  template <class Emit>
  SMOOTHCUT_HD void operator()(int64_t i, const Emit& emit) const {
    if (sparse.offsets == nullptr) return Nonzeros{dense}(rows[i], emit);
    for (int64_t e = sparse.offsets[rows[i]]; e < sparse.offsets[rows[i] + 1]; ++e)
      emit(sparse.indices[e], sparse.values[e]);
  }
};

/// Of sorted rows. Zeros go, and the values for one place add up, as in SciPy.
struct DistinctEntries {
  Csr matrix;
  bool repeats_add;  ///< Otherwise they count once.
  float* repeats;    ///< Out, for each row.
  template <class Emit>
  SMOOTHCUT_HD void operator()(int64_t row, const Emit& emit) const {
    int64_t merged = 0;
    for (int64_t e = matrix.offsets[row], end = matrix.offsets[row + 1]; e < end;) {
      const int32_t col = matrix.indices[e];
      int64_t found = 0;
      double total = 0;
      for (; e < end && matrix.indices[e] == col; ++e) {
        total = repeats_add || total == 0 ? total + matrix.value(e) : total;
        found += matrix.value(e) != 0 ? 1 : 0;
      }
      if (total != 0) emit(col, bounded(total));
      merged += greater<int64_t>(found - 1, 0);
    }
    repeats[row] = static_cast<float>(merged);
  }
};

/// Sorted rows, with a zero wherever a described row lacks one of the listed columns, which ascend.
struct FilledColumns {
  Csr matrix;
  const int32_t* columns;
  int64_t count;
  const float* described;
  template <class Emit>
  SMOOTHCUT_HD void operator()(int64_t row, const Emit& emit) const {
    if (described[row] == 0) return;
    int64_t next = 0;
    for (int64_t e = matrix.offsets[row]; e < matrix.offsets[row + 1]; ++e) {
      for (; next < count && columns[next] <= matrix.indices[e]; ++next) {
        if (columns[next] < matrix.indices[e]) emit(columns[next], 0);
      }
      emit(matrix.indices[e], matrix.values[e]);
    }
    for (; next < count; ++next) emit(columns[next], 0);
  }
};

/// For each listed row, at most `most` of its entries after the diagonal one, evenly spread.
struct SampledNeighbours {
  Csr graph;
  const int32_t* rows;
  int64_t most;
  Random random;
  int64_t place;  ///< Of the first listed row in the whole sample.
  template <class Emit>
  SMOOTHCUT_HD void operator()(int64_t i, const Emit& emit) const {
    const int64_t first = graph.offsets[rows[i]] + 1;
    const int64_t degree = graph.offsets[rows[i] + 1] - first;
    const int64_t count = lesser(degree, most);
    for (int64_t j = 0; j < count; ++j) {
      const int64_t e = first + (j * degree + random.below(degree, place + i)) / count;
      emit(graph.indices[e], graph.value(e));
    }
  }
};

/// out[row] = the sum of the row's values, or of their squares.
struct SumSparseRows {
  Csr matrix;
  bool squared;
  double* out;
  SMOOTHCUT_HD void operator()(int64_t row) const {
    double total = 0;
    for (int64_t e = matrix.offsets[row]; e < matrix.offsets[row + 1]; ++e)
      total += squared ? double{matrix.values[e]} * matrix.values[e] : matrix.values[e];
    out[row] = total;
  }
};

// Transposing by a sort. An entry's key is its column, then its place; as zero is no key, 1 is added.
inline constexpr uint32_t kPlaceBits = 33;

struct KeyByColumn {
  const int32_t* indices;
  uint64_t* keys;
  SMOOTHCUT_HD void operator()(int64_t e) const { keys[e] = (static_cast<uint64_t>(indices[e]) << kPlaceBits) + e + 1; }
};

/// One item for each entry or offset, whichever are more.
struct ReadColumnKeys {
  Csr in;
  const uint64_t* keys;
  int64_t* offsets;
  int32_t* indices;
  float* values;
  SMOOTHCUT_HD void operator()(int64_t i) const {
    if (i <= in.cols) offsets[i] = count_below(keys, in.entries, (static_cast<uint64_t>(i) << kPlaceBits) + 1);
    if (i >= in.entries) return;
    const auto entry = static_cast<int64_t>((keys[i] - 1) & ((uint64_t{1} << kPlaceBits) - 1));
    indices[i] = static_cast<int32_t>(count_below(in.offsets, in.rows + 1, entry + 1) - 1);
    if (in.values != nullptr) values[i] = in.values[entry];
  }
};

}  // namespace smoothcut::ops
