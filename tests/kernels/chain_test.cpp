#include "tests/support/backends.hpp"
#include "tests/support/small_problem.hpp"

namespace smoothcut::testing {
namespace {

class Chains : public OnBackend {
 protected:
  static constexpr int32_t kSteps = 3;

  static oracle::Matrix layer(const oracle::Matrix& stack, int64_t index, int64_t rows) {
    oracle::Matrix one(rows, stack.cols);
    std::copy_n(stack.values.begin() + index * rows * stack.cols, one.values.size(), one.values.begin());
    return one;
  }

  void check(const oracle::Matrix& graph, int64_t width) const {
    const int64_t nodes = graph.rows;
    const CsrBuffer matrix = upload(backend(), compress(graph));
    const oracle::Matrix stack = oracle::random_matrix(kSteps * nodes, width, 2);

    const MatrixBuffer layers = to_device(stack);
    backend().propagate_chain(
        {.matrix = matrix.view(), .layers = layers, .before = layers.view().layer(kSteps - 1, nodes)});
    oracle::Matrix expected = layer(stack, kSteps - 1, nodes);
    for (int32_t step = 0; step < kSteps; ++step) {
      expected = oracle::product(graph, expected);
      EXPECT_TRUE(is_close(to_host(layers.view().layer(step, nodes)), expected, 1e-5)) << "step " << step;
    }

    constexpr int32_t kFirst = 2;
    std::vector<int32_t> orders(nodes);
    for (int32_t node = 0; node < nodes; ++node) orders[node] = (node + 4) % 6;
    const oracle::Matrix start = oracle::random_matrix(2 * nodes, width, 3);
    const MatrixBuffer carried = to_device(start);
    backend().propagate_chain({.matrix = matrix.view(),
                               .layers = to_device(stack),
                               .carried = carried,
                               .first = kFirst,
                               .backward = true,
                               .orders = Buffer<int32_t>(backend(), orders).data()});
    expected = layer(start, (kFirst + kSteps) % 2, nodes);
    for (int32_t order = kFirst + kSteps - 1; order >= kFirst; --order) {
      expected = oracle::product(graph, expected);
      for (int64_t i = 0; i < nodes * width; ++i)
        expected.values[i] += order < orders[i / width] ? stack.values[(order - kFirst) * nodes * width + i] : 0;
    }
    EXPECT_TRUE(is_close(to_host(carried.view().layer(kFirst % 2, nodes)), expected, 1e-5));
  }
};

TEST_P(Chains, MatchTheOracleInBothDirections) {
  check(oracle::random_matrix(1, 1, 1), 1);
  check(oracle::random_graph(90, 4, 1), 7);
  check(oracle::random_matrix(600, 600, 1, 0.025), 10);  // About half of these rows are hubs.
  check(oracle::random_matrix(200, 200, 1, 0.9), 3);     // Too many entries for one launch.
}

TEST_P(Chains, DoNothingBehindAClosedGate) {
  const oracle::Matrix stack = oracle::random_matrix(20, 5, 2);
  const MatrixBuffer layers = to_device(stack);
  backend().propagate_chain({.matrix = upload(backend(), compress(oracle::random_graph(10, 2, 1))).view(),
                             .layers = layers,
                             .before = poisoned(10, 5),
                             .gate = {Buffer<int32_t>::zeros(backend(), 1).data()}});
  EXPECT_TRUE(is_close(to_host(layers), stack, 1e-6));
}

SMOOTHCUT_BACKEND_SUITE(Chains);

}  // namespace
}  // namespace smoothcut::testing
