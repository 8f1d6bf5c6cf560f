#include "host/graph/neighbours.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "kernels/cpu/cpu_backend.hpp"
#include "tests/oracle/neighbours.hpp"
#include "tests/support/backends.hpp"

namespace smoothcut::testing {
namespace {

// Small whole numbers: every sum is exact in float32, and ties and equal rows are many.
oracle::Matrix whole_points(int64_t rows, int64_t cols, double spread, double offset = 0) {
  oracle::Matrix points = oracle::random_matrix(rows, cols, 1);
  for (double& value : points.values) value = std::round(value * spread) + offset;
  return points;
}

std::vector<int32_t> rows_of(Backend& backend, const Neighbours& found) {
  return download(backend, found.rows().data, found.rows().rows * found.rows().cols);
}

class Nearest : public OnBackend {
 protected:
  static bool on_cpu() { return GetParam().starts_with("cpu"); }

  Neighbours search(const oracle::Matrix& points, const NeighbourPlan& plan) {
    const MatrixBuffer on_device = to_device(points);
    const int64_t before = backend().bytes_in_use();
    backend().reset_peak();
    Neighbours found = nearest_neighbours(backend(), on_device, plan, Monitor());
    EXPECT_LE(backend().peak_bytes() - before,
              nearest_neighbours_bytes(backend().traits(), points.rows, points.cols, plan));
    return found;
  }

  void expect_exact(const oracle::Matrix& points, const NeighbourPlan& plan) {
    const Neighbours found = search(points, plan);
    const std::vector<int32_t> rows = rows_of(backend(), found);
    const oracle::Matrix distances = to_host(found.distances());
    for (int64_t i = 0; i < points.rows; ++i) {
      const std::vector<int32_t> expected = oracle::nearest_rows(points, i, plan.count);
      ASSERT_EQ(std::vector(rows.begin() + i * plan.count, rows.begin() + (i + 1) * plan.count), expected) << i;
      for (int64_t rank = 0; rank < plan.count; ++rank) {
        const double distance = expected[rank] < 0 ? INFINITY : oracle::distance(points, i, points, expected[rank]);
        ASSERT_FLOAT_EQ(distances(i, rank), distance);
      }
    }
  }

  double recall(const oracle::Matrix& points, const NeighbourPlan& plan) {
    const std::vector<int32_t> rows = rows_of(backend(), search(points, plan));
    double hits = 0;
    double trials = 0;
    for (int64_t i = 0; i < points.rows; i += 1 + points.rows / 500) {
      const std::set<int32_t> found(rows.begin() + i * plan.count, rows.begin() + (i + 1) * plan.count);
      EXPECT_EQ(std::ssize(found), plan.count);
      for (const int32_t row : oracle::nearest_rows(points, i, plan.count)) hits += found.contains(row) ? 1 : 0;
      trials += plan.count;
    }
    return hits / trials;
  }
};

TEST_P(Nearest, OneRowHasNoNeighbours) { expect_exact(whole_points(1, 3, 5), {.count = 2}); }
TEST_P(Nearest, FewerRowsThanNeighbours) { expect_exact(whole_points(5, 1, 5), {.count = 7}); }
TEST_P(Nearest, AWidthThatIsNoMultipleOfFour) { expect_exact(whole_points(150, 37, 9), {.count = 5}); }
TEST_P(Nearest, MoreNeighboursThanAWarpHasLanes) { expect_exact(whole_points(135, 6, 20), {.count = 70}); }
TEST_P(Nearest, EqualRowsFarFromTheOrigin) { expect_exact(whole_points(270, 2, 1, 1e7), {.count = 4}); }

TEST_P(Nearest, CellsFindEveryNeighbourWhenAskedTo) {
  oracle::Matrix points = whole_points(on_cpu() ? 3000 : 300, 2, 25);
  points(7, 0) = 1000;  // It visits every cell.
  expect_exact(points, {.count = 6, .exact_rows = 0, .recall = 1});
}

TEST_P(Nearest, CellsBearMostRowsBeingEqual) {
  oracle::Matrix points = whole_points(on_cpu() ? 2000 : 120, 3, 6);
  std::fill(points.values.begin() + 60, points.values.end(), 1);
  expect_exact(points, {.count = 3, .exact_rows = 0, .recall = 1});
}

TEST_P(Nearest, CellsReachTheRecallOnNoise) {
  if (!on_cpu()) GTEST_SKIP() << "the other tests cover the kernel, and this one is long on a simulated GPU";
  for (const int64_t cols : {4, 40}) {
    for (const int32_t count : {1, 15}) {
      const double found = recall(oracle::random_matrix(5000, cols, 2), {.count = count, .exact_rows = 0});
      EXPECT_GE(found, 0.95) << cols << " columns, " << count << " neighbours";
    }
  }
}

TEST_P(Nearest, CellsGiveTheSameListsAsThreeThreadsOfTheCpu) {
  const oracle::Matrix points = whole_points(on_cpu() ? 4000 : 200, 12, 50);
  const NeighbourPlan plan{.count = 4, .exact_rows = 0};
  const auto other = cpu::make_backend(3, 0);
  const MatrixBuffer copy(*other, points.rows, points.cols,
                          std::vector<float>(points.values.begin(), points.values.end()));
  const std::vector<int32_t> rows = rows_of(backend(), search(points, plan));
  EXPECT_EQ(rows, rows_of(*other, nearest_neighbours(*other, copy, plan, Monitor())));
}

TEST_P(Nearest, TheGraphJoinsRowsIfEitherListsTheOther) {
  const Buffer<int32_t> lists(backend(), std::vector{2, 1, 0, -1, 1, -1, -1, -1});
  InputCounts counts;
  const Graph graph = neighbour_graph(backend(), {lists.data(), 4, 2, 2}, counts);
  EXPECT_EQ(graph.structure().values, nullptr);
  EXPECT_EQ(download(backend(), graph.structure().indices, graph.structure().entries),
            (std::vector{0, 1, 2, 1, 0, 2, 2, 0, 1, 3}));
  EXPECT_EQ(counts.edges, 3);
  EXPECT_LE(backend().peak_bytes(), neighbour_graph_bytes(4, 2));
}

SMOOTHCUT_BACKEND_SUITE(Nearest);

}  // namespace
}  // namespace smoothcut::testing
