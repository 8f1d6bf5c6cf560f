// Random numbers as a pure function of (seed, purpose, index): the same on every device and in any order.
#pragma once

#include <cmath>

#include "kernels/views.hpp"

namespace smoothcut::ops {

enum class Purpose : std::uint8_t {
  weights,
  centres,
  seeding_sample,
  training_sample,
  subspace,
  pair_sample,
  planted_ids,
  planted_edges,
  planted_features,
  planted_means,
  kmeans_sample,
  panel,
  neighbour_sample,
  moves,
};

class Random {
 public:
  SMOOTHCUT_HD Random(uint64_t seed, Purpose purpose) : key_(mix(mix(seed) + static_cast<uint64_t>(purpose))) {}

  /// An independent stream.
  SMOOTHCUT_HD Random fork(int64_t index) const { return Random(mix(~bits(index))); }

  SMOOTHCUT_HD uint64_t bits(int64_t index) const {
    return mix(key_ + static_cast<uint64_t>(index) * 0x9e3779b97f4a7c15ULL);
  }
  /// Uniform on the open interval (0, 1).
  SMOOTHCUT_HD float uniform(int64_t index) const {
    return (static_cast<float>(static_cast<int32_t>(bits(index) >> 41U)) + 0.5F) * 0x1p-23F;
  }
  /// Uniform on [0, 1), with 53 bits.
  SMOOTHCUT_HD double fraction(int64_t index) const { return static_cast<double>(bits(index) >> 11U) * 0x1p-53; }
  SMOOTHCUT_HD int64_t below(int64_t bound, int64_t index) const {
    return static_cast<int64_t>(bits(index) % static_cast<uint64_t>(bound));
  }
  SMOOTHCUT_HD float normal(int64_t index) const {
    return sqrtf(-2 * logf(uniform(2 * index))) * cosf(6.2831853F * uniform(2 * index + 1));
  }

 private:
  SMOOTHCUT_HD explicit Random(uint64_t key) : key_(key) {}

  // SplitMix64's finaliser.
  SMOOTHCUT_HD static uint64_t mix(uint64_t x) {
    x = (x ^ (x >> 30U)) * 0xbf58476d1ce4e5b9ULL;
    x = (x ^ (x >> 27U)) * 0x94d049bb133111ebULL;
    return x ^ (x >> 31U);
  }

  uint64_t key_;
};

}  // namespace smoothcut::ops
