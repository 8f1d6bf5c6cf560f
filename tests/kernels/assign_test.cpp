#include <cmath>

#include "tests/support/backends.hpp"

namespace smoothcut::testing {
namespace {

class Assign : public OnBackend {
 protected:
  static constexpr int64_t kRestarts = 3;  // The second is not live.
  static constexpr float kScale = 1024;

  // Two steps, so that the second moves points between sums.
  void check(int64_t n, int64_t width, int64_t k) {
    const oracle::Matrix points = oracle::random_matrix(n, width, 1);
    const Buffer<int32_t> labels(backend(), std::vector<int32_t>(kRestarts * n, -1));
    const Buffer<int32_t> live(backend(), std::vector{1, 0, 1});
    const auto sums = Buffer<int64_t>::zeros(backend(), kRestarts * k * (width + 1));
    for (const unsigned seed : {2U, 3U}) {
      oracle::Matrix centres = oracle::random_matrix(kRestarts * k, width, seed);
      for (int64_t j = 0; j < width; ++j) centres(k - 1, j) = centres(0, j);  // A tie, which the first must win.
      const oracle::Matrix origin(1, width);
      std::vector<float> offsets(centres.rows);
      for (int64_t c = 0; c < centres.rows; ++c)
        offsets[c] = static_cast<float>(std::pow(oracle::distance(centres, c, origin, 0), 2) / 2);
      const std::vector<int32_t> before = labels.download();
      const MatrixBuffer gaps = poisoned(kRestarts, n);
      const auto moves = Buffer<int32_t>::zeros(backend(), kRestarts);
      backend().assign({to_device(points),
                        to_device(centres),
                        Buffer<float>(backend(), offsets).data(),
                        live.data(),
                        kScale,
                        {labels.data(), kRestarts, n, n},
                        gaps,
                        {sums.data(), kRestarts * k, width + 1, width + 1},
                        moves.data()});

      std::vector<int32_t> expected(kRestarts * n, -1);
      std::vector<int32_t> expected_moves(kRestarts);
      std::vector<int64_t> expected_sums(sums.size());
      const oracle::Matrix found_gaps = to_host(gaps);
      for (const int64_t restart : {0, 2}) {
        for (int64_t i = 0; i < n; ++i) {
          const auto distance = [&](int64_t c) { return oracle::distance(points, i, centres, restart * k + c); };
          int32_t best = 0;
          for (int32_t c = 1; c < k; ++c) best = distance(c) < distance(best) ? c : best;
          expected[restart * n + i] = best;
          expected_moves[restart] += best != before[restart * n + i] ? 1 : 0;
          int64_t* row = &expected_sums[(restart * k + best) * (width + 1)];
          for (int64_t j = 0; j < width; ++j) row[j] += static_cast<int64_t>(points(i, j) * kScale * 65536);
          ++row[width];
          const double gap = (std::pow(distance(best), 2) - std::pow(oracle::distance(points, i, origin, 0), 2)) / 2;
          ASSERT_NEAR(found_gaps(restart, i), gap, 1e-6 * static_cast<double>(width));
        }
      }
      EXPECT_EQ(labels.download(), expected);
      EXPECT_EQ(moves.download(), expected_moves);
      EXPECT_EQ(sums.download(), expected_sums);
    }
  }
};

TEST_P(Assign, OnePoint) { check(1, 1, 2); }
TEST_P(Assign, AWidthThatIsNoMultipleOfFour) { check(150, 19, 5); }
TEST_P(Assign, MoreClustersThanAWarpHasLanes) { check(70, 38, 75); }

SMOOTHCUT_BACKEND_SUITE(Assign);

}  // namespace
}  // namespace smoothcut::testing
