#include "host/nodes/resident.hpp"

#include <algorithm>

#include "host/nodes/mapped.hpp"

namespace smoothcut {

int64_t block_rows(const Backend& backend, int64_t cols) {
  const int64_t bytes = std::min(backend.traits().working_set / 4, backend.memory_limit() / 128);
  return std::max<int64_t>(16, bytes / (4 * std::max<int64_t>(cols, 16)));
}

void for_each_block(const Backend& backend, ConstMatrix matrix, const BlockVisitor& visit) {
  const int64_t step = block_rows(backend, matrix.cols);
  for (int64_t first = 0; first < matrix.rows; first += step)
    visit(first, matrix.row_range(first, std::min(step, matrix.rows - first)));
}

void for_each_block(Backend& backend, const DenseView& matrix, const BlockVisitor& visit) {
  const ConstMatrix all{matrix.values.data(), matrix.rows, matrix.cols, matrix.cols};
  for_each_block(backend, all, [&](int64_t first, ConstMatrix block) {
    const std::span values(block.data, block.rows * block.cols);
    const Resident<float> resident(backend, values, matrix.on_device);
    block.data = resident.data();
    visit(first, block);
    release_pages(matrix);
  });
}

MatrixBuffer upload(Backend& backend, const DenseView& matrix) {
  MatrixBuffer copy(backend, matrix.rows, matrix.cols);
  for_each_block(backend, matrix, [&](int64_t first, ConstMatrix block) {
    backend.for_each(block, ops::Copy{block, copy.view().row_range(first, block.rows)});
  });
  return copy;
}

}  // namespace smoothcut
