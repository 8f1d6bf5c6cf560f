// What a training epoch asks of a GPU. A graph's nodes are counted by its kernels and products.
#include <gtest/gtest.h>

#include "kernels/backend.hpp"
#include "smoothcut/smoothcut.hpp"
#include "tests/simulator/simulator.hpp"

namespace smoothcut::testing {
namespace {

// The third epoch of a stage, which has been recorded by then.
simulator::Counts count_epoch(const Dataset& data, const Options& options, std::string_view stage) {
  Device device{{.name = "cuda"}};
  simulator::Counts epoch;
  const auto watch = [&](const Progress& progress) {
    if (progress.stage != stage) return true;
    epoch = std::exchange(simulator::counts(), {});
    return progress.done < 3;
  };
  EXPECT_THROW(cluster(device, data.adjacency.view(), data.feature_view(), options, watch), Cancelled);
  return epoch;
}

// It has Cora's nodes and edges, orders and ordering, which decide the count. Fewer columns keep the test short.
TEST(Epochs, NasgcOnAGraphLikeCoraIsAGraphOfFewNodes) {
  const Dataset data = generate({.nodes = 2708, .edges = 5278, .features = 16, .clusters = 2, .words = 3});
  Options options = make_options("nasgc", "cora");
  options.clusters = 2;
  options.restarts = 1;
  auto& sensor = std::get<Nasgc>(options.method);
  sensor.hidden = 16;
  sensor.halt_bias = 1;
  sensor.ordering = Ordering::projected;
  const simulator::Counts epoch = count_epoch(data, options, "training");
  EXPECT_EQ(epoch.launches, 0);
  EXPECT_EQ(epoch.replays, 1);
  EXPECT_GT(epoch.all_kernels().launches, 0);
  EXPECT_LE(epoch.all_kernels().launches, 54);
}

TEST(Epochs, HoleIsAGraphInBothPhasesOnAllNodesAndOnASample) {
  const Dataset data = generate({.nodes = 200, .features = 12, .clusters = 3});
  for (const int sample : {200, 64}) {
    for (const auto& [stage, kernels] : {std::pair("pre-training", 28), std::pair("training", 47)}) {
      Hole hole;
      hole.steps = 2;
      hole.dimensions = 16;
      hole.pretrain_epochs = hole.epochs = 3;
      hole.keep = Keep::last;
      hole.sample = sample;
      const simulator::Counts epoch = count_epoch(data, {.method = hole, .clusters = 3, .restarts = 1}, stage);
      EXPECT_EQ(epoch.launches, 0) << stage;
      EXPECT_EQ(epoch.replays, 1) << stage;
      EXPECT_LE(epoch.waits, 2) << stage;
      EXPECT_LE(epoch.all_kernels().launches, kernels) << stage;
    }
  }
}

}  // namespace
}  // namespace smoothcut::testing
