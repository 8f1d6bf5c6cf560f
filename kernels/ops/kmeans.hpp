// The light steps of k-means. Every array holds all restarts, one after the other.
#pragma once

#include "kernels/ops/math.hpp"
#include "kernels/ops/random.hpp"

namespace smoothcut::ops {

/// A coordinate, already scaled to at most 2^14, as a term of a fixed-point sum. Such sums are exact, so they do
/// not depend on the order of addition, and a point that changes cluster can be taken out again.
inline constexpr float kFixedPointUnit = 65536.0F;
SMOOTHCUT_HD int32_t fixed_point(float scaled) { return static_cast<int32_t>(scaled * kFixedPointUnit); }

/// The squared distance from |x|^2 and the gap |c|^2 / 2 - x.c; zero where only rounding error is left.
SMOOTHCUT_HD float squared_distance(float square, float gap) {
  const float distance = square + 2 * gap;
  return distance > 2e-6F * square ? distance : 0;
}

/// Picks one row from each of `count` equal runs of `total` rows.
struct SampleRows {
  Random random;
  int64_t total;
  int64_t count;
  int32_t* rows;
  SMOOTHCUT_HD void operator()(int64_t i) const {
    const int64_t first = i * total / count;
    rows[i] = static_cast<int32_t>(first + random.below((i + 1) * total / count - first, i));
  }
};

/// What one round of greedy k-means++ works on: each restart draws `trials` candidates and keeps the best.
struct Seeding {
  const float* squares;  ///< |x|^2 of each point.
  Matrix closest;        ///< Restarts x points: the squared distance to the nearest centre so far.
  int32_t* candidates;   ///< Restarts x trials; -1 where every point is a centre already.
  ConstMatrix dots;      ///< Candidates x points.
  double* potentials;    ///< For each candidate, the sum of `closest` if it were taken.
  int32_t* round;        ///< It counts on the device, so that one recording serves all rounds.
  int32_t trials;

  SMOOTHCUT_HD float distance_with(int64_t candidate, int64_t i) const {
    const float now = closest(candidate / trials, i);
    const int32_t point = candidates[candidate];
    const float gap = (point < 0 ? INFINITY : squares[greater(point, 0)] / 2) - dots(candidate, i);
    return lesser(now, squared_distance(squares[i], gap));
  }
  SMOOTHCUT_HD int64_t best(int64_t restart) const {
    int64_t best = restart * trials;
    for (int64_t c = best + 1; c < (restart + 1) * trials; ++c) best = potentials[c] < potentials[best] ? c : best;
    return best;
  }
};

/// Draws in proportion to `closest` with no scan: weight / Exp(1) is largest at i with just that probability.
struct DrawCandidates {
  Seeding seeding;
  Random random;
  SMOOTHCUT_HD uint64_t term(int64_t candidate, int64_t i) const {
    const int64_t restart = candidate / seeding.trials;
    const int64_t draw = *seeding.round == 0 ? restart : candidate;  // The first centre needs no trials.
    const float u = random.fork(*seeding.round).uniform(draw * seeding.closest.cols + i);
    return ranked(lesser(seeding.closest(restart, i), 1e30F) / -logarithm(u), i);
  }
  SMOOTHCUT_HD void finish(int64_t candidate, uint64_t key) const { seeding.candidates[candidate] = index_of(key); }
};

struct RateCandidates {
  Seeding seeding;
  SMOOTHCUT_HD double term(int64_t candidate, int64_t i) const { return seeding.distance_with(candidate, i); }
  SMOOTHCUT_HD void finish(int64_t candidate, double total) const {
    seeding.potentials[candidate] = total;
    if (candidate == 0) ++*seeding.round;
  }
};

struct TakeBestCandidate {
  Seeding seeding;
  int32_t* seeds;  ///< Restarts x clusters.
  int32_t clusters;
  SMOOTHCUT_HD void operator()(int64_t restart, int64_t i) const {
    const int64_t best = seeding.best(restart);
    seeding.closest(restart, i) = seeding.distance_with(best, i);
    if (i == 0) seeds[restart * clusters + *seeding.round - 1] = seeding.candidates[best];
  }
};

/// Finds each restart's worst-served point, or -1 if every point lies on a centre.
struct FindFarthest {
  const float* squares;
  ConstMatrix gaps;
  int32_t* farthest;
  SMOOTHCUT_HD uint64_t term(int64_t restart, int64_t i) const {
    return ranked(squared_distance(squares[i], gaps(restart, i)), i);
  }
  SMOOTHCUT_HD void finish(int64_t restart, uint64_t key) const { farthest[restart] = index_of(key); }
};

/// Ends a restart once it has settled, and otherwise hands its farthest point to its first empty cluster.
struct ReviewRestart {
  MatrixOf<const int64_t> sums;  ///< The last column counts points.
  const int32_t* farthest;
  int32_t clusters;
  int32_t tolerance;  ///< The number of moves that counts as settled.
  int32_t* moves;
  int32_t* live;
  int32_t* seeds;  ///< For an empty cluster, the point that it restarts from, or -1; otherwise any value >= 0.
  SMOOTHCUT_HD void operator()(int64_t restart) const {
    int32_t spare = farthest[restart];
    for (int64_t c = restart * clusters; c < (restart + 1) * clusters; ++c) {
      const bool empty = sums(c, sums.cols - 1) == 0;
      seeds[c] = empty ? spare : 0;
      if (empty) spare = -1;
    }
    if (moves[restart] <= tolerance && spare == farthest[restart]) live[restart] = 0;
    moves[restart] = 0;
  }
};

struct MoveCentres {
  MatrixOf<const int64_t> sums;
  float scale;
  ConstMatrix points;
  const int32_t* seeds;
  Matrix centres;
  SMOOTHCUT_HD void operator()(int64_t c, int64_t j) const {
    const int64_t size = sums(c, sums.cols - 1);
    if (size > 0) {
      centres(c, j) =
          static_cast<float>(static_cast<double>(sums(c, j)) / static_cast<double>(size)) / kFixedPointUnit / scale;
    } else {
      centres(c, j) = seeds[c] < 0 ? 0 : points(seeds[c], j);
    }
  }
};

/// Reduces each centre to |c|^2 / 2; one that does not exist is put infinitely far away.
struct CentreOffsets {
  ConstMatrix centres;
  const int32_t* seeds;
  float* offsets;
  SMOOTHCUT_HD double term(int64_t c, int64_t j) const { return centres(c, j) * centres(c, j); }
  SMOOTHCUT_HD void finish(int64_t c, double total) const {
    offsets[c] = seeds != nullptr && seeds[c] < 0 ? INFINITY : static_cast<float>(total / 2);
  }
};

struct SumInertia {
  const float* squares;
  ConstMatrix gaps;
  double* inertia;
  SMOOTHCUT_HD double term(int64_t restart, int64_t i) const { return squared_distance(squares[i], gaps(restart, i)); }
  SMOOTHCUT_HD void finish(int64_t restart, double total) const { inertia[restart] = total; }
};

}  // namespace smoothcut::ops
