// Keys are dealt into buckets of equal range, and each bucket again, until insertion is cheapest. No second copy is
// made.
#include <algorithm>
#include <bit>
#include <numeric>
#include <parallel/algorithm>
#include <span>
#include <vector>

#include "kernels/cpu/allowance.hpp"
#include "kernels/cpu/kernels.hpp"

namespace smoothcut::cpu {
namespace {

constexpr size_t kFewKeys = 24;
constexpr size_t kSpareKeys = 1 << 15;  // So many are dealt through a copy, which stays in the cache.

void insertion_sort(std::span<uint64_t> keys) {
  for (size_t i = 1; i < keys.size(); ++i) {
    const uint64_t key = keys[i];
    size_t at = i;
    for (; at > 0 && keys[at - 1] > key; --at) keys[at] = keys[at - 1];
    keys[at] = key;
  }
}

void bucket_sort(std::span<uint64_t> keys, std::span<uint64_t> spare) {
  if (keys.size() <= kFewKeys) return insertion_sort(keys);
  const auto [least, most] = std::ranges::minmax(keys);
  if (least == most) return;
  const bool copies = keys.size() <= spare.size();
  const int bits = copies ? std::min<int>(std::bit_width(keys.size()), 13) : 9;
  const int shift = std::max<int>(std::bit_width(most - least), bits) - bits;
  const auto bucket = [least, shift](uint64_t key) { return (key - least) >> shift; };
  std::vector<size_t> next(bucket(most) + 2);
  for (const uint64_t key : keys) ++next[bucket(key) + 1];
  std::partial_sum(next.begin(), next.end(), next.begin());
  const std::vector<size_t> starts = next;

  if (copies) {
    std::ranges::copy(keys, spare.begin());
    for (const uint64_t key : spare.first(keys.size())) keys[next[bucket(key)]++] = key;
  }
  // Every swap puts one key in its bucket. A round does not look at what comes back, so its swaps overlap.
  for (bool done = copies; !std::exchange(done, true);) {
    for (size_t b = 0; b + 1 < starts.size(); ++b) {
      for (size_t at = next[b]; at < starts[b + 1]; ++at) std::swap(keys[at], keys[next[bucket(keys[at])]++]);
      done = done && next[b] == starts[b + 1];
    }
  }
  for (size_t b = 0; b + 1 < starts.size(); ++b) {
    const size_t count = starts[b + 1] - starts[b];
    if (count > kFewKeys) bucket_sort(keys.subspan(starts[b], count), spare);
  }
  insertion_sort(keys);
}

}  // namespace

int64_t sort_keys(const Team& team, uint64_t* keys, int64_t count) {
  uint64_t* end = std::remove(keys, keys + count, 0);
  // OpenMP's threads spin for milliseconds afterwards, which only a long sort repays.
  const int threads = end - keys < 500'000 ? 1 : openmp_threads(team.threads());
  if (!std::is_sorted(keys, end)) {
    if (threads > 4) {
      // Quicksort, since the merge sort would take a second copy.
      __gnu_parallel::sort(keys, end, __gnu_parallel::balanced_quicksort_tag(threads));
    } else {
      std::vector<uint64_t> spare(std::min<size_t>(end - keys, kSpareKeys));
      bucket_sort({keys, end}, spare);
    }
  }
  return std::unique(keys, end) - keys;
}

}  // namespace smoothcut::cpu
