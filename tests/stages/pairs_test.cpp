// The tile engine, through the Euclidean loss and the silhouette.
#include <cmath>

#include "host/metrics/silhouette.hpp"
#include "host/sensor/pairwise_loss.hpp"
#include "tests/oracle/sensor.hpp"
#include "tests/support/backends.hpp"

namespace smoothcut::testing {
namespace {

class PairTiles : public OnBackend {
 protected:
  static std::vector<int32_t> labels_of(int64_t n, const std::vector<int32_t>& pattern) {
    std::vector<int32_t> labels(n);
    for (int64_t i = 0; i < n; ++i) labels[i] = pattern[i % std::ssize(pattern)];
    return labels;
  }

  // The gradient of tightness + 2 / separation, a pair at a time.
  static oracle::Matrix direct_gradient(const oracle::Matrix& x, const std::vector<int32_t>& labels,
                                        double separation) {
    std::vector<double> sizes(std::ranges::max(labels) + 1);
    for (const int32_t label : labels) ++sizes[label];
    const auto k = static_cast<double>(sizes.size() - std::ranges::count(sizes, 0.0));
    oracle::Matrix gradient(x.rows, x.cols);
    for (int64_t i = 0; i < x.rows; ++i) {
      for (int64_t j = 0; j < x.rows; ++j) {
        const double d = oracle::distance(x, i, x, j);
        const double own = sizes[labels[i]];
        const double weight = labels[i] == labels[j]
                                  ? 2 / (k * own * (own - 1))
                                  : -4 / (separation * separation * k * (k - 1) * own * sizes[labels[j]]);
        for (int64_t c = 0; d > 0 && c < x.cols; ++c) gradient(i, c) += weight * (x(i, c) - x(j, c)) / d;
      }
    }
    return gradient;
  }

  void check(Backend& device, const oracle::Matrix& points, const std::vector<int32_t>& labels) {
    const MatrixBuffer embedding(device, points.rows, points.cols,
                                 std::vector<float>(points.values.begin(), points.values.end()));
    const MatrixBuffer gradient(device, points.rows, points.cols);
    device.for_each(gradient, ops::FillMatrix{gradient, NAN});
    ops::Objective objective{.separation_weight = 2};
    pairwise_loss(device, embedding, labels, points.rows, {0, ops::Purpose::pair_sample}, objective, gradient,
                  Monitor());
    const oracle::Spread expected = oracle::spread(points, labels, false);
    EXPECT_NEAR(objective.tightness, expected.tightness, expected.tightness * tolerance(1e-5, 3e-4));
    EXPECT_NEAR(objective.separation, expected.separation, expected.separation * tolerance(1e-5, 3e-4));
    oracle::Matrix found(points.rows, points.cols);
    std::ranges::copy(download(device, gradient), found.values.begin());
    EXPECT_TRUE(is_close(found, direct_gradient(points, labels, expected.separation), tolerance(1e-3, 4e-3)));
  }
};

TEST_P(PairTiles, LossMatchesTheOracleWithEmptyAndSingleNodeClusters) {
  std::vector<int32_t> labels = labels_of(101, {0, 3, 3, 1, 3});
  labels[17] = 5;
  check(backend(), oracle::random_matrix(101, 70, 1), labels);
}

TEST_P(PairTiles, LossSpansManyPanels) {
  const int64_t n = is_emulated() ? 300 : 2600;
  const auto limited = open_backend(GetParam(), is_emulated() ? 8 << 20 : 32 << 20);  // Which makes panels narrow.
  check(*limited, oracle::random_matrix(n, 5, 1), labels_of(n, {0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 2}));
}

TEST_P(PairTiles, LossStaysAccurateForEqualAndNearlyEqualRows) {
  oracle::Matrix points = oracle::random_matrix(90, 33, 1);
  const oracle::Matrix noise = oracle::random_matrix(90, 33, 2);
  for (int64_t i = 4; i < points.rows; ++i) {
    const double size = i % 5 == 0 ? 0 : std::pow(10.0, static_cast<double>(-(i % 5))) * 5;
    for (int64_t j = 0; j < points.cols; ++j) points(i, j) = static_cast<float>(points(i % 4, j) + size * noise(i, j));
  }
  check(backend(), points, labels_of(90, {0, 1, 2}));
}

TEST_P(PairTiles, SampledLossIsUnbiased) {
  if (is_emulated()) GTEST_SKIP() << "sampling is the host's work";
  constexpr int kDraws = 300;
  const oracle::Matrix points = oracle::random_matrix(400, 3, 1);
  const std::vector<int32_t> labels = labels_of(400, {0, 0, 0, 0, 0, 0, 1, 1, 2});
  const MatrixBuffer embedding = to_device(points);
  const MatrixBuffer gradient = poisoned(400, 3);
  oracle::Spread mean{};
  double spread = 0;
  const oracle::Spread expected = oracle::spread(points, labels, false);
  for (uint64_t draw = 0; draw < kDraws; ++draw) {
    ops::Objective objective;
    pairwise_loss(backend(), embedding, labels, 40, {draw, ops::Purpose::pair_sample}, objective, gradient, Monitor());
    mean.tightness += objective.tightness / kDraws;
    mean.separation += objective.separation / kDraws;
    spread += std::abs(objective.tightness - expected.tightness) / kDraws;
  }
  EXPECT_GT(spread, 0.03);
  EXPECT_NEAR(mean.tightness, expected.tightness, 0.015);
  EXPECT_NEAR(mean.separation, expected.separation, 0.015);
}

TEST_P(PairTiles, SilhouetteFollowsItsDefinition) {
  oracle::Matrix points = oracle::random_matrix(130, 6, 1);
  std::vector<int32_t> labels = labels_of(130, {0, 1, 1, 2});
  for (int64_t i = 0; i < points.rows; ++i) points(i, labels[i]) += 2;
  labels[5] = 3;
  double expected = 0;
  for (int64_t i = 0; i < points.rows; ++i) {
    std::vector<double> totals(4);
    std::vector<double> counts(4);
    for (int64_t j = 0; j < points.rows; ++j) {
      totals[labels[j]] += oracle::distance(points, i, points, j);
      counts[labels[j]] += i != j ? 1 : 0;
    }
    if (counts[labels[i]] == 0) continue;
    const double inside = totals[labels[i]] / counts[labels[i]];
    double outside = INFINITY;
    for (int32_t c = 0; c < 4; ++c) outside = c == labels[i] ? outside : std::min(outside, totals[c] / counts[c]);
    expected += (outside - inside) / std::max(inside, outside) / 130;
  }
  EXPECT_NEAR(silhouette(backend(), to_device(points), labels, Monitor()), expected, 2e-4);
}

SMOOTHCUT_BACKEND_SUITE(PairTiles);

}  // namespace
}  // namespace smoothcut::testing
