// Sparse times dense. A row's sum stays in registers, up to eight vectors at a time, while its neighbours are
// gathered. Tasks hold equal numbers of entries. Speed is bound by the cache level that holds the gathered rows.
#include <algorithm>
#include <ranges>

#include "kernels/cpu/kernels.hpp"

namespace smoothcut::cpu {
namespace {

constexpr int64_t kLineFloats = 16;
constexpr int64_t kPrivateCache = int64_t{640} << 10;

// A vector of words is one vector of values, or two if they are packed.
template <class S, bool Packed>
struct Values {
  using Vector = S::Vector;
  using Bits = S::Bits;
  Vector low{};
  Vector high{};

  void add(float weight, const float* words) {
    if constexpr (Packed) {
      const auto bits = reinterpret_cast<Bits>(S::at(words));
      low += weight * reinterpret_cast<Vector>(ops::low_half(bits));
      high += weight * reinterpret_cast<Vector>(ops::high_half(bits));
    } else {
      low += weight * S::at(words);
    }
  }
  void store(float* words) const {
    S::at(words) =
        Packed ? reinterpret_cast<Vector>(ops::join_halves(reinterpret_cast<Bits>(low), reinterpret_cast<Bits>(high)))
               : low;
  }
};

template <class S, bool Packed, int Vectors>
void gather(const Propagation& step, int64_t row, int64_t column, bool prefetch) {
  // Entries between a row's prefetch and its use: about as many cache lines as a core can have on their way.
  constexpr int64_t kLookAhead = std::clamp<int64_t>(112 / ceil_div(Vectors * S::kLanes, kLineFloats), 12, 32);
  const Csr& matrix = step.matrix;
  Values<S, Packed> sums[Vectors];
  if (step.addend.data != nullptr && step.added(row)) {
    for (int v = 0; v < Vectors; ++v) sums[v].low = S::at(step.addend.row(row) + column + v * S::kLanes);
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
    for (int v = 0; v < Vectors; ++v) sums[v].add(weight, neighbour + v * S::kLanes);
  }
  for (int v = 0; v < Vectors; ++v) sums[v].store(step.out.row(row) + column + v * S::kLanes);
}

template <class S, bool Packed>
void propagate_row(const Propagation& step, int64_t row, int64_t begin, int64_t end, bool prefetch) {
  constexpr int kVectors = Packed ? 4 : 8;
  if (step.computed(row)) {
    for (int64_t column = begin; column < end; column += kVectors * S::kLanes) {
      with_constant<kVectors>(ceil_div(end - column, S::kLanes),
                              [&](auto vectors) { gather<S, Packed, vectors>(step, row, column, prefetch); });
    }
  }
  if (step.mixture.data == nullptr || !step.mixed(row)) return;
  for (int64_t j = begin; j < end; j += S::kLanes) {
    Values<S, Packed> added;
    added.add(step.weights(row, 0), &step.in(row, j));
    S::at(&step.mixture(row, j)) += added.low;
    if (Packed && j + step.in.cols < step.mixture.cols) S::at(&step.mixture(row, j + step.in.cols)) += added.high;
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
      if (local.packed) {
        propagate_row<decltype(simd), true>(local, row, begin, end, prefetch);
      } else {
        propagate_row<decltype(simd), false>(local, row, begin, end, prefetch);
      }
    }
  });
}

}  // namespace smoothcut::cpu
