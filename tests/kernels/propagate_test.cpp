#include "host/smoothing/walk.hpp"
#include "tests/support/backends.hpp"
#include "tests/support/small_problem.hpp"

namespace smoothcut::testing {
namespace {

class Propagate : public OnBackend {
 protected:
  void check_fused(int64_t nodes, int64_t width) const;
};

TEST_P(Propagate, MatchesTheOracleOnAwkwardShapes) {
  struct Shape {
    int64_t rows, inner, width;
    double density;
  };
  for (const Shape shape : {Shape{1, 1, 1, 1},
                            {7, 5, 3, 0.3},
                            {40, 60, 17, 0.02},
                            {33, 70, 150, 0.6},
                            {9, 4, 6, 0},
                            {50, 200, 70, 0.1},
                            {300, 40, 70, 0.5},
                            {3, 300, 21, 0.9},
                            {90, 70, 140, 0.9},
                            {4, 1500, 9, 0.9}}) {
    const oracle::Matrix matrix = oracle::random_matrix(shape.rows, shape.inner, 1, shape.density);
    const oracle::Matrix in = oracle::random_matrix(shape.inner, shape.width, 2);
    const MatrixBuffer out = poisoned(shape.rows, shape.width);
    backend().propagate({upload(backend(), compress(matrix)).view(), to_device(in), out});
    EXPECT_TRUE(is_close(to_host(out), oracle::product(matrix, in), 1e-5)) << shape.rows << " x " << shape.width;
  }
}

TEST_P(Propagate, GoesThroughColumnSlicesWhenRowsAreReused) {
  if (is_emulated()) GTEST_SKIP() << "its cache is so small that the awkward shapes are sliced";
  const oracle::Matrix matrix = oracle::random_matrix(60, 4000, 1, 0.4);
  const oracle::Matrix in = oracle::random_matrix(4000, 2100, 2);
  const MatrixBuffer out = poisoned(60, 2100);
  backend().propagate({upload(backend(), compress(matrix)).view(), to_device(in), out});
  EXPECT_TRUE(is_close(to_host(out), oracle::product(matrix, in), 1e-5));
}

TEST_P(Propagate, SumsAHubOfAHundredThousandNeighboursTwiceAlike) {
  oracle::Matrix matrix = oracle::random_matrix(3, 100'000, 1, 0.001);
  for (int64_t j = 0; j < matrix.cols; ++j) matrix(1, j) = 0.5;
  const oracle::Matrix in = oracle::random_matrix(matrix.cols, 2, 2);
  const CsrBuffer sparse = upload(backend(), compress(matrix));
  const MatrixBuffer device_in(backend(), in.rows, in.cols, std::vector<float>(in.values.begin(), in.values.end()));
  const MatrixBuffer first = poisoned(3, 2);
  const MatrixBuffer second = poisoned(3, 2);
  backend().propagate({sparse.view(), device_in, first});
  backend().propagate({sparse.view(), device_in, second});
  EXPECT_TRUE(is_close(to_host(first), oracle::product(matrix, in), 1e-4));
  EXPECT_EQ(to_host(first).values, to_host(second).values);
}

void Propagate::check_fused(int64_t nodes, int64_t width) const {
  const oracle::Matrix graph = oracle::random_graph(nodes, 4, 1);
  const oracle::Matrix in = oracle::random_matrix(nodes, width, 2);
  const oracle::Matrix before = oracle::random_matrix(nodes, width, 3);
  const oracle::Matrix addend = oracle::random_matrix(nodes, width, 4);
  const oracle::Matrix weights = oracle::random_matrix(nodes, 2, 5);
  for (int32_t shift = 0; shift < 4; ++shift) {  // The hub meets every mask.
    std::vector<int32_t> orders(nodes);
    oracle::Matrix expected = oracle::product(graph, in);
    oracle::Matrix expected_mixture = before;
    for (int32_t i = 0; i < nodes; ++i) {
      orders[i] = (i + shift) % 4;
      for (int64_t j = 0; j < width; ++j) {
        expected(i, j) = orders[i] < 1 ? before(i, j) : expected(i, j) + (orders[i] >= 2 ? addend(i, j) : 0);
        if (orders[i] != 0) expected_mixture(i, j) += weights(i, 1) * in(i, j);
      }
    }
    const Buffer<int32_t> mask(backend(), orders);
    const MatrixBuffer out = to_device(before);
    const MatrixBuffer mixture = to_device(before);
    backend().propagate({.matrix = upload(backend(), compress(graph)).view(),
                         .in = to_device(in),
                         .out = out,
                         .computed = {mask.data(), 1},
                         .addend = to_device(addend),
                         .added = {mask.data(), 2},
                         .mixture = mixture,
                         .weights = to_device(weights).view().col_range(1, 1),
                         .mixed = {mask.data(), 1}});
    EXPECT_TRUE(is_close(to_host(out), expected, 1e-5));
    EXPECT_TRUE(is_close(to_host(mixture), expected_mixture, 1e-5));
  }
}

TEST_P(Propagate, FusesMasksAddendAndMixture) {
  // One shape for each of the GPU's three kernels.
  check_fused(45, 11);
  check_fused(45, is_emulated() ? 99 : 3333);
  check_fused(is_emulated() ? 600 : 2200, 6);
}

TEST_P(Propagate, GathersAndMixesPackedRows) {
  constexpr double kRounding = 0x1p-8;
  const int64_t nodes = 150;
  const oracle::Matrix graph = oracle::random_graph(nodes, 4, 1);
  const oracle::Matrix weights = oracle::random_matrix(nodes, 1, 5);
  for (const int64_t width : {1, 13, 32, 100, 150}) {
    const oracle::Matrix exact = oracle::random_matrix(nodes, width, 2);
    const MatrixBuffer words = pack(backend(), to_device(exact));
    const auto unpacked = [&](ConstMatrix packed) {
      const MatrixBuffer rows = poisoned(nodes, width);
      unpack(backend(), packed, nullptr, rows);
      return to_host(rows);
    };
    const oracle::Matrix in = unpacked(words);
    EXPECT_TRUE(is_close(in, exact, kRounding));

    const MatrixBuffer out = poisoned(nodes, words.view().cols);
    const MatrixBuffer mixture = to_device(exact);
    backend().propagate({.matrix = upload(backend(), compress(graph)).view(),
                         .in = words,
                         .out = out,
                         .mixture = mixture,
                         .weights = to_device(weights),
                         .packed = true});
    oracle::Matrix mixed = exact;
    for (int64_t i = 0; i < nodes * width; ++i) mixed.values[i] += weights.values[i / width] * in.values[i];
    EXPECT_TRUE(is_close(unpacked(out), oracle::product(graph, in), kRounding)) << width;
    EXPECT_TRUE(is_close(to_host(mixture), mixed, 1e-5)) << width;
  }
}

TEST_P(Propagate, AScheduleChangesNoByte) {
  const int64_t nodes = is_emulated() ? 600 : 2200;
  InputCounts counts;
  Graph graph(backend(), compress(oracle::random_graph(nodes, 4, 1)).view(), Symmetrize::max, counts);
  const MatrixBuffer in = to_device(oracle::random_matrix(nodes, is_emulated() ? 5 : 150, 2));
  const auto product = [&] {
    const MatrixBuffer out = poisoned(nodes, in.view().cols);
    backend().propagate({graph.filter(EdgeWeights::relative, SelfLoops::drop).view(), in, out});
    return to_host(out).values;
  };
  const std::vector<double> plain = product();
  std::vector<int32_t> groups(nodes);
  for (int32_t node = 0; node < nodes; ++node) groups[node] = node * node % 7;
  graph.schedule_by(groups);
  EXPECT_TRUE(std::ranges::is_sorted(download(backend(), graph.structure().schedule, nodes), {},
                                     [&](int32_t node) { return groups[node]; }));
  EXPECT_EQ(product(), plain);
}

TEST_P(Propagate, DoesNothingBehindAClosedGate) {
  const oracle::Matrix before = oracle::random_matrix(40, 4, 1);
  const MatrixBuffer out = to_device(before);
  const auto count = Buffer<int32_t>::zeros(backend(), 1);
  backend().propagate({.matrix = upload(backend(), compress(oracle::random_graph(40, 3, 2))).view(),
                       .in = to_device(before),
                       .out = out,
                       .gate = {count.data()}});
  EXPECT_EQ(to_host(out).values, before.values);
}

SMOOTHCUT_BACKEND_SUITE(Propagate);

}  // namespace
}  // namespace smoothcut::testing
