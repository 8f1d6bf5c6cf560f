// The assignment step of k-means. A tile of points is transposed once and then serves every restart, with the
// vectors running across points, so that the argmin is elementwise and no lane is wasted on a small k.
#include <algorithm>

#include "kernels/cpu/kernels.hpp"
#include "kernels/cpu/tile_product.hpp"

namespace smoothcut::cpu {
namespace {

constexpr int64_t kTile = 64;

struct Share {
  Scratch columns;               // Features x tile: the points, negated.
  Scratch gaps;                  // Clusters x tile.
  std::vector<int64_t> changes;  // To the sums.
  std::vector<int32_t> moves;
};

void shift(const Assignment& step, int64_t point, int64_t centre, int64_t sign, Share& share) {
  const int64_t width = step.points.cols;
  const float* x = step.points.row(point);
  const float scale = step.scale;
  int64_t* sums = &share.changes[centre * (width + 1)];
#pragma omp simd
  for (int64_t j = 0; j < width; ++j) sums[j] += sign * ops::fixed_point(x[j] * scale);
  sums[width] += sign;
}

template <class S>
void assign_tile(const Assignment& step, int64_t restart, int64_t first, int64_t count, Share& share) {
  const int64_t k = step.clusters();
  const Matrix gaps = share.gaps.view();
  for (int64_t c = 0; c < k; ++c) std::fill_n(gaps.row(c), kTile, step.offsets[restart * k + c]);
  add_product<S>(plain(step.centres.layer(restart, k)), share.columns.view(), gaps);

  float least[kTile];
  int32_t nearest[kTile] = {};
  std::copy_n(gaps.row(0), kTile, least);
  for (int32_t c = 1; c < k; ++c) {
#pragma omp simd
    for (int64_t i = 0; i < kTile; ++i) {
      nearest[i] = gaps(c, i) < least[i] ? c : nearest[i];
      least[i] = lesser(least[i], gaps(c, i));
    }
  }
  std::copy_n(least, count, &step.gaps(restart, first));
  if (step.sums.data == nullptr) {
    std::copy_n(nearest, count, &step.labels(restart, first));
    return;
  }
  int32_t moves = 0;
  for (int64_t i = 0; i < count; ++i) {
    int32_t& label = step.labels(restart, first + i);
    if (label == nearest[i]) continue;
    if (label >= 0) shift(step, first + i, restart * k + label, -1, share);
    label = nearest[i];
    shift(step, first + i, restart * k + label, 1, share);
    ++moves;
  }
  share.moves[restart] += moves;
}

}  // namespace

void assign(const Team& team, const Assignment& step) {
  const int64_t restarts = step.labels.rows;
  const int64_t width = step.points.cols;
  std::vector<Share> shares(team.threads(),
                            {Scratch(width, kTile), Scratch(step.clusters(), kTile),
                             std::vector<int64_t>(step.centres.rows * (width + 1)), std::vector<int32_t>(restarts)});
  team.deal(ceil_div(step.points.rows, kTile), [&](auto simd, int64_t index, int64_t tile) {
    Share& share = shares[index];
    const int64_t count = lesser(kTile, step.points.rows - tile * kTile);
    const Matrix columns = share.columns.view();
    for (int64_t i = 0; i < count; ++i) {
      for (int64_t j = 0; j < width; ++j) columns(j, i) = -step.points(tile * kTile + i, j);
    }
    for (int64_t restart = 0; restart < restarts; ++restart) {
      if (step.live[restart] != 0) assign_tile<decltype(simd)>(step, restart, tile * kTile, count, share);
    }
  });
  if (step.sums.data == nullptr) return;
  for (const Share& share : shares) {
    for (int64_t c = 0; c < step.centres.rows; ++c) {
      for (int64_t j = 0; j <= width; ++j) step.sums(c, j) += share.changes[c * (width + 1) + j];
    }
    for (int64_t restart = 0; restart < restarts; ++restart) step.moves[restart] += share.moves[restart];
  }
}

}  // namespace smoothcut::cpu
