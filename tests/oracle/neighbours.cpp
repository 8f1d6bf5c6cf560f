#include "tests/oracle/neighbours.hpp"

#include <algorithm>

namespace oracle {

std::vector<std::int32_t> nearest_rows(const Matrix& points, std::int64_t row, std::int64_t count) {
  std::vector<std::pair<double, std::int32_t>> others;
  for (std::int32_t other = 0; other < points.rows; ++other) {
    if (other != row) others.emplace_back(distance(points, row, points, other), other);
  }
  const std::int64_t found = std::min(count, std::ssize(others));
  std::ranges::partial_sort(others, others.begin() + found);
  std::vector<std::int32_t> rows(count, -1);
  for (std::int64_t rank = 0; rank < found; ++rank) rows[rank] = others[rank].second;
  return rows;
}

}  // namespace oracle
