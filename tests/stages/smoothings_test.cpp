// The first sweep of the default method.
#include "host/clustering/smoothings.hpp"

#include "host/features/prepare.hpp"
#include "host/nodes/rows.hpp"
#include "smoothcut/generate.hpp"
#include "tests/support/backends.hpp"

namespace smoothcut::testing {
namespace {

class FirstSweep : public OnBackend {};

TEST_P(FirstSweep, SchedulesNeighboursTogetherAndChangesNoByte) {
  constexpr int64_t kNodes = 160;
  const Dataset data = generate({.nodes = kNodes, .features = 8, .clusters = 4, .inside = 0.95, .noise = 0.1});
  const Monitor monitor;
  InputCounts counts;
  Graph graph(backend(), data.adjacency.view(), Symmetrize::max, counts);
  const PreparedFeatures prepared =
      prepare(backend(), std::get<DenseMatrix>(data.features).view(), Preparation::full, counts);
  const CsrBuffer walk = graph.filter(EdgeWeights::relative, SelfLoops::drop, {.mixing = 1, .random_walk = true});
  const Buffer<int32_t> rows = sample_rows(backend(), kNodes, 64, {0, ops::Purpose::panel});
  const auto mean_with = [&](int32_t groups) {
    Smoothings smoothings({backend(), monitor, walk.view(), prepared.matrix, 0, true}, graph, rows,
                          {.locality_groups = groups});
    return download(backend(), smoothings.mean(4));
  };
  const std::vector<float> plain = mean_with(0);
  ASSERT_EQ(graph.structure().schedule, nullptr);
  EXPECT_EQ(mean_with(4), plain);

  const std::vector<int32_t> schedule = download(backend(), graph.structure().schedule, kNodes);
  int changes = 0;
  for (int64_t turn = 1; turn < kNodes; ++turn)
    changes += data.labels[schedule[turn]] != data.labels[schedule[turn - 1]] ? 1 : 0;
  EXPECT_LT(changes, 20);  // The input's order has about 115.
}

SMOOTHCUT_BACKEND_SUITE(FirstSweep);

}  // namespace
}  // namespace smoothcut::testing
