#include "host/report/parts.hpp"

namespace smoothcut {

int64_t rows_for_each(std::span<const int64_t> sizes, int64_t budget, int64_t least) {
  // Wide rows leave a budget of few, and fewer than these would show no trait.
  const int64_t fewest = std::clamp<int64_t>(least / std::max<int64_t>(1, std::ssize(sizes)), 16, 128);
  std::vector<int64_t> ascending(sizes.begin(), sizes.end());
  std::ranges::sort(ascending);
  for (int64_t left = std::ssize(ascending); const int64_t size : ascending) {
    if (size * left > budget) return std::max(fewest, budget / left);
    budget -= size;
    --left;
  }
  return ascending.empty() ? fewest : ascending.back();
}

}  // namespace smoothcut
