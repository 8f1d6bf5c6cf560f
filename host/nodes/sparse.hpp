// Building and looking at sparse matrices on the device.
#pragma once

#include <limits>
#include <numeric>

#include "kernels/buffer.hpp"
#include "smoothcut/data.hpp"

namespace smoothcut {

inline constexpr float kLargestFloat = std::numeric_limits<float>::max();

CsrBuffer upload(Backend& backend, const SparseMatrix& matrix);
SparseMatrix download(Backend& backend, const Csr& matrix);

/// Goes through the source twice: to count each row's entries, and to write them.
template <class Source>
CsrBuffer build_rows(Backend& backend, int64_t rows, int64_t cols, const Source& source, bool with_values = true) {
  auto lengths = Buffer<int64_t>::zeros(backend, rows + 1);
  backend.for_each(rows, ops::BuildRows<Source>{source, lengths.data()});
  std::vector<int64_t> offsets = lengths.download();
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
  lengths.upload(offsets);
  Buffer<int32_t> indices(backend, offsets.back());
  Buffer<float> values(backend, with_values ? offsets.back() : 0);
  if (offsets.back() > 0)
    backend.for_each(rows, ops::BuildRows<Source>{source, lengths.data(), indices.data(), values.data()});
  return {backend, cols, offsets, std::move(indices), std::move(values)};
}

/// The first index below `count` at which the fault holds, or -1.
template <class Fault>
int64_t find_first(Backend& backend, int64_t count, const Fault& fault) {
  if (count == 0) return -1;
  const Buffer<int64_t> first(backend, 1);
  backend.reduce(1, count, ops::FindFirst<Fault>{fault, first.data()});
  return first.download().front();
}

/// Its rows are sorted.
CsrBuffer transposed(Backend& backend, const Csr& matrix);

/// A matrix with sorted rows, and its transpose.
struct BothWays {
  BothWays(Backend& backend, const Csr& matrix);

  CsrBuffer transpose;
  CsrBuffer sorted_copy;  ///< Empty if the rows were sorted already.
  Csr sorted;
};

struct ValueCounts {
  int64_t zeros = 0;
  int64_t ones = 0;
};
ValueCounts count_values(Backend& backend, const Csr& matrix);

std::vector<double> row_sums(Backend& backend, const Csr& matrix);
std::vector<double> row_squares(Backend& backend, const Csr& matrix);

inline double sum(std::span<const double> values) { return std::accumulate(values.begin(), values.end(), 0.0); }
inline Buffer<float> as_floats(Backend& backend, std::span<const double> values) {
  return {backend, std::vector<float>(values.begin(), values.end())};
}

}  // namespace smoothcut
