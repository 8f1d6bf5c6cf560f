#include <algorithm>
#include <parallel/algorithm>

#include "kernels/cpu/kernels.hpp"

namespace smoothcut::cpu {

int64_t sort_keys(const Team& team, uint64_t* keys, int64_t count) {
  uint64_t* end = std::remove(keys, keys + count, 0);
  // Quicksort, since the merge sort would take a second copy.
  if (!std::is_sorted(keys, end))
    __gnu_parallel::sort(keys, end, __gnu_parallel::balanced_quicksort_tag(team.threads()));
  return std::unique(keys, end) - keys;
}

}  // namespace smoothcut::cpu
