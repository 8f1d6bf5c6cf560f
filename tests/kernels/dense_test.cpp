// Products, Gram matrices, reductions, selection and memory.
#include <array>
#include <cmath>

#include "smoothcut/errors.hpp"
#include "tests/support/backends.hpp"

namespace smoothcut::testing {
namespace {

using Dense = OnBackend;

// Small, then with many rows, then deep, then in several blocks each way: the CPU has a path for each.
TEST_P(Dense, MultipliesInEveryLayout) {
  for (const auto [rows, depth, cols] :
       {std::array<int64_t, 3>{13, 37, 21}, {601, 19, 3}, {5, 1003, 18}, {101, 339, 259}}) {
    const oracle::Matrix a = oracle::random_matrix(rows, depth, 1);
    const oracle::Matrix b = oracle::random_matrix(depth, cols, 2);
    for (const auto [transpose_a, transpose_b] :
         {std::array{false, false}, {false, true}, {true, false}, {true, true}}) {
      const MatrixBuffer left = to_device(transpose_a ? oracle::transposed(a) : a);
      const MatrixBuffer right = to_device(transpose_b ? oracle::transposed(b) : b);
      const MatrixBuffer wider = to_device(oracle::Matrix(rows, cols + 1));
      const Matrix out = wider.view().col_range(0, cols);
      backend().for_each(out, ops::FillMatrix{out, NAN});
      oracle::Matrix expected = oracle::product(a, b);
      backend().multiply({left, right, out, transpose_a, transpose_b});
      EXPECT_TRUE(is_close(to_host(out), expected, 1e-5));
      backend().multiply({left, right, out, transpose_a, transpose_b, true, Precision::tensor});
      for (double& value : expected.values) value *= 2;
      EXPECT_TRUE(is_close(to_host(out), expected, tolerance(1e-5, 2e-3)));
      EXPECT_EQ(to_host(wider.view().col_range(cols, 1)).values, std::vector<double>(rows));
    }
  }
}

TEST_P(Dense, AddsEachNodesGramMatrix) {
  constexpr int64_t kNodes = 3;
  for (const auto& [orders, width] : {std::pair<int64_t, int64_t>{1, 1}, {7, 70}, {50, 35}}) {
    const oracle::Matrix stack = oracle::random_matrix(orders * kNodes, width, 1);
    oracle::Matrix expected = oracle::random_matrix(kNodes * orders, orders, 2);
    const MatrixBuffer grams = to_device(expected);
    const oracle::Matrix all = oracle::product(stack, oracle::transposed(stack));
    for (int64_t row = 0; row < expected.rows; ++row) {
      for (int64_t u = 0; u < orders; ++u)
        expected(row, u) += all(row % orders * kNodes + row / orders, u * kNodes + row / orders);
    }
    backend().add_node_grams(to_device(stack), grams);
    EXPECT_TRUE(is_close(to_host(grams), expected, 1e-5)) << orders << " orders";
  }
}

TEST_P(Dense, ReducesShortAndLongSegments) {
  for (const auto& [rows, cols] : {std::pair<int64_t, int64_t>{1, 1}, {31, 40}, {9001, 2}}) {
    const oracle::Matrix matrix = oracle::random_matrix(rows, cols, 1);
    oracle::Matrix ones(1, rows);
    ones.values.assign(rows, 1);
    const MatrixBuffer sums = poisoned(1, cols);
    backend().reduce(cols, rows, ops::ColumnSums{to_device(matrix), sums.view().data});
    EXPECT_TRUE(is_close(to_host(sums), oracle::product(ones, matrix), 1e-6));
  }
}

TEST_P(Dense, AMaximumTakesTheLowestIndexOnTies) {
  oracle::Matrix gaps(2, 5000);
  gaps(0, 4100) = gaps(0, 700) = gaps(0, 2900) = 3;
  const auto squares = Buffer<float>::zeros(backend(), 5000);
  const Buffer<int32_t> farthest(backend(), 2);
  backend().reduce(2, 5000, ops::FindFarthest{squares.data(), to_device(gaps), farthest.data()});
  EXPECT_EQ(farthest.download(), (std::vector{700, -1}));
}

TEST_P(Dense, SelectsRowsInOrder) {
  const Buffer<int32_t> orders(backend(), std::vector{3, 1, 5, 2, 3});
  const Buffer<int32_t> selected(backend(), 5);
  const Buffer<int32_t> count(backend(), 1);
  backend().select(5, {orders.data(), 3}, selected.data(), count.data());
  ASSERT_EQ(count.download().front(), 3);
  EXPECT_EQ(selected.download(0, 3), (std::vector{0, 2, 4}));
}

TEST_P(Dense, CountsMemoryAndHonoursTheLimit) {
  const auto limited = open_backend(GetParam(), 1000);
  {
    const Buffer<float> first(*limited, 200);
    EXPECT_THROW(Buffer<float>(*limited, 51), MemoryError);
    EXPECT_EQ(limited->bytes_in_use(), 800);
  }
  EXPECT_EQ(limited->bytes_in_use(), 0);
  EXPECT_EQ(limited->peak_bytes(), 800);
}

TEST(Activations, AreAccurateOverTheirWholeRange) {
  for (int step = -10'000; step <= 10'000; ++step) {
    const float x = static_cast<float>(step) / 100;
    ASSERT_NEAR(ops::sigmoid(x), 1 / (1 + std::exp(-double{x})), 2e-7);
    ASSERT_NEAR(ops::hyperbolic_tangent(x), std::tanh(double{x}), 4e-7);
  }
}

SMOOTHCUT_BACKEND_SUITE(Dense);

}  // namespace
}  // namespace smoothcut::testing
