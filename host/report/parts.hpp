// Even samples of the nodes of each cluster.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

namespace smoothcut {

/// Some nodes, and an even sample of them, ascending.
struct Part {
  int64_t size = 0;
  std::vector<int32_t> rows;
};

/// The most rows of each part, so that all have about `budget` together, and small parts are whole. It is at least
/// 16, and the parts share `least` rows, up to 128 each.
int64_t rows_for_each(std::span<const int64_t> sizes, int64_t budget, int64_t least = 0);

/// Up to `most` nodes of each part, in one pass. `part_of` gives a node's part, or -1.
template <class PartOf>
std::vector<Part> sample_parts(int64_t nodes, std::span<const int64_t> sizes, int64_t most, const PartOf& part_of) {
  std::vector<Part> parts(sizes.size());
  for (size_t part = 0; part < parts.size(); ++part) parts[part].size = sizes[part];
  std::vector<int64_t> credit(sizes.size());
  for (int32_t node = 0; node < nodes; ++node) {
    const int32_t part = part_of(node);
    if (part < 0) continue;
    credit[part] += std::min(most, sizes[part]);
    if (credit[part] < sizes[part]) continue;
    credit[part] -= sizes[part];
    parts[part].rows.push_back(node);
  }
  return parts;
}

/// Keeps the `most` items with the least keys, in that order.
template <class Item, class Key = std::identity>
void keep_least(std::vector<Item>& items, int64_t most, const Key& key = {}) {
  const auto end = items.begin() + std::min(most, std::ssize(items));
  std::ranges::partial_sort(items, end, {}, key);
  items = std::vector(items.begin(), end);
}

}  // namespace smoothcut
