// Dense products. OpenBLAS first copies both factors into its own layout, which costs as much as the arithmetic if
// each number is used only a few dozen times. So a product of many rows and a small matrix is done where the rows lie.
#include <cblas.h>

#include <algorithm>

#include "kernels/cpu/kernels.hpp"
#include "kernels/cpu/tile_product.hpp"

namespace smoothcut::cpu {
namespace {

constexpr int64_t kSmallCells = 48 << 10;  // Of a matrix that stays in a core's cache.
constexpr int64_t kManyRows = 512;

void clear(Matrix tile) { std::fill_n(tile.data, tile.rows * tile.stride, 0.0F); }

void deliver(ConstMatrix tile, Matrix out, bool accumulate) {
  for (int64_t i = 0; i < out.rows; ++i) {
#pragma omp simd
    for (int64_t j = 0; j < out.cols; ++j) out(i, j) = accumulate ? out(i, j) + tile(i, j) : tile(i, j);
  }
}

// Each band of the rows of `a` gives a band of the result.
void multiply_bands(const Team& team, const Product& product) {
  constexpr int64_t kBand = 48;
  const int64_t cols = product.out.cols;
  Scratch padded(product.depth(), cols);
  const Matrix right = padded.view();
  for (int64_t k = 0; k < right.rows; ++k) {
    for (int64_t j = 0; j < cols; ++j) right(k, j) = product.transpose_b ? product.b(j, k) : product.b(k, j);
  }
  std::vector<Scratch> tiles(team.threads(), Scratch(kBand, cols));
  const int64_t run = round_up(ceil_div(product.out.rows, 8 * int64_t{team.threads()}), kBand);
  team.run(ceil_div(product.out.rows, run), [&](auto simd, int64_t task) {
    const int64_t end = lesser(product.out.rows, (task + 1) * run);
    for (int64_t first = task * run; first < end; first += kBand) {
      const Matrix tile = tiles[omp_get_thread_num()].view().row_range(0, lesser(kBand, end - first));
      clear(tile);
      add_product<decltype(simd)>(plain(product.a.row_range(first, tile.rows)), right, tile);
      deliver(tile, product.out.row_range(first, tile.rows), product.accumulate);
    }
  });
}

// a^T b is a sum over bands of the rows of both. Each band is summed on its own, which keeps rounding errors small.
void sum_bands(const Team& team, const Product& product) {
  constexpr int64_t kBand = 448;
  const int64_t depth = product.depth();
  std::vector<Scratch> tiles(team.threads(), Scratch(product.out.rows, product.out.cols));
  std::vector<Scratch> sums = tiles;
  team.deal(ceil_div(depth, kBand), [&](auto simd, int64_t share, int64_t band) {
    const Matrix tile = tiles[share].view();
    clear(tile);
    for (int64_t first = band * kBand; first < lesser(depth, (band + 1) * kBand); first += kBand / 7) {
      const int64_t count = lesser(kBand / 7, depth - first);
      add_product<decltype(simd)>(transposed(product.a.row_range(first, count)), product.b.row_range(first, count),
                                  tile);
    }
    deliver(tile, sums[share].view(), true);
  });
  for (int share = 0; share < team.threads(); ++share)
    deliver(sums[share].view(), product.out, product.accumulate || share > 0);
}

bool has_whole_lines(ConstMatrix matrix) {
  return matrix.stride % 16 == 0 && reinterpret_cast<std::uintptr_t>(matrix.data) % 64 == 0;
}

void multiply_by_blas(const Team& team, const Product& product) {
  const auto narrow = [](int64_t extent) { return static_cast<blasint>(extent); };
  const auto layout = [](bool transposed) { return transposed ? CblasTrans : CblasNoTrans; };
  // OpenBLAS takes its thread count from the calling thread's OpenMP setting.
  const int threads_before = omp_get_max_threads();
  omp_set_num_threads(team.threads());
  // It would copy as much of a tall factor at once as its buffer holds, far beyond the caches and our count of memory.
  const int64_t step = product.transpose_a ? product.out.rows : int64_t{2048} * team.threads();
  for (int64_t first = 0; first < product.out.rows; first += step) {
    cblas_sgemm(CblasRowMajor, layout(product.transpose_a), layout(product.transpose_b),
                narrow(lesser(step, product.out.rows - first)), narrow(product.out.cols), narrow(product.depth()), 1,
                product.a.row(first), narrow(product.a.stride), product.b.data, narrow(product.b.stride),
                product.accumulate ? 1 : 0, product.out.row(first), narrow(product.out.stride));
  }
  omp_set_num_threads(threads_before);
}

}  // namespace

void multiply(const Team& team, const Product& product) {
  if (product.gate.closed()) return;
  const Matrix& out = product.out;
  if (!product.transpose_a && out.rows >= kManyRows && product.depth() * out.cols <= kSmallCells) {
    multiply_bands(team, product);
  } else if (product.transpose_a && !product.transpose_b && product.depth() >= kManyRows &&
             out.rows * out.cols <= kSmallCells && has_whole_lines(product.b)) {
    sum_bands(team, product);
  } else {
    multiply_by_blas(team, product);
  }
}

}  // namespace smoothcut::cpu
