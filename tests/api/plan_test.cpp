// The planner's estimates against what fits take, and fits under a limit.
#include "smoothcut/smoothcut.hpp"
#include "tests/support/backends.hpp"

namespace smoothcut::testing {
namespace {

Options brief(std::string_view method, int clusters) {
  Options options = make_options(method);
  options.clusters = clusters;
  options.restarts = 2;
  if (method == "nasgc" || method == "asgc") {
    set(options, "epochs", "2");
    set(options, "max_order", "8");
  }
  if (auto* hole = std::get_if<Hole>(&options.method)) {
    hole->pretrain_epochs = hole->epochs = hole->rounds = 1;
    hole->dimensions = 64;
  }
  if (method == "agc") set(options, "order", "1");
  return options;
}

int64_t bytes_of(const Dataset& data) {
  const auto* sparse = std::get_if<SparseMatrix>(&data.features);
  return 8 * std::ssize(data.adjacency.indices) + (sparse != nullptr
                                                       ? 8 * std::ssize(sparse->values)
                                                       : 4 * std::ssize(std::get<DenseMatrix>(data.features).values));
}

TEST(Plan, CoversWhatEveryMethodTakesAndNotMuchMore) {
  constexpr int64_t kProgram = int64_t{32} << 20;
  for (const GeneratorOptions& shape :
       {GeneratorOptions{.nodes = 3000, .features = 900, .clusters = 4, .words = 20},
        GeneratorOptions{.nodes = 13'000, .edges = 400'000, .features = 16, .clusters = 3, .noise = 0.4},
        GeneratorOptions{.nodes = 34'000, .features = 136, .clusters = 6, .noise = 0.3}}) {
    const Dataset data = generate(shape);
    for (const std::string_view method : method_names()) {
      Device device;
      const Options options = brief(method, shape.clusters);
      const int64_t planned = plan(device, data.adjacency.view(), data.feature_view(), options).peak_bytes - kProgram;
      const int64_t taken =
          bytes_of(data) + cluster(device, data.adjacency.view(), data.feature_view(), options).peak_device_bytes;
      EXPECT_GE(planned, taken) << method << " on " << shape.nodes;
      // The default method's plan has room for deeper orders than these graphs call for.
      EXPECT_LE(planned, (method == "auto" ? 6 : 2) * taken) << method << " on " << shape.nodes;
    }
  }
}

TEST(Plan, EveryLimitIsKeptOrRefusedBeforeAnyWork) {
  const Dataset data = generate({.nodes = 14'000, .features = 200, .clusters = 5, .noise = 0.4});
  for (const char* method : {"auto", "nasgc"}) {
    int refusals = 0;
    for (const int64_t mebibytes : {12, 18, 24, 32, 48, 96}) {
      Device device({.memory_limit = mebibytes << 20});
      int64_t stages = 0;
      try {
        const Result result = cluster(device, data.adjacency.view(), data.feature_view(), brief(method, 5),
                                      [&](const Progress&) { return ++stages > 0; });
        EXPECT_LE(result.peak_device_bytes + bytes_of(data), mebibytes << 20);
        EXPECT_GT(score(data.labels, result.best().clusters).nmi, 0.85) << method << " in " << mebibytes;
      } catch (const MemoryError& error) {
        EXPECT_EQ(stages, 1) << method << " in " << mebibytes << ": " << error.what();
        ++refusals;
      }
    }
    EXPECT_TRUE(refusals >= 1 && refusals <= 4) << method << ": " << refusals;
  }
}

}  // namespace
}  // namespace smoothcut::testing
