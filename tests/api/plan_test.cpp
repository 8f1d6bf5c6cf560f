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

class Planner : public OnBackend {
 protected:
  // The plan of a fit on the CPU counts the program and the input too.
  void expect_covered(const GeneratorOptions& shape, std::string_view method, const Options& options) {
    constexpr int64_t kProgram = int64_t{32} << 20;
    const Dataset data = generate(shape);
    Device device(open_backend(GetParam()), 0);
    const bool on_host = device.backend().traits().shares_host_memory;
    const int64_t planned =
        plan(device, data.adjacency.view(), data.feature_view(), options).peak_bytes - (on_host ? kProgram : 0);
    const int64_t taken = (on_host ? bytes_of(data) : 0) +
                          cluster(device, data.adjacency.view(), data.feature_view(), options).peak_device_bytes;
    EXPECT_GE(planned, taken) << method << " on " << shape.nodes;
    // The default method's plan has room for deeper orders than these graphs call for, and a GPU's for more hubs.
    EXPECT_LE(planned, (method == "auto" || !on_host ? 6 : 2) * taken) << method << " on " << shape.nodes;
  }
};

TEST_P(Planner, CoversWhatEveryMethodTakesAndNotMuchMore) {
  using Shapes = std::vector<GeneratorOptions>;
  const Shapes large{{.nodes = 3000, .features = 900, .clusters = 4, .words = 20},
                     {.nodes = 13'000, .edges = 400'000, .features = 16, .clusters = 3, .noise = 0.4},
                     {.nodes = 34'000, .features = 136, .clusters = 6, .noise = 0.3}};
  // The first takes most for its panels of pairs, and the second for the partial sums of its hubs.
  const Shapes small{{.nodes = 1500, .features = 8, .clusters = 3, .noise = 0.3},
                     {.nodes = 500, .edges = 20'000, .features = 200, .clusters = 3, .noise = 0.3}};
  for (const GeneratorOptions& shape : is_emulated() ? small : large) {
    for (const std::string_view method : method_names()) expect_covered(shape, method, brief(method, shape.clusters));
  }
}

// The CPU's instruction sets all allocate alike.
std::vector<std::string> one_of_each_kind() {
  std::vector<std::string> names = backend_names();
  const auto after_cpus = std::ranges::find_if(names, [](const std::string& name) { return !name.starts_with("cpu"); });
  names.erase(names.begin(), after_cpus - 1);
  return names;
}
INSTANTIATE_TEST_SUITE_P(, Planner, ::testing::ValuesIn(one_of_each_kind()),
                         [](const auto& test) { return test.param; });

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
