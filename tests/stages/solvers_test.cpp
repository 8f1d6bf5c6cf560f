// k-means, the truncated SVD, Adam and the stopping rules.
#include <cmath>
#include <set>

#include "host/clustering/kmeans.hpp"
#include "host/clustering/linkage.hpp"
#include "host/linalg/svd.hpp"
#include "host/sensor/adam.hpp"
#include "host/sensor/trainer.hpp"
#include "smoothcut/metrics.hpp"
#include "tests/support/backends.hpp"

namespace smoothcut::testing {
namespace {

using Solvers = OnBackend;

TEST_P(Solvers, KmeansFindsBlobsFarFromTheOrigin) {
  const int64_t n = is_emulated() ? 120 : 20'000;  // The larger is seeded from a sample.
  oracle::Matrix points = oracle::random_matrix(n, 5, 1);
  std::vector<int32_t> planted(n);
  for (int64_t i = 0; i < n; ++i) {
    planted[i] = static_cast<int32_t>(i % 7 % 4);
    for (int64_t j = 0; j < 5; ++j) points(i, j) = static_cast<float>(points(i, j) + 1e4 + (j == planted[i] ? 9 : 0));
  }
  const KmeansResult result = kmeans(backend(), to_device(points), {.clusters = 4, .restarts = 3}, Monitor());
  const std::vector<int32_t> labels = result.labels.download();
  EXPECT_EQ(score(planted, labels).acc, 1);
  const oracle::Matrix centres = to_host(result.centres);
  double inertia = 0;
  for (int64_t i = 0; i < n; ++i) inertia += std::pow(oracle::distance(points, i, centres, labels[i]), 2);
  EXPECT_NEAR(result.inertia, inertia, 1e-4 * inertia);
}

TEST_P(Solvers, OtherPointsTakeTheNearestCentre) {
  const KmeansResult found =
      kmeans(backend(), to_device(oracle::random_matrix(60, 3, 1)), {.clusters = 5, .restarts = 1}, Monitor());
  const oracle::Matrix centres = to_host(found.centres);
  const oracle::Matrix others = oracle::random_matrix(150, 3, 2);
  const std::vector<int32_t> labels =
      nearest_centres(backend(), to_device(others), found.centres, found.offsets).download();
  for (int64_t i = 0; i < others.rows; ++i) {
    for (int64_t c = 0; c < 5; ++c)
      EXPECT_LE(oracle::distance(others, i, centres, labels[i]), oracle::distance(others, i, centres, c));
  }
}

TEST_P(Solvers, JoiningTakesTheCheapestPairEachTime) {
  const Joins joins =
      join_by_centres({6, 1, {0, 10, 1, 13, 3.2F, 30}}, std::vector<int64_t>(6, 1), Linkage::ward_per_nat);
  EXPECT_EQ(groups_after(joins, 6, 5), (std::vector{0, 1, 0, 2, 3, 4}));
  EXPECT_EQ(groups_after(joins, 6, 3), (std::vector{0, 1, 0, 1, 0, 2}));
}

TEST_P(Solvers, CosineKmeansIgnoresLength) {
  oracle::Matrix points = oracle::random_matrix(90, 3, 1);
  std::vector<int32_t> planted(90);
  for (int32_t i = 0; i < 90; ++i) {
    planted[i] = i % 3;
    for (int64_t j = 0; j < 3; ++j)
      points(i, j) = (points(i, j) / 5 + (j == planted[i] ? 1 : 0)) * std::pow(10.0, i % 4);
  }
  EXPECT_EQ(
      score(planted, kmeans(backend(), to_device(points), {3, 2, Metric::cosine}, Monitor()).labels.download()).acc, 1);
}

TEST_P(Solvers, KmeansNeverSplitsEqualPoints) {
  const oracle::Matrix distinct = oracle::random_matrix(3, 6, 1);
  oracle::Matrix points(50, 6);
  std::vector<int32_t> planted(50);
  for (int32_t i = 0; i < 50; ++i) {
    planted[i] = i % 3;
    for (int64_t j = 0; j < 6; ++j) points(i, j) = distinct(i % 3, j);
  }
  EXPECT_EQ(
      score(planted, kmeans(backend(), to_device(points), {.clusters = 6, .restarts = 2}, Monitor()).labels.download())
          .ari,
      1);
}

TEST_P(Solvers, KmeansGivesAnEmptyClusterTheFarthestPoint) {
  if (is_emulated()) GTEST_SKIP() << "it takes more points than the seeding samples";
  oracle::Matrix points(200'000, 1);  // The seeding sample holds only zeros, so two clusters start empty.
  points(12'345, 0) = 1;
  points(54'321, 0) = -2;
  const KmeansResult result = kmeans(backend(), to_device(points), {.clusters = 3, .restarts = 1}, Monitor());
  const std::vector<int32_t> labels = result.labels.download();
  EXPECT_EQ((std::set{labels[0], labels[12'345], labels[54'321]}.size()), 3);
  EXPECT_LT(result.inertia, 1e-3);
}

// Columns of the discrete cosine transform are orthonormal.
oracle::Matrix cosines(int64_t rows, int64_t cols) {
  oracle::Matrix basis(rows, cols);
  const auto n = static_cast<double>(rows);
  for (int64_t i = 0; i < rows; ++i) {
    for (int64_t j = 0; j < cols; ++j)
      basis(i, j) = std::sqrt(2 / n) * std::cos(M_PI * static_cast<double>((2 * i + 1) * (j + 1)) / (2 * n));
  }
  return basis;
}

TEST_P(Solvers, NearestCentresMayBeFarLongerThanThePoints) {
  const MatrixBuffer centres(backend(), 3, 2, std::vector<float>{900, 0, 0, 900, -900, 0});
  const MatrixBuffer points(backend(), 3, 2, std::vector<float>{-1, 0, 0, 1, 1, 0});
  EXPECT_EQ(nearest_centres(backend(), points, centres, centre_offsets(backend(), centres)).download(),
            (std::vector{2, 1, 0}));
}

TEST_P(Solvers, SvdRecoversSteepFlatAndDeficientSpectra) {
  // The tall ones start from their Gram matrix.
  for (const auto& [rows, decay, true_rank] :
       {std::tuple{70, 0.2, 30}, {70, 0.9, 30}, {70, 0.5, 2}, {720, 0.2, 30}, {720, 0.9, 30}, {720, 0.5, 2}}) {
    oracle::Matrix scaled = cosines(rows, true_rank);
    for (int64_t i = 0; i < std::ssize(scaled.values); ++i) scaled.values[i] *= std::pow(decay, i % true_rank);
    const MatrixBuffer matrix = to_device(oracle::product(scaled, oracle::transposed(cosines(45, true_rank))));
    const Svd svd = truncated_svd(backend(), as_map(backend(), matrix), {.rank = 5}, Monitor());
    oracle::Matrix alignment = oracle::product(oracle::transposed(cosines(rows, 5)), to_host(svd.left));
    oracle::Matrix expected(5, 5);
    for (int j = 0; j < 5; ++j) {
      alignment(j, j) = std::abs(alignment(j, j));
      expected(j, j) = j < true_rank ? 1 : 0;
      EXPECT_NEAR(svd.values[j], expected(j, j) * std::pow(decay, j), 1e-3 * std::pow(decay, j));
    }
    EXPECT_TRUE(is_close(alignment, expected, 5e-3)) << "decay " << decay;
  }
}

TEST_P(Solvers, RecordedAdamClipsAndDecaysLikeTheFormula) {
  constexpr ops::AdamSchedule kSchedule{.rate = 0.1, .decay = 0.5, .decay_after = 2, .clip = 2};
  const auto parameters = Buffer<float>::zeros(backend(), 30);
  auto gradient = Buffer<float>::zeros(backend(), 30);
  Adam adam(backend(), parameters, gradient, kSchedule);
  std::function<void()> step = [&] { adam.step(); };
  oracle::Matrix expected(1, 30);
  std::vector<double> mean(30);
  std::vector<double> variance(30);
  for (int t = 1; t <= 6; ++t) {
    const oracle::Matrix g = oracle::random_matrix(1, 30, t, t % 2 == 0 ? 1 : 0.2);
    gradient.upload(std::vector<float>(g.values.begin(), g.values.end()));
    step();
    if (t == 1) step = backend().record(step);
    const double clipped = std::min(1.0, 2 / oracle::distance(g, 0, oracle::Matrix(1, 30), 0));
    for (int j = 0; j < 30; ++j) {
      mean[j] = 0.9 * mean[j] + 0.1 * clipped * g(0, j);
      variance[j] = 0.999 * variance[j] + 0.001 * std::pow(clipped * g(0, j), 2);
      expected(0, j) -= 0.1 * std::pow(0.5, std::max(t - 3, 0)) * mean[j] / (1 - std::pow(0.9, t)) /
                        (std::sqrt(variance[j] / (1 - std::pow(0.999, t))) + 1e-8);
    }
  }
  EXPECT_TRUE(is_close(to_host({parameters.data(), 1, 30, 30}), expected, 1e-5));
}

TEST(StoppingRule, OnlyThePapersFiresOnAShortPlateau) {
  std::vector<double> losses(40, 10);
  for (int epoch = 0; epoch < 30; ++epoch) losses[epoch] += 30 - epoch;
  EXPECT_TRUE(should_stop(losses, StoppingRule::paper, 0.001));
  EXPECT_FALSE(should_stop(std::span(losses).first(33), StoppingRule::paper, 0.001));
  EXPECT_FALSE(should_stop(losses, StoppingRule::converged, 0.001));
  losses.resize(70, 10);
  EXPECT_FALSE(should_stop(losses, StoppingRule::converged, 0.001));
  losses.resize(90, 10);
  EXPECT_TRUE(should_stop(losses, StoppingRule::converged, 0.001));
}

SMOOTHCUT_BACKEND_SUITE(Solvers);

}  // namespace
}  // namespace smoothcut::testing
