// Rows that move between ranks.
#pragma once

#include "kernels/views.hpp"

namespace smoothcut::ops {

/// A copy that does no arithmetic, so that packed words keep their bits.
struct MoveRows {
  ConstMatrix in;
  Matrix out;
  SMOOTHCUT_HD void operator()(int64_t i, int64_t j) const { out(i, j) = in(i, j); }
};

/// Each node's row in a block, or -1.
struct OwnRows {
  const int32_t* nodes;
  int64_t first;
  int64_t count;
  int32_t* out;
  SMOOTHCUT_HD void operator()(int64_t i) const {
    out[i] = nodes[i] >= first && nodes[i] < first + count ? static_cast<int32_t>(nodes[i] - first) : -1;
  }
};

struct RowLengths {
  const int64_t* offsets;
  int64_t* out;
  SMOOTHCUT_HD void operator()(int64_t row) const { out[row] = offsets[row + 1] - offsets[row]; }
};

/// The entries and rows before every `step`th row, and then in all.
struct SpacedOffsets {
  Csr matrix;
  int64_t step;
  int64_t* out;
  SMOOTHCUT_HD void operator()(int64_t i) const {
    const int64_t row = lesser(i * step, matrix.rows);
    out[i] = matrix.offsets[row] + row;
  }
};

/// Numbers the rows of each layer of a stack from 0.
struct NumberLayers {
  MatrixOf<int32_t> out;
  SMOOTHCUT_HD void operator()(int64_t layer, int64_t row) const { out(layer, row) = static_cast<int32_t>(row); }
};

/// A source for BuildRows: a row of each layer after another. The columns of each are counted from its first.
struct JoinedLayers {
  Csr stack;
  int64_t layers;
  const int64_t* firsts;
  template <class Emit>
  SMOOTHCUT_HD void operator()(int64_t row, const Emit& emit) const {
    for (int64_t layer = 0; layer < layers; ++layer, row += stack.rows / layers) {
      for (int64_t e = stack.offsets[row]; e < stack.offsets[row + 1]; ++e)
        emit(firsts[layer] + stack.indices[e], stack.value(e));
    }
  }
};

}  // namespace smoothcut::ops
