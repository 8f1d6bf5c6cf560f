// What a file may ask of memory. Each limit is checked before anything is allocated for it.
#pragma once

#include <algorithm>

#include "host/core/refuse.hpp"
#include "host/nodes/validate.hpp"

namespace smoothcut::io {

inline constexpr size_t kLongestLine = size_t{64} << 20U;

/// Nothing in gzip's or zip's compression grows by more than this factor.
inline constexpr int64_t kBestDeflateRatio = 1032;
/// Other compressions can. They may exceed it by so many bytes.
inline constexpr size_t kAlwaysUnpacked = size_t{256} << 20U;

/// The most rows or columns that a matrix of this many stored entries may claim. Empty ones cost the file nothing.
inline int64_t most_claimed(int64_t entries) {
  return std::min(kMaxExtent, (int64_t{1} << 24U) + 16 * std::min(entries, kMaxExtent));
}

inline void check_claim(int64_t rows, int64_t cols, int64_t entries) {
  if (std::min(rows, cols) < 0 || std::max(rows, cols) > most_claimed(entries)) {
    refuse("it claims a matrix of {} x {}, and with {} entries each side may be from 0 to {}", rows, cols, entries,
           most_claimed(entries));
  }
}

}  // namespace smoothcut::io
