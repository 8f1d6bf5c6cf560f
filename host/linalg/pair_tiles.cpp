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

int64_t panel_cols(const Backend& backend) {
  const BackendTraits& traits = backend.traits();
  return std::clamp<int64_t>(backend.memory_limit() / 64 / traits.panel_rows, 64, traits.panel_cols);
}

}  // namespace

int64_t pair_workspace(const Backend& backend, int64_t points, int64_t cols, int64_t carried_cols) {
  return 4 * points * (round_up(carried_cols, backend.traits().row_alignment) + 1) +
         backend.pair_scratch({points, cols, carried_cols, std::min(points, backend.traits().panel_rows),
                               std::min(points, panel_cols(backend))});
}

PairTotals sum_pairs(Backend& backend, const PairJob& job, const Monitor& monitor) {
  PairTotals totals{MatrixBuffer(backend, job.carried.rows, job.carried.cols)};
  totals.sums.zero();
  const std::vector<PairPanel> panels = cover(job.groups, job.pairs, backend.traits().panel_rows, panel_cols(backend));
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
  const float longest = longest_length(backend, squared_norms(backend, points));
  if (longest > 0) backend.for_each(points, ops::Copy{points, points, 1 / longest});
  return longest;
}

}  // namespace smoothcut
