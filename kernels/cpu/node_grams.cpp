// Each node's Gram matrix over orders. Its rows lie a whole layer apart, so they are first copied side by side.
#include "kernels/cpu/kernels.hpp"
#include "kernels/cpu/tile_product.hpp"

namespace smoothcut::cpu {
namespace {

constexpr int64_t kBlock = 4;

// Adds a block of 4 x 4 dot products, and its mirror image. The vectors run along the features.
template <class S>
void add_gram_block(ConstMatrix rows, int64_t t0, int64_t u0, Matrix gram) {
  typename S::Vector sums[kBlock][kBlock] = {};
  for (int64_t j = 0; j < rows.cols; j += S::kLanes) {
#pragma GCC unroll 16
    for (int e = 0; e < kBlock * kBlock; ++e) {
      sums[e / kBlock][e % kBlock] += S::at(&rows(t0 + e / kBlock, j)) * S::at(&rows(u0 + e % kBlock, j));
    }
  }
  for (int64_t t = t0; t < lesser(t0 + kBlock, gram.rows); ++t) {
    for (int64_t u = u0; u < lesser(u0 + kBlock, gram.rows); ++u) {
      float total = 0;
#pragma omp simd reduction(+ : total)
      for (int lane = 0; lane < S::kLanes; ++lane) total += sums[t - t0][u - u0][lane];
      gram(t, u) += total;
      if (t0 != u0) gram(u, t) += total;
    }
  }
}

}  // namespace

void add_node_grams(const Team& team, ConstMatrix stack, Matrix grams) {
  const int64_t orders = grams.cols;
  const int64_t nodes = grams.rows / orders;
  constexpr int64_t kNodesPerTask = 32;
  std::vector<Scratch> scratch(team.threads(), Scratch(round_up(orders, kBlock), stack.cols));
  team.deal(ceil_div(nodes, kNodesPerTask), [&](auto simd, int64_t share, int64_t task) {
    const Matrix rows = scratch[share].view();
    for (int64_t node = task * kNodesPerTask; node < lesser(nodes, (task + 1) * kNodesPerTask); ++node) {
      for (int64_t t = 0; t < orders; ++t)
        std::memcpy(rows.row(t), stack.row(t * nodes + node), stack.cols * sizeof(float));
      for (int64_t t = 0; t < orders; t += kBlock) {
        for (int64_t u = 0; u <= t; u += kBlock) add_gram_block<decltype(simd)>(rows, t, u, grams.layer(node, orders));
      }
    }
  });
}

}  // namespace smoothcut::cpu
