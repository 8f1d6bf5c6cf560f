#include "host/linalg/pair_tiles.hpp"

#include <algorithm>
#include <cmath>

#include "host/nodes/rows.hpp"

namespace smoothcut {
namespace {

std::vector<PairPanel> cover(std::span<const int32_t> groups, Pairs pairs, int64_t most_rows, int64_t most_cols) {
  const int64_t count = std::ssize(groups);
  const auto group_end = [&](int64_t point) {
    return std::ranges::upper_bound(groups, groups[point]) - groups.begin();
  };
  std::vector<PairPanel> panels;
  for (int64_t row = 0; row < count;) {
    // A panel that ends with a group wastes least.
    int64_t row_end = std::min(count, row + most_rows);
    if (row_end < count) {
      const int64_t boundary = std::ranges::lower_bound(groups, groups[row_end]) - groups.begin();
      if (boundary - row >= most_rows / 2) row_end = std::max(boundary, row + 1);
    }
    const int64_t begin = pairs == Pairs::within_groups ? row : group_end(row);
    const int64_t end = pairs == Pairs::within_groups ? group_end(row_end - 1) : count;
    for (int64_t col = begin; col < end; col += most_cols)
      panels.push_back({row, row_end - row, col, std::min(most_cols, end - col)});
    row = row_end;
  }
  return panels;
}

}  // namespace

PairTotals sum_pairs(Backend& backend, const PairJob& job, const Monitor& monitor) {
  PairTotals totals{MatrixBuffer(backend, job.carried.rows, job.carried.cols)};
  totals.sums.zero();
  const BackendTraits& traits = backend.traits();
  const int64_t cols = std::clamp<int64_t>(backend.memory_limit() / 64 / traits.panel_rows, 64, traits.panel_cols);
  const std::vector<PairPanel> panels = cover(job.groups, job.pairs, traits.panel_rows, cols);
  if (panels.empty()) return totals;
  const Buffer<int32_t> groups(backend, job.groups);
  totals.value = backend.sum_pairs({job.points,
                                    job.carried,
                                    job.weights,
                                    {groups.data(), job.pairs == Pairs::within_groups},
                                    job.function,
                                    totals.sums,
                                    panels,
                                    [&] { monitor.poll(); }});
  return totals;
}

float shrink_to_unit_ball(Backend& backend, Matrix points) {
  const float longest = longest_length(squared_norms(backend, points));
  if (longest > 0) backend.for_each(points, ops::Copy{points, points, 1 / longest});
  return longest;
}

}  // namespace smoothcut
