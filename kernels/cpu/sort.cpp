#include <algorithm>
#include <parallel/algorithm>

#include "kernels/cpu/allowance.hpp"
#include "kernels/cpu/kernels.hpp"

namespace smoothcut::cpu {

int64_t sort_keys(const Team& team, uint64_t* keys, int64_t count) {
  uint64_t* end = std::remove(keys, keys + count, 0);
  // OpenMP's threads spin for milliseconds afterwards, which only a long sort repays.
  const int threads = end - keys < 500'000 ? 1 : openmp_threads(team.threads());
  if (!std::is_sorted(keys, end)) {
    if (threads == 1) std::sort(keys, end);
    // Quicksort, since the merge sort would take a second copy.
    if (threads > 1) __gnu_parallel::sort(keys, end, __gnu_parallel::balanced_quicksort_tag(threads));
  }
  return std::unique(keys, end) - keys;
}

}  // namespace smoothcut::cpu
