// The caller's arrays as a device sees them: where they are if it can read them there, and otherwise as copies.
#pragma once

#include <functional>

#include "kernels/buffer.hpp"
#include "smoothcut/data.hpp"

namespace smoothcut {

template <class T>
class Resident {
 public:
  Resident(Backend& backend, std::span<const T> values, bool on_device) : data_(values.data()) {
    if (!on_device && !backend.traits().shares_host_memory) copy_ = Buffer<T>(backend, values);
    if (copy_.size() > 0 || values.empty()) data_ = copy_.data();
  }
  const T* data() const { return data_; }

 private:
  Buffer<T> copy_;
  const T* data_;
};

/// Its hubs are not split, so it cannot be multiplied.
class ResidentCsr {
 public:
  ResidentCsr(Backend& backend, const SparseView& matrix)
      : offsets_(backend, matrix.offsets, matrix.on_device),
        indices_(backend, matrix.indices, matrix.on_device),
        values_(backend, matrix.values, matrix.on_device),
        view_{matrix.rows, matrix.cols, std::ssize(matrix.indices), offsets_.data(), indices_.data(), values_.data()} {}

  const Csr& view() const { return view_; }

 private:
  Resident<int64_t> offsets_;
  Resident<int32_t> indices_;
  Resident<float> values_;
  Csr view_;
};

inline SparseView view_on_device(const Csr& matrix) {
  const auto entries = static_cast<size_t>(matrix.entries);
  return {matrix.rows,
          matrix.cols,
          {matrix.offsets, static_cast<size_t>(matrix.rows + 1)},
          {matrix.indices, entries},
          {matrix.values, entries},
          true};
}

/// How many rows of this width a pass should take at a time.
int64_t block_rows(const Backend& backend, int64_t cols);

/// Is given the number of a block's first row, and the block.
using BlockVisitor = std::function<void(int64_t, ConstMatrix)>;

void for_each_block(const Backend& backend, ConstMatrix matrix, const BlockVisitor& visit);
/// Only one block is on the device at a time, and only one of a mapped file is in memory. Rows are not aligned.
void for_each_block(Backend& backend, const DenseView& matrix, const BlockVisitor& visit);

MatrixBuffer upload(Backend& backend, const DenseView& matrix);

}  // namespace smoothcut
