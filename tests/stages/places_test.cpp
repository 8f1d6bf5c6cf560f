#include <algorithm>
#include <cmath>
#include <random>

#include "host/features/batches.hpp"
#include "host/graph/from_points.hpp"
#include "host/nodes/rows.hpp"
#include "tests/support/backends.hpp"

namespace smoothcut::testing {
namespace {

using Rows = std::vector<std::vector<int32_t>>;

Rows neighbours_in(Backend& backend, const Graph& graph) {
  const SparseMatrix matrix = download(backend, graph.structure());
  Rows rows;
  for (int64_t row = 0; row < matrix.rows(); ++row)
    rows.emplace_back(matrix.indices.begin() + matrix.offsets[row] + 1,
                      matrix.indices.begin() + matrix.offsets[row + 1]);
  return rows;
}

class Places : public OnBackend {
 protected:
  Rows link(const std::vector<double>& places, const std::vector<int32_t>& batches = {}) {
    const Buffer<double> coordinates(backend(), places);
    const Buffer<int32_t> of_row(backend(), batches);
    const int64_t rows = std::ssize(places) / 2;
    InputCounts counts;
    const Graph graph =
        graph_of_places(backend(), {coordinates.data(), rows, 2, 2}, of_row.data(), 6, Monitor(), counts);
    EXPECT_LE(backend().peak_bytes(), 28 * rows + graph_of_points_bytes(backend().traits(), rows, 4, 6));
    return neighbours_in(backend(), graph);
  }
};

TEST_P(Places, AGridIsNotLinkedAcrossAMissingRow) {
  for (const bool hexagonal : {false, true}) {
    std::vector<double> places;
    for (const int y : {0, 1, 2, 3, 4, 7, 8, 9}) {
      for (int x = 0; x < 7; ++x) {
        const double height = hexagonal ? y * std::sqrt(0.75) : y - (y > 4 ? 1 : 0);
        places.insert(places.end(), {5e9 + x + (hexagonal ? y % 2 / 2.0 : 0), height});
      }
    }
    const Rows rows = link(places);
    for (int32_t row = 0; row < std::ssize(rows); ++row) {
      EXPECT_GE(rows[row].size(), 2);
      for (const int32_t other : rows[row]) EXPECT_EQ(other < 35, row < 35) << row << " and " << other;
    }
    const std::vector around = hexagonal ? std::vector{9, 10, 16, 18, 23, 24} : std::vector{10, 16, 18, 24};
    EXPECT_TRUE(std::ranges::includes(rows[17], around));
  }
}

TEST_P(Places, SlidesThatLieOnOneAnotherAreLinkedAsEachIsAlone) {
  const oracle::Matrix cells = oracle::random_matrix(50, 2, 1);
  const Rows alone = link(cells.values);
  std::vector<double> places = cells.values;
  places.insert(places.end(), cells.values.begin(), cells.values.end());
  places.insert(places.end(), {0, 0, 0, 0.5, 0, 0});
  std::vector<int32_t> batches(50, 0);
  batches.resize(100, 1);
  batches.insert(batches.end(), {2, 2, 3});
  Rows rows = link(places, batches);
  for (int32_t row = 0; row < 50; ++row) {
    EXPECT_EQ(rows[row], alone[row]);
    for (int32_t& other : rows[50 + row]) other -= 50;
    EXPECT_EQ(rows[50 + row], alone[row]);
  }
  EXPECT_EQ(Rows(rows.begin() + 100, rows.end()), (Rows{{101}, {100}, {}}));
}

TEST_P(Places, CopiesAreNeitherCutOffNorHubs) {
  constexpr int32_t kCount = 4;
  oracle::Matrix points = oracle::random_matrix(300, 3, 1);
  for (int64_t at = 60; at < 900; ++at) points.values[at] = points.values[at % 3];
  InputCounts counts;
  const Rows rows =
      neighbours_in(backend(), graph_of_points(backend(), to_device(points), {kCount}, Monitor(), counts));
  std::vector<int32_t> reached{299};
  for (size_t next = 0; next < reached.size(); ++next) {
    EXPECT_LE(rows[reached[next]].size(), 4 * kCount);
    for (const int32_t other : rows[reached[next]]) {
      if (std::ranges::count(reached, other) == 0) reached.push_back(other);
    }
  }
  EXPECT_EQ(reached.size(), 300);
}

class Batches : public OnBackend {
 protected:
  // Each batch holds the listed domains, 30 rows of each. Returns the largest error of an offset between batches, as
  // a share of the distance between domains.
  double worst_error(const Rows& domains, double offset_size) {
    constexpr int64_t kCols = 20;
    const oracle::Matrix means = oracle::random_matrix(8, kCols, 1);
    const oracle::Matrix offsets = oracle::random_matrix(std::ssize(domains), kCols, 2);
    std::mt19937 random(3);  // NOLINT(bugprone-random-generator-seed)
    std::normal_distribution<double> noise(0, 0.1);
    std::vector<float> values;
    std::vector<int32_t> batches;
    for (int32_t batch = 0; batch < offsets.rows; ++batch) {
      for (size_t row = 0; row < 30 * domains[batch].size(); ++row) {
        batches.push_back(batch);
        for (int64_t j = 0; j < kCols; ++j)
          values.push_back(
              static_cast<float>(means(domains[batch][row / 30], j) + offset_size * offsets(batch, j) + noise(random)));
      }
    }
    const Features features(backend(), MatrixBuffer(backend(), std::ssize(batches), kCols, values));
    const DenseMatrix found = fit_batch_offsets(backend(), features, Buffer<int32_t>(backend(), batches).data(),
                                                offsets.rows, nullptr, Monitor());
    double worst = 0;
    for (int64_t batch = 1; batch < offsets.rows; ++batch) {
      double square = 0;
      for (int64_t j = 0; j < kCols; ++j) {
        const double planted = offset_size * (offsets(batch, j) - offsets(0, j));
        square += std::pow(found.values[batch * kCols + j] - found.values[j] - planted, 2);
      }
      worst = std::max(worst, std::sqrt(square) / oracle::distance(means, 0, means, 1));
    }
    return worst;
  }
};

TEST_P(Batches, TheSharesOfTheDomainsDoNotMatter) {
  EXPECT_LT(worst_error({{0, 0, 0, 0, 1, 2}, {0, 1, 2, 2, 2, 2}}, 3), 0.1);
}
TEST_P(Batches, ADomainOfOneBatchDoesNotMatter) {
  EXPECT_LT(worst_error({{0, 1, 2}, {0, 1, 3, 3, 3, 4}, {1, 2}}, 3), 0.1);
}
TEST_P(Batches, OneSharedDomainIsEnoughForASmallOffset) { EXPECT_LT(worst_error({{0, 1}, {1, 2}}, 0.5), 0.1); }
TEST_P(Batches, FieldsOfViewOfOneDomainEachStayApart) {
  EXPECT_LT(worst_error({{0}, {0, 1}, {1}, {2}, {1, 2}, {3}, {2, 3}, {4}}, 0), 0.1);
}

TEST_P(Batches, ASparseMatrixActsAsIfItsOffsetsWereSubtracted) {
  constexpr int64_t kRows = 70;
  constexpr int64_t kCols = 300;
  oracle::Matrix expected = oracle::random_matrix(kRows, kCols, 1, 0.01);
  const oracle::Matrix offsets = oracle::random_matrix(3, kCols, 2);
  CsrBuffer sparse = build_rows(backend(), kRows, kCols, ops::Nonzeros{to_device(expected)});
  CsrBuffer transpose = transposed(backend(), sparse.view());
  Features features(Share(backend(), kRows), std::move(sparse), std::move(transpose));
  ASSERT_TRUE(features.is_sparse());
  std::vector<int32_t> batches;
  for (int32_t row = 0; row < kRows; ++row) {
    batches.push_back(row % 4 - 1);
    for (int64_t j = 0; j < kCols && row % 4 > 0; ++j) expected(row, j) -= offsets(batches[row], j);
  }
  features.subtract_offsets({3, kCols, std::vector<float>(offsets.values.begin(), offsets.values.end())}, batches);

  EXPECT_TRUE(is_close(to_host(features.dense_copy()), expected, 1e-6));
  EXPECT_TRUE(
      is_close(to_host(features.gather(sample_rows(backend(), kRows, kRows, {0, ops::Purpose::panel}).download())),
               expected, 1e-6));
  const oracle::Matrix right = oracle::random_matrix(kCols, 5, 3);
  const MatrixBuffer product = poisoned(kRows, 5);
  features.multiply(to_device(right), product);
  EXPECT_TRUE(is_close(to_host(product), oracle::product(expected, right), 1e-5));
  const oracle::Matrix left = oracle::random_matrix(kRows, 5, 4);
  const MatrixBuffer back = poisoned(kCols, 5);
  features.multiply_transposed(to_device(left), back);
  EXPECT_TRUE(is_close(to_host(back), oracle::product(oracle::transposed(expected), left), 1e-5));
}

SMOOTHCUT_BACKEND_SUITE(Places);
SMOOTHCUT_BACKEND_SUITE(Batches);

}  // namespace
}  // namespace smoothcut::testing
