// Whole fits through the public API.
#include <array>
#include <cmath>

#include "smoothcut/smoothcut.hpp"
#include "tests/support/backends.hpp"
#include "tests/support/small_problem.hpp"

namespace smoothcut::testing {
namespace {

class Fit : public ::testing::TestWithParam<std::string> {
 protected:
  static bool is_emulated() { return GetParam() == "emulated"; }

  static Dataset planted(int words = 0) {
    const int64_t nodes = is_emulated() ? 64 : 600;
    return generate({.nodes = nodes,
                     .edges = 4 * nodes,
                     .features = 12,
                     .clusters = 3,
                     .inside = 0.95,
                     .size_ratio = 1.5,
                     .degree_exponent = 10,
                     .words = words,
                     .noise = words > 0 ? 0.5 : 0.25});
  }

  static Options quick(const std::string& method, const std::vector<std::pair<std::string, std::string>>& more = {}) {
    Options options = make_options(method);
    options.clusters = 3;
    options.restarts = 3;
    options.keep_embedding = true;
    if (method == "nasgc" || method == "asgc") {
      set(options, "hidden", "16");
      if (is_emulated()) set(options, "halt_bias", "-1");
      if (is_emulated()) set(options, "partition", "spectral");
      set(options, "max_order", is_emulated() ? "6" : "20");
      set(options, "epochs", is_emulated() ? "3" : "12");
    }
    if (method == "auto" && is_emulated()) set(options, "epochs", "2");
    if (method == "hole") {
      for (const char* name : {"pretrain_epochs", "epochs", "rounds"}) set(options, name, "2");
      set(options, "dimensions", "18");
      if (is_emulated()) set(options, "steps", "2");
    }
    if (method == "agc") set(options, "max_order", "3");
    for (const auto& [name, value] : more) set(options, name, value);
    return options;
  }

  Result run(const Dataset& data, const Options& options, const ProgressCallback& progress = {}) {
    return cluster(device, data.adjacency.view(), data.feature_view(), options, progress);
  }

  Device device{open_backend(GetParam()), 2};
};

TEST_P(Fit, EveryMethodFindsPlantedClustersAndRepeatsItself) {
  const Dataset data = planted(10);
  for (const std::string_view method : method_names()) {
    const Options options = quick(std::string(method));
    const Result result = run(data, options);
    EXPECT_GT(score(data.labels, result.best().clusters).acc, 0.9) << method;
    EXPECT_TRUE(std::ranges::is_sorted(result.best().sizes, std::greater{}));
    if (is_emulated()) continue;  // The emulator's own tests repeat a fit in another order of blocks.
    const Result again = run(data, options);
    EXPECT_EQ(again.best().clusters, result.best().clusters) << method;
    EXPECT_EQ(again.best().losses, result.best().losses) << method;
    EXPECT_EQ(again.embedding.values, result.embedding.values) << method;
  }
}

TEST_P(Fit, BothOrderingsTrainAlikeAndLowerTheLoss) {
  const Dataset data = planted();
  for (const char* loss : {"squared", "euclidean"}) {
    const auto losses = [&](const char* ordering) {
      return run(data, quick("nasgc", {{"ordering", ordering}, {"loss", loss}, {"balance", "5"}})).best().losses;
    };
    const std::vector<double> projected = losses("projected");
    EXPECT_LT(projected.back(), projected.front());
    EXPECT_NEAR(losses("cached").back(), projected.back(), 2e-3 * projected.back());
  }
}

TEST_P(Fit, ASampleTrainsASensorForAllNodes) {
  const Dataset data = planted();
  const Result result = run(data, quick("nasgc", {{"sample", "40"}}));
  EXPECT_GT(score(data.labels, result.best().clusters).acc, 0.9);
}

TEST_P(Fit, SamplesTrainHolesEncoderForAllNodes) {
  const Dataset data = planted();
  for (const char* keep : {"best", "last"}) {
    const Result result = run(data, quick("hole", {{"sample", "41"}, {"keep", keep}}));
    EXPECT_GT(score(data.labels, result.best().clusters).acc, 0.9) << keep;
  }
}

TEST_P(Fit, CandidatesJudgedOnASampleServeAllNodes) {
  const Dataset data = planted();
  const Result result = run(data, quick("auto", {{"sample", is_emulated() ? "40" : "100"}}));
  EXPECT_GT(score(data.labels, result.best().clusters).acc, 0.9);
}

TEST_P(Fit, ArraysOnTheDeviceGiveWhatTheHostsGive) {
  Backend& backend = device.backend();
  for (const int words : {0, 3}) {
    const Dataset data = planted(words);
    const oracle::Matrix expanded = words > 0 ? expand(std::get<SparseMatrix>(data.features)) : oracle::Matrix(0, 0);
    const Buffer<float> values(backend, words > 0 ? std::vector<float>(expanded.values.begin(), expanded.values.end())
                                                  : std::get<DenseMatrix>(data.features).values);
    const DenseView features{data.adjacency.rows(), 12, {values.data(), static_cast<size_t>(values.size())}, true};
    const CsrBuffer edges = upload(backend, data.adjacency);
    SparseView adjacency = view_on_device(edges.view());
    adjacency.values = {};
    const Options options = quick("agc", {{"order", "2"}, {"prepare", "full"}});
    if (backend.traits().shares_host_memory) {
      EXPECT_THROW(cluster(device, adjacency, features, options), InputError);
      continue;
    }
    EXPECT_EQ(cluster(device, adjacency, features, options).embedding.values, run(data, options).embedding.values);
    backend.for_each(1, ops::Fill<float>{values.data() + 17, NAN});
    EXPECT_THROW(cluster(device, adjacency, features, options), InputError);
  }
}

TEST_P(Fit, TheBalanceSetsTheProportionOfTheTwoTerms) {
  const Dataset data = planted();
  const auto first_loss = [&](const char* name, const char* value) {
    return run(data, quick("nasgc", {{"epochs", "1"}, {name, value}})).best().losses.front();
  };
  EXPECT_NEAR(first_loss("balance", "4") / first_loss("lambda_sep", "0"), 1.25, 1e-6);
}

TEST_P(Fit, EqualNodesGiveOneCluster) {
  const Dataset data{.adjacency = {.cols = 9, .offsets = std::vector<int64_t>(10)},
                     .features = DenseMatrix{9, 2, std::vector<float>(18, 3)}};
  for (const std::string_view method : method_names()) {
    if (method == "spectral-graph") continue;
    EXPECT_EQ(run(data, quick(std::string(method))).best().sizes.size(), 1) << method;
  }
}

// Empty rows, repeats, values of very different sizes, and as many clusters as nodes.
TEST_P(Fit, AwkwardInputsGiveAPartition) {
  for (int64_t trial = 0; trial < (is_emulated() ? 16 : 160); ++trial) {
    int64_t draws = 0;
    const auto below = [&](int64_t bound) { return ops::Random(trial, ops::Purpose::weights).below(bound, draws++); };
    const int64_t nodes = 2 + below(20);
    const auto matrix = [&](int64_t cols, int64_t most, float least) {
      SparseMatrix made{.cols = cols};
      for (int64_t row = 0; row < nodes; ++row) {
        for (int64_t left = below(most + 1); left > 0; --left) {
          made.indices.push_back(static_cast<int32_t>(below(cols)));
          made.values.push_back(std::array{least, 1.0F, 2.0F, 1e-4F, 1e4F}[below(5)]);
        }
        made.offsets.push_back(std::ssize(made.indices));
      }
      return made;
    };
    const Dataset data{matrix(nodes, below(5), 0), matrix(1 + below(11), below(9), static_cast<float>(-below(2)))};
    const std::string method(method_names()[trial % std::ssize(method_names())]);
    Options options = quick(method);
    options.clusters = static_cast<int>(2 + below(nodes - 1));
    if (method == "auto" && below(2) == 0) options.clusters = kChooseClusters;
    if (method == "auto" && below(2) == 0) set(options, "max_clusters", "2");
    if (method == "auto" && below(2) == 0) set(options, "sample", "2");
    if (method == "hole" && below(2) == 0) set(options, "pairs", "exact");
    if (method.ends_with("asgc") && below(2) == 0) set(options, "loss", "euclidean");
    if (is_emulated()) device = Device(open_backend(GetParam()), 2);  // It slows down, as it never reuses memory.
    const Result result = run(data, options);
    EXPECT_EQ(std::ssize(result.best().clusters), nodes) << trial;
    EXPECT_LE(std::abs(result.silhouette), 1) << trial;
    EXPECT_TRUE(std::ranges::all_of(result.embedding.values, [](float x) { return std::isfinite(x); })) << trial;
  }
}

TEST_P(Fit, ALossThatIsNotFiniteIsAnError) {
  Dataset data = planted();
  for (float& value : std::get<DenseMatrix>(data.features).values) value *= 1e-18F;
  EXPECT_THROW(run(data, quick("nasgc", {{"prepare", "none"}, {"lambda_sep", "1e30"}})), DivergenceError);
}

TEST_P(Fit, TheCallbackCanCancelAndTheDeviceGoesOn) {
  const Dataset data = planted();
  const auto until_second_epoch = [](const Progress& progress) {
    return progress.stage != "training" || progress.done < 2;
  };
  EXPECT_THROW(run(data, quick("nasgc"), until_second_epoch), Cancelled);
  EXPECT_EQ(run(data, quick("kmeans")).best().sizes.size(), 3);
}

TEST_P(Fit, TheUnitsOfFeaturesAndWeightsChangeNothing) {
  Dataset data = planted();
  const Result plain = run(data, quick("nasgc"));
  std::vector<float>& values = std::get<DenseMatrix>(data.features).values;
  for (size_t i = 0; i < values.size(); ++i) values[i] *= i % 2 == 0 ? 1e25F : 1e-25F;
  for (float& weight : data.adjacency.values) weight *= 1000;
  EXPECT_EQ(run(data, quick("nasgc")).best().clusters, plain.best().clusters);
}

TEST_P(Fit, RunsAndTheBalanceSearchKeepTheBestMerit) {
  if (is_emulated()) GTEST_SKIP() << "choosing is the host's work";
  const Dataset data = generate({.nodes = 400, .features = 8, .clusters = 6, .inside = 0.6, .noise = 1});
  const Result result = run(data, quick("nasgc", {{"runs", "3"}, {"seed", "7"}}));
  ASSERT_EQ(result.runs.size(), 3);
  for (const smoothcut::Run& each : result.runs) EXPECT_LE(each.merit, result.best().merit);
  EXPECT_EQ(run(data, quick("nasgc", {{"seed", "8"}})).best().clusters, result.runs[1].clusters);
  const auto merit = [&](const char* balance) {
    return run(data, quick("asgc", {{"balance", balance}, {"runs", "2"}})).runs[0].merit;
  };
  for (const char* balance : {"3", "50"}) EXPECT_GE(merit("search"), merit(balance));
}

TEST_P(Fit, MemoryIsLinearInTheNodes) {
  if (is_emulated()) GTEST_SKIP() << "it takes large graphs";
  const auto peak = [&](int64_t nodes) {
    const Options options = quick("nasgc", {{"epochs", "1"}, {"loss", "euclidean"}, {"ordering", "projected"}});
    return run(generate({.nodes = nodes, .features = 8, .clusters = 3}), options).peak_device_bytes;
  };
  EXPECT_LT(peak(16'000), 6 * peak(4000));  // It would be 16 times as much with n x n.
}

SMOOTHCUT_BACKEND_SUITE(Fit);

}  // namespace
}  // namespace smoothcut::testing
