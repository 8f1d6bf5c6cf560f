// What a fit asks of a GPU, in counts. They are not times: they only show when a change asks for more.
#include <gtest/gtest.h>

#include "kernels/backend.hpp"
#include "smoothcut/smoothcut.hpp"
#include "tests/simulator/simulator.hpp"

namespace smoothcut::testing {
namespace {

struct Budget {
  int64_t launches;  // By the host, one by one.
  int64_t replays;
  int64_t kernels;  // Launched or replayed.
  int64_t waits;
  int64_t bytes_to_device;
  int64_t bytes_to_host;
  int64_t sectors;
};

// Each is what was counted when it was last set. A failing test prints the row to put here; the commit that raises one
// says why.
constexpr Budget kDefaultFit{3697, 330, 5572, 832, 597712, 918020, 9893684};
constexpr Budget kFitWithoutK{5340, 853, 10248, 1223, 1690060, 2300720, 17927391};
constexpr Budget kNasgcEpoch{0, 1, 41, 2, 0, 76, 1431161};
// The host's instruction set decides the last bits of a product, and so how often some loops run.
constexpr double kSlack = 0.05;

class Budgets : public ::testing::Test {
 protected:
  Budgets() { simulator::settings().counts_sectors = true; }
  ~Budgets() override { simulator::settings().counts_sectors = false; }

  static void expect_within(const Budget& budget, const simulator::Counts& counts) {
    const auto row_of = [](const Budget& row) { return std::bit_cast<std::array<int64_t, sizeof(Budget) / 8>>(row); };
    const simulator::KernelCounts kernels = counts.all_kernels();
    const auto counted = row_of({counts.launches, counts.replays, kernels.launches, counts.waits,
                                 counts.bytes_to_device, counts.bytes_to_host, kernels.sectors});
    const auto is_within = [](double count, double allowed) { return count <= allowed * (1 + kSlack); };
    EXPECT_GT(kernels.sectors, 0);
    EXPECT_TRUE(std::ranges::equal(counted, row_of(budget), is_within))
        << "counted " << ::testing::PrintToString(counted);
  }

  Dataset data = generate({.nodes = 600, .features = 300, .clusters = 4, .words = 15});
  Device device{{.name = "cuda"}};
};

TEST_F(Budgets, TheDefaultFit) {
  simulator::counts() = {};
  cluster(device, data.adjacency.view(), data.feature_view(), {.clusters = 4});
  expect_within(kDefaultFit, simulator::counts());
}

TEST_F(Budgets, TheDefaultFitWithoutK) {
  simulator::counts() = {};
  cluster(device, data.adjacency.view(), data.feature_view(), {.clusters = kChooseClusters});
  expect_within(kFitWithoutK, simulator::counts());
}

TEST_F(Budgets, DenseFeaturesAreUploadedOnce) {
  const Dataset dense = generate({.nodes = 600, .features = 300, .clusters = 4});
  simulator::counts() = {};
  const auto until_prepared = [](const Progress& progress) { return progress.stage == "preparing"; };
  EXPECT_THROW(cluster(device, dense.adjacency.view(), dense.feature_view(), {.clusters = 4}, until_prepared),
               Cancelled);
  constexpr double kFeatureBytes = 4 * 600 * 300;
  EXPECT_GT(simulator::counts().bytes_to_device, kFeatureBytes);
  EXPECT_LT(simulator::counts().bytes_to_device, 1.2 * kFeatureBytes);
}

TEST_F(Budgets, AnEpochOfNasgc) {
  const Options options{.method = Nasgc{{.max_order = 20, .halt_bias = -1, .epochs = 100}}, .clusters = 4};
  constexpr int64_t kEpoch = 2;  // It has been recorded by then.
  simulator::Counts epoch;
  const auto watch = [&](const Progress& progress) {
    if (progress.stage != "training") return true;
    const int64_t waits = simulator::counts().waits;
    device.backend().synchronize();
    epoch = std::exchange(simulator::counts(), {});
    epoch.waits = waits;
    return progress.done <= kEpoch;
  };
  EXPECT_THROW(cluster(device, data.adjacency.view(), data.feature_view(), options, watch), Cancelled);
  expect_within(kNasgcEpoch, epoch);
}

}  // namespace
}  // namespace smoothcut::testing
