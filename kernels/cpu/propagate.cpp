// Sparse times dense. A row's sum stays in registers, up to eight vectors at a time, while its neighbours are
// gathered. Tasks hold equal numbers of entries. Speed is bound by the cache level that holds the gathered rows.
#include <algorithm>
#include <ranges>

#include "kernels/cpu/kernels.hpp"

namespace smoothcut::cpu {
namespace {

constexpr int64_t kLineFloats = 16;
constexpr int64_t kPrivateCache = int64_t{640} << 10;
constexpr int64_t kLookAhead = 12;  // Entries between a row's prefetch and its use.

template <class S, int Vectors>
void gather(const Propagation& step, int64_t row, int64_t column, bool prefetch) {
  const Csr& matrix = step.matrix;
  typename S::Vector sums[Vectors] = {};
  if (step.addend.data != nullptr && step.added(row)) {
    for (int v = 0; v < Vectors; ++v) sums[v] = S::at(step.addend.row(row) + column + v * S::kLanes);
  }
  const float* in = step.in.data + column;
  const int64_t stride = step.in.stride;
  for (int64_t e = matrix.offsets[row], end = matrix.offsets[row + 1]; e < end; ++e) {
    if (prefetch) {
      const float* soon = in + matrix.indices[lesser(e + kLookAhead, matrix.entries - 1)] * stride;
      for (int64_t j = 0; j < Vectors * S::kLanes; j += kLineFloats) __builtin_prefetch(soon + j);
    }
    const float* neighbour = in + matrix.indices[e] * stride;
    const float weight = matrix.values[e];
    for (int v = 0; v < Vectors; ++v) sums[v] += weight * S::at(neighbour + v * S::kLanes);
  }
  for (int v = 0; v < Vectors; ++v) S::at(step.out.row(row) + column + v * S::kLanes) = sums[v];
}

template <class S>
void propagate_row(const Propagation& step, int64_t row, int64_t begin, int64_t end, bool prefetch) {
  if (step.computed(row)) {
    for (int64_t column = begin; column < end; column += 8 * S::kLanes) {
      with_constant<8>(ceil_div(end - column, S::kLanes),
                       [&](auto vectors) { gather<S, vectors>(step, row, column, prefetch); });
    }
  }
  if (step.mixture.data != nullptr && step.mixed(row)) {
    const float weight = step.weights(row, 0);
    for (int64_t j = begin; j < end; j += S::kLanes) S::at(&step.mixture(row, j)) += weight * S::at(&step.in(row, j));
  }
}

// Where every input row is used many times, it pays to go through the columns in slices that stay in a core's cache.
int64_t slice_width(const Propagation& step) {
  const int64_t fitting = kPrivateCache / (greater<int64_t>(step.in.rows, 1) * 4) / kLineFloats * kLineFloats;
  return fitting >= 2 * kLineFloats && step.matrix.entries >= 16 * step.in.rows ? fitting : step.out.cols;
}

}  // namespace

void propagate(const Team& team, const Propagation& step) {
  if (step.gate.closed() || step.out.cols == 0) return;
  const Csr& matrix = step.matrix;
  const int64_t width = lesser(slice_width(step), step.out.cols);
  const bool prefetch = step.in.rows * width * 4 > kPrivateCache;
  const int64_t work = matrix.entries + matrix.rows;
  const int64_t bands =
      std::clamp<int64_t>(work * round_up(width, kLineFloats) / 65536, 1, int64_t{16} * team.threads());
  const auto first_row = [&](int64_t band) {
    return *std::ranges::partition_point(std::views::iota(int64_t{0}, matrix.rows),
                                         [&](int64_t row) { return matrix.offsets[row] + row < work * band / bands; });
  };
  team.run(ceil_div(step.out.cols, width) * bands, [&](auto simd, int64_t task) {
    const Propagation local = step;
    const int64_t begin = task / bands * width;
    const int64_t end = lesser(step.out.cols, begin + width);
    for (int64_t row = first_row(task % bands), last = first_row(task % bands + 1); row < last; ++row) {
      propagate_row<decltype(simd)>(local, row, begin, end, prefetch);
    }
  });
}

}  // namespace smoothcut::cpu
