// Building the graph and preparing the features on the device.
#include <cmath>
#include <random>

#include "host/features/prepare.hpp"
#include "tests/support/backends.hpp"
#include "tests/support/small_problem.hpp"

namespace smoothcut::testing {
namespace {

class Input : public OnBackend {};

// Unsorted rows with repeats and zeros, one of them long, and some empty.
SparseMatrix untidy(int64_t rows, int32_t cols, int64_t entries_per_row) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  SparseMatrix matrix{.cols = cols};
  for (int64_t row = 0; row < rows; ++row) {
    for (int64_t e = 0; e < (row == 3 ? 40 : row % 3) * entries_per_row; ++e) {
      matrix.indices.push_back(static_cast<int32_t>(random() % cols));
      matrix.values.push_back(static_cast<float>(random() % 5));
    }
    matrix.offsets.push_back(std::ssize(matrix.indices));
  }
  return matrix;
}

TEST_P(Input, TransposingKeepsTheOrderOfTheEntries) {
  for (const SparseMatrix& matrix : {untidy(1, 1, 1), untidy(9, 300, 2), untidy(is_emulated() ? 50 : 5000, 70, 40)}) {
    std::vector<std::vector<std::pair<int32_t, float>>> columns(matrix.cols);
    for (int32_t row = 0; row < matrix.rows(); ++row) {
      for (int64_t e = matrix.offsets[row]; e < matrix.offsets[row + 1]; ++e)
        columns[matrix.indices[e]].emplace_back(row, matrix.values[e]);
    }
    SparseMatrix expected;
    for (const auto& column : columns) {
      for (const auto& [row, value] : column) {
        expected.indices.push_back(row);
        expected.values.push_back(value);
      }
      expected.offsets.push_back(std::ssize(expected.indices));
    }
    const SparseMatrix found = download(backend(), transposed(backend(), upload(backend(), matrix).view()).view());
    EXPECT_EQ(found.offsets, expected.offsets);
    EXPECT_EQ(found.indices, expected.indices);
    EXPECT_EQ(found.values, expected.values);
  }
}

TEST_P(Input, TheGraphAddsRepeatsAndTakesTheLargerDirection) {
  const SparseMatrix input = untidy(30, 30, 3);
  const oracle::Matrix stored = expand(input);
  oracle::Matrix expected(30, 30);
  for (int64_t i = 0; i < 30; ++i) {
    for (int64_t j = 0; j < 30; ++j) expected(i, j) = i == j ? 0 : std::max(stored(i, j), stored(j, i));
  }
  InputCounts counts;
  const Graph graph(backend(), input.view(), Symmetrize::max, counts);
  EXPECT_EQ(expand(download(backend(), graph.adjacency(EdgeWeights::stored).view())).values, expected.values);
  EXPECT_EQ(2 * counts.edges, 900 - std::ranges::count(expected.values, 0.0));
  EXPECT_EQ(counts.zero_weight_edges, std::ranges::count(input.values, 0.0F));

  std::vector<double> weights = expected.values;
  std::erase(weights, 0.0);
  std::ranges::sort(weights);
  for (double& weight : expected.values) weight = std::log2(1 + weight / weights[weights.size() / 2]);
  EXPECT_TRUE(is_close(expand(download(backend(), graph.adjacency(EdgeWeights::log).view())), expected, 1e-6));
}

TEST_P(Input, DenseColumnsAreStandardisedWhetherStreamedOrNot) {
  constexpr int64_t kRows = 203;
  constexpr int64_t kCols = 19;
  const std::unique_ptr<Backend> small = open_backend(GetParam(), 1 << 20);  // So that there are several blocks.
  oracle::Matrix expected = oracle::random_matrix(kRows, kCols, 1);
  DenseMatrix raw{kRows, kCols, {}};
  for (int64_t i = 0; i < kRows * kCols; ++i)
    raw.values.push_back(static_cast<float>(7 + expected.values[i] * static_cast<double>(1 + i % kCols)));
  for (int64_t j = 0; j < kCols; ++j) {
    double mean = 0;
    double squares = 0;
    for (int64_t i = 0; i < kRows; ++i) mean += expected(i, j) / kRows;
    for (int64_t i = 0; i < kRows; ++i) squares += std::pow(expected(i, j) -= mean, 2) / kRows;
    for (int64_t i = 0; i < kRows; ++i) expected(i, j) *= 4 / std::sqrt(squares * kCols);
  }
  for (const bool streamed : {false, true}) {
    InputCounts counts;
    const Features features = prepare(*small, raw.view(), Preparation::full, counts, streamed).matrix;
    const auto fetch = [&](ConstMatrix matrix) {
      oracle::Matrix out(matrix.rows, matrix.cols);
      std::ranges::copy(download(*small, matrix), out.values.begin());
      return out;
    };
    const MatrixBuffer copy = features.dense_copy();
    EXPECT_TRUE(is_close(fetch(copy), expected, 1e-5));
    const MatrixBuffer gram(*small, kCols, kCols);
    features.multiply_transposed(copy, gram);
    EXPECT_NEAR(fetch(gram)(5, 5), 16.0 * kRows / kCols, 1e-2);
    const MatrixBuffer product(*small, kRows, kCols);
    features.multiply(gram, product);
    EXPECT_TRUE(is_close(fetch(product), oracle::product(expected, fetch(gram)), 1e-4));
    EXPECT_NEAR(fetch(features.gather(std::vector{0, 7, 202}))(2, 3), expected(202, 3), 1e-5);
  }
}

SMOOTHCUT_BACKEND_SUITE(Input);

}  // namespace
}  // namespace smoothcut::testing
