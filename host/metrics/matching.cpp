#include "host/metrics/matching.hpp"

#include <cmath>

namespace smoothcut {

std::vector<int64_t> best_matching(int64_t rows, int64_t cols, const std::function<double(int64_t, int64_t)>& gain) {
  constexpr int64_t kFree = -1;
  const int64_t root = cols;  // A spare column, from which each new row starts its search.
  std::vector<double> row_price(rows);
  std::vector<double> col_price(cols + 1);
  std::vector<int64_t> owner(cols + 1, kFree);
  for (int64_t row = 0; row < rows; ++row) {
    // Grow a tree of tight edges until it reaches a free column, then shift the owners along that path.
    std::vector<double> slack(cols + 1, INFINITY);
    std::vector<int64_t> parent(cols + 1);
    std::vector<bool> in_tree(cols + 1);
    owner[root] = row;
    int64_t col = root;
    while (owner[col] != kFree) {
      in_tree[col] = true;
      int64_t next = root;
      for (int64_t j = 0; j < cols; ++j) {
        if (in_tree[j]) continue;
        const double cost = -gain(owner[col], j) - row_price[owner[col]] - col_price[j];
        if (cost < slack[j]) {
          slack[j] = cost;
          parent[j] = col;
        }
        if (slack[j] < slack[next]) next = j;
      }
      const double step = slack[next];
      for (int64_t j = 0; j <= cols; ++j) {
        if (in_tree[j]) {
          row_price[owner[j]] += step;
          col_price[j] -= step;
        } else {
          slack[j] -= step;
        }
      }
      col = next;
    }
    for (; col != root; col = parent[col]) owner[col] = owner[parent[col]];
  }
  std::vector<int64_t> matched(rows);
  for (int64_t j = 0; j < cols; ++j) {
    if (owner[j] != kFree) matched[owner[j]] = j;
  }
  return matched;
}

}  // namespace smoothcut
