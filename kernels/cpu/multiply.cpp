// Dense products, in register tiles. Copying the factors into the cache first costs as much as the arithmetic if each
// number is used only a few dozen times. So a product of many rows and a small matrix is done where the rows lie.
#include <algorithm>
#include <optional>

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
  const int64_t cols = product.out.cols;
  // A narrow product is bound by reading `a`, so it takes few rows at a time, and asks for those that follow.
  const bool is_narrow = cols <= 32;
  const int64_t band = is_narrow ? 6 : 48;
  Scratch padded(product.depth(), cols);
  const Matrix right = padded.view();
  for (int64_t k = 0; k < right.rows; ++k) {
    for (int64_t j = 0; j < cols; ++j) right(k, j) = product.transpose_b ? product.b(j, k) : product.b(k, j);
  }
  std::vector<Scratch> tiles(team.threads(), Scratch(band, cols));
  const int64_t run = round_up(ceil_div(product.out.rows, 8 * int64_t{team.threads()}), band);
  team.run_on_threads(ceil_div(product.out.rows, run), [&](auto simd, int thread, int64_t task) {
    const int64_t end = lesser(product.out.rows, (task + 1) * run);
    for (int64_t first = task * run; first < end; first += band) {
      const Matrix tile = tiles[thread].view().row_range(0, lesser(band, end - first));
      for (int64_t row = first + 2 * band; is_narrow && row < lesser(end, first + 3 * band); ++row) {
        for (int64_t k = 0; k < product.a.cols; k += 16) __builtin_prefetch(&product.a(row, k));
      }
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

// A copy of a block of a factor, as it is stored. Its rows are an odd number of cache lines apart, so that a column
// falls into all of the cache's sets.
ConstMatrix copied(ConstMatrix block, Matrix space) {
  const Matrix copy{space.data, block.rows, block.cols, round_up(block.cols, 16) | 16};
  deliver(block, copy, false);
  return copy;
}

// The same for its transpose.
ConstMatrix copied_across(ConstMatrix block, Matrix space) {
  const Matrix copy{space.data, block.cols, block.rows, round_up(block.rows, 16) | 16};
  for (int64_t left = 0; left < copy.cols; left += 8) {
    with_constant<8>(lesser<int64_t>(8, copy.cols - left), [&](auto width) {
      for (int64_t i = 0; i < copy.rows; ++i) {
        for (int64_t j = left; j < left + width; ++j) copy(i, j) = block(j, i);
      }
    });
  }
  return copy;
}

// Any product, as in Goto and van de Geijn (2008). A task is a block of the result. For each slice of the depth it
// copies a panel of b, which stays in the second-level cache while bands of a pass by.
void multiply_blocks(const Team& team, const Product& product) {
  constexpr int64_t kBand = 96;
  constexpr int64_t kSlice = 336;
  constexpr int64_t kPanel = 256;
  const Matrix& out = product.out;
  const int64_t depth = product.depth();
  // Large blocks copy least. Halving the longer side goes on until the threads can share them evenly.
  int64_t height = round_up(out.rows, 6);
  int64_t width = round_up(ceil_div(out.cols, ceil_div(out.cols, kPanel)), 16);
  const auto tasks = [&] { return ceil_div(out.rows, height) * ceil_div(out.cols, width); };
  while (tasks() < 4 * (team.threads() - 1) && (height > kBand || width > 64)) {
    if (height > 2 * width || width <= 64) {
      height = round_up(height / 2, 6);
    } else {
      width = round_up(width / 2, 64);
    }
  }

  const int64_t slice = ceil_div(depth, ceil_div(depth, kSlice));
  const int64_t band = lesser(kBand, height);
  struct Space {
    Scratch left, right, tile;
  };
  std::vector<std::optional<Space>> spaces(team.threads());
  team.run_on_threads(tasks(), [&](auto simd, int thread, int64_t task) {
    if (!spaces[thread]) spaces[thread] = {{slice + 32, band + 32}, {slice, width + 16}, {band, width + 16}};
    Space& space = *spaces[thread];
    const int64_t top = task / ceil_div(out.cols, width) * height;
    const int64_t bottom = lesser(out.rows, top + height);
    const int64_t col = task % ceil_div(out.cols, width) * width;
    const int64_t cols = lesser(width, out.cols - col);
    for (int64_t k = 0; k < depth; k += slice) {
      const int64_t count = lesser(slice, depth - k);
      const ConstMatrix right =
          product.transpose_b ? copied_across(product.b.row_range(col, cols).col_range(k, count), space.right.view())
                              : copied(product.b.row_range(k, count).col_range(col, cols), space.right.view());
      for (int64_t row = top; row < bottom; row += band) {
        const int64_t rows = lesser(band, bottom - row);
        const LeftFactor left =
            product.transpose_a
                ? transposed(copied(product.a.row_range(k, count).col_range(row, rows), space.left.view()))
                : plain(product.a.row_range(row, rows).col_range(k, count));
        const Matrix tile = space.tile.view().row_range(0, rows).col_range(0, cols);
        clear(tile);
        add_product<decltype(simd)>(left, right, tile);
        deliver(tile, out.row_range(row, rows).col_range(col, cols), product.accumulate || k > 0);
      }
    }
  });
}

}  // namespace

void multiply(const Team& team, const Product& product) {
  const Matrix& out = product.out;
  if (product.gate.closed() || out.rows == 0 || out.cols == 0) return;
  if (product.depth() == 0) {
    for (int64_t row = 0; row < out.rows && !product.accumulate; ++row) std::fill_n(out.row(row), out.cols, 0.0F);
  } else if (!product.transpose_a && out.rows >= kManyRows && product.depth() * out.cols <= kSmallCells) {
    multiply_bands(team, product);
  } else if (product.transpose_a && !product.transpose_b && product.depth() >= kManyRows &&
             out.rows * out.cols <= kSmallCells && has_whole_lines(product.b)) {
    sum_bands(team, product);
  } else {
    multiply_blocks(team, product);
  }
}

}  // namespace smoothcut::cpu
