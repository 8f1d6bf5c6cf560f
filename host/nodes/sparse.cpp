#include "host/nodes/sparse.hpp"

namespace smoothcut {
namespace {

std::vector<double> sum_rows(Backend& backend, const Csr& matrix, bool squared) {
  const Buffer<double> sums(backend, matrix.rows);
  backend.for_each(matrix.rows, ops::SumSparseRows{matrix, squared, sums.data()});
  return sums.download();
}

}  // namespace

CsrBuffer upload(Backend& backend, const SparseMatrix& matrix) {
  return {backend, matrix.cols, matrix.offsets, matrix.indices, matrix.values};
}

SparseMatrix download(Backend& backend, const Csr& matrix) {
  return {matrix.cols, download(backend, matrix.offsets, matrix.rows + 1),
          download(backend, matrix.indices, matrix.entries),
          download(backend, matrix.values, matrix.values == nullptr ? 0 : matrix.entries)};
}

CsrBuffer transposed(Backend& backend, const Csr& matrix) {
  const Buffer<int64_t> offsets(backend, matrix.cols + 1);
  Buffer<int32_t> indices(backend, matrix.entries);
  Buffer<float> values(backend, matrix.values == nullptr ? 0 : matrix.entries);
  backend.transpose({matrix, offsets.data(), indices.data(), values.data()});
  return {backend, matrix.rows, offsets.download(), std::move(indices), std::move(values)};
}

BothWays::BothWays(Backend& backend, const Csr& matrix) : transpose(transposed(backend, matrix)), sorted(matrix) {
  if (find_first(backend, matrix.rows, ops::UnsortedRow{matrix}) < 0) return;
  sorted_copy = transposed(backend, transpose.view());
  sorted = sorted_copy.view();
}

ValueCounts count_values(Backend& backend, const Csr& matrix) {
  if (matrix.values == nullptr) return {.ones = matrix.entries};
  const Buffer<double> counts(backend, 2);
  backend.reduce(2, matrix.entries, ops::CountZerosAndOnes{matrix.values, counts.data()});
  const std::vector<double> found = counts.download();
  return {static_cast<int64_t>(found[0]), static_cast<int64_t>(found[1])};
}

std::vector<double> row_sums(Backend& backend, const Csr& matrix) { return sum_rows(backend, matrix, false); }
std::vector<double> row_squares(Backend& backend, const Csr& matrix) { return sum_rows(backend, matrix, true); }

}  // namespace smoothcut
