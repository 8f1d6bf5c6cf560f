// Fits that ranks share, against those of one process.
#include <algorithm>

#include "smoothcut/smoothcut.hpp"
#include "tests/support/backends.hpp"
#include "tests/support/thread_ranks.hpp"

namespace smoothcut::testing {
namespace {

using Settings = std::vector<std::pair<std::string, std::string>>;

SparseMatrix rows_of(const SparseMatrix& all, int64_t first, int64_t end) {
  const int64_t begin = all.offsets[first];
  SparseMatrix block{all.cols,
                     {all.offsets.begin() + first, all.offsets.begin() + end + 1},
                     {all.indices.begin() + begin, all.indices.begin() + all.offsets[end]},
                     {},
                     all.pattern};
  if (!all.values.empty()) block.values = {all.values.begin() + begin, all.values.begin() + all.offsets[end]};
  for (int64_t& offset : block.offsets) offset -= begin;
  return block;
}

DenseMatrix rows_of(const DenseMatrix& all, int64_t first, int64_t end) {
  return {end - first, all.cols, {all.values.begin() + first * all.cols, all.values.begin() + end * all.cols}};
}

class Ranks : public ::testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    if (GetParam().starts_with("cpu_avx")) GTEST_SKIP() << "one set of instructions is enough";
  }
  static bool is_emulated() { return GetParam() == "emulated"; }

  static Dataset planted(int words = 0, int64_t nodes = 900, int clusters = 3) {
    if (is_emulated()) nodes = 96;
    return generate({.nodes = nodes,
                     .edges = 5 * nodes,
                     .features = words > 0 && !is_emulated() ? 400 : 40,
                     .clusters = clusters,
                     .inside = 0.92,
                     .size_ratio = 1.5,
                     .degree_exponent = 5,
                     .words = words,
                     .noise = 0.3});
  }

  static Options options_of(const std::string& method, int clusters, const Settings& settings = {}) {
    Options options = make_options(method);
    options.clusters = clusters;
    for (const auto& [name, value] : settings) set(options, name, value);
    return options;
  }

  // Each rank's block ends at so many tenths of the nodes.
  static std::vector<Result> shared(const Dataset& data, const Options& options, const std::vector<int>& tenths,
                                    int64_t memory_limit = 0) {
    std::vector<Result> results(tenths.size());
    const auto fit = [&](Device& device, int rank) {
      const int64_t first = rank == 0 ? 0 : data.adjacency.rows() * tenths[rank - 1] / 10;
      const int64_t end = data.adjacency.rows() * tenths[rank] / 10;
      Dataset own{rows_of(data.adjacency, first, end)};
      std::visit([&](const auto& features) { own.features = rows_of(features, first, end); }, data.features);
      results[rank] = cluster(device, own.adjacency.view(), own.feature_view(), options);
    };
    run_on_ranks(GetParam(), static_cast<int>(tenths.size()), fit, memory_limit);
    return results;
  }

  static Result alone(const Dataset& data, const Options& options) {
    Device device(open_backend(GetParam()), 1);
    return cluster(device, data.adjacency.view(), data.feature_view(), options);
  }

  // The third cut has ranks without rows.
  static void expect_agreement(const Dataset& data, const Options& options, double least = 0.98) {
    const Result one = alone(data, options);
    ASSERT_GT(score(data.labels, one.best().clusters).ari, 0.7);
    for (const std::vector<int>& tenths : {std::vector{10}, {3, 10}, {0, 4, 4, 7, 10}}) {
      if (is_emulated() && tenths.size() < 5) continue;
      SCOPED_TRACE(tenths.size());
      const std::vector<Result> results = shared(data, options, tenths);
      int64_t embedded = 0;
      for (const Result& result : results) {
        EXPECT_EQ(result.best().clusters, results[0].best().clusters);
        EXPECT_EQ(result.silhouette, results[0].silhouette);
        embedded += result.embedding.rows;
      }
      const Result& found = results.back();
      EXPECT_GE(score(one.best().clusters, found.best().clusters).ari, least);
      EXPECT_EQ(embedded, one.embedding.rows);
      EXPECT_EQ(found.best().orders.size(), one.best().orders.size());
      EXPECT_NEAR(found.best().modularity, one.best().modularity, 1 - least);
      for (const auto count :
           {&InputCounts::nodes, &InputCounts::edges, &InputCounts::self_loops, &InputCounts::repeated_edges,
            &InputCounts::isolated_nodes, &InputCounts::empty_feature_rows})
        EXPECT_EQ(found.input.*count, one.input.*count);
      if (one.best().diagnosis) expect_alike(*found.best().diagnosis, *one.best().diagnosis);
    }
  }

  static void expect_alike(const Diagnosis& found, const Diagnosis& one) {
    EXPECT_EQ(found.influence.decided_by, one.influence.decided_by);
    EXPECT_NEAR(found.structure.shared, one.structure.shared, 0.01 * one.structure.shared);
    ASSERT_EQ(found.confidence.size(), one.confidence.size());
    double gap = 0;
    for (size_t node = 0; node < one.confidence.size(); ++node)
      gap += std::abs(found.confidence[node] - one.confidence[node]);
    EXPECT_LT(gap / static_cast<double>(one.confidence.size()), 0.02);
    if (one.markers.front().empty()) return;
    EXPECT_NEAR(found.markers.front().front().lead, one.markers.front().front().lead, 0.05);
  }
};

TEST_P(Ranks, ShareTheDefaultMethod) {
  Options options = options_of("auto", 3);
  options.keep_embedding = true;
  expect_agreement(planted(), options);
}

TEST_P(Ranks, ShareTheChoiceOfKAmongWords) {
  if (is_emulated()) GTEST_SKIP() << "slow";
  expect_agreement(planted(20), options_of("auto", kChooseClusters, {{"runs", "2"}}));
}

TEST_P(Ranks, ShareASearchOnASample) {
  if (is_emulated()) GTEST_SKIP() << "slow";
  expect_agreement(planted(), options_of("auto", 3, {{"sample", "300"}, {"epochs", "2"}}));
}

// Its coarse graphs are shared too, and its features are packed.
TEST_P(Ranks, ShareALargeGraph) {
  if (is_emulated()) GTEST_SKIP() << "slow";
  expect_agreement(planted(0, 45'000, 8), options_of("auto", kChooseClusters));
}

TEST_P(Ranks, ShareManyClusters) {
  if (is_emulated()) GTEST_SKIP() << "slow";
  expect_agreement(planted(0, 6000, 150), options_of("auto", 150), 0.97);
}

TEST_P(Ranks, ShareWeightedEdgesAloneWithStraysLoopsAndRepeats) {
  Dataset data = planted();
  SparseMatrix& edges = data.adjacency;
  const auto nodes = static_cast<int32_t>(edges.rows());
  edges.pattern = false;
  edges.values.resize(edges.indices.size());
  for (size_t e = 0; e < edges.values.size(); ++e) edges.values[e] = static_cast<float>(1 + e % 3);
  for (const std::vector<int32_t>& row : {std::vector{nodes + 1, nodes, nodes + 1}, {}, {}}) {
    edges.indices.insert(edges.indices.end(), row.begin(), row.end());
    edges.values.resize(edges.indices.size(), 2);
    edges.offsets.push_back(std::ssize(edges.indices));
    data.labels.push_back(-1);
  }
  edges.cols = edges.rows();
  data.features = DenseMatrix{edges.rows(), 0};
  expect_agreement(data, options_of("auto", 3), 0.95);
}

TEST_P(Ranks, SetEdgesAsideThatAreNoise) {
  if (is_emulated()) GTEST_SKIP() << "too small to tell";
  Dataset data = planted();
  data.adjacency = generate({.nodes = 900, .features = 1, .inside = 0, .degree_exponent = 10, .seed = 9}).adjacency;
  std::ranges::reverse(data.adjacency.indices);
  std::get<DenseMatrix>(data.features) = std::get<DenseMatrix>(
      generate({.nodes = 900, .features = 40, .clusters = 3, .size_ratio = 1.5, .noise = 0.1}).features);
  ASSERT_TRUE(alone(data, options_of("auto", 3)).best().diagnosis->influence.edges_set_aside);
  expect_agreement(data, options_of("auto", 3));
}

// The earlier fit knows two of the three clusters, and nine in ten of their nodes.
TEST_P(Ranks, ShareAnAssignmentAndAFitThatGoesOn) {
  const Dataset data = planted();
  const Layout layout{data.adjacency.view()};
  const Model fitted = model_of(alone(data, options_of("auto", 3)), layout, data.feature_view());
  std::vector<int32_t> rows(data.labels.size());
  for (int32_t node = 0; node < std::ssize(rows); ++node)
    rows[node] = node % 10 == 0 || data.labels[node] == 2 ? -1 : node;
  const auto half = std::ssize(rows) / 2;
  run_on_ranks(GetParam(), 3, [&](Device& device, int rank) {
    const std::array<int64_t, 4> bounds{0, half, half, 2 * half};
    const SparseMatrix edges = rows_of(data.adjacency, bounds[rank], bounds[rank + 1]);
    const DenseMatrix features = rows_of(std::get<DenseMatrix>(data.features), bounds[rank], bounds[rank + 1]);
    const Result placed = assign(device, {edges.view()}, features.view(), {fitted, rows}, true);
    EXPECT_GT(score(data.labels, placed.best().clusters).ari, 0.9);
    EXPECT_EQ(placed.best().diagnosis->memberships.rows(), 2 * half);
    const Result again = cluster(device, {edges.view()}, features.view(), {}, {fitted, rows});
    EXPECT_GT(score(data.labels, again.best().clusters).ari, 0.9);
    EXPECT_EQ(again.best().lineage->next_number, 4);
  });
}

TEST_P(Ranks, ShareNasgc) {
  const Settings small{{"hidden", "16"}, {"max_order", "6"}, {"epochs", "3"}};
  Options options = options_of("nasgc", 3, small);
  if (!is_emulated()) expect_agreement(planted(), options);
  for (const auto& [name, value] : Settings{{"halt_bias", "-1"}, {"partition", "spectral"}, {"prepare", "none"}})
    set(options, name, value);
  expect_agreement(planted(20), options);
}

TEST_P(Ranks, ShareAgc) { expect_agreement(planted(20), options_of("agc", 3, {{"max_order", "3"}})); }

TEST_P(Ranks, RepeatTheirBytes) {
  if (is_emulated()) GTEST_SKIP() << "slow";
  Options options = options_of("auto", 3);
  options.keep_embedding = true;
  const std::vector<Result> first = shared(planted(), options, {3, 6, 10});
  const std::vector<Result> again = shared(planted(), options, {3, 6, 10});
  EXPECT_EQ(first[1].embedding.values, again[1].embedding.values);
  EXPECT_EQ(first[1].best().diagnosis->confidence, again[1].best().diagnosis->confidence);
}

TEST_P(Ranks, AllRefuseWhatOneFinds) {
  Dataset data = planted();
  DenseMatrix& features = std::get<DenseMatrix>(data.features);
  features.values.back() = NAN;
  std::vector<std::string> messages(2);
  run_on_ranks(GetParam(), 2, [&](Device& device, int rank) {
    const int64_t half = features.rows / 2;
    try {
      cluster(device, rows_of(data.adjacency, rank * half, (rank + 1) * half).view(),
              rows_of(features, rank * half, (rank + 1) * half).view(), options_of("auto", 3));
    } catch (const InputError& error) {
      messages[rank] = error.what();
    }
  });
  EXPECT_EQ(messages[0], "the feature matrix holds NaN at row " + std::to_string(features.rows - 1) + ", column 39");
  EXPECT_EQ(messages[1], messages[0]);
  EXPECT_THROW(shared(planted(), options_of("hole", 3), {5, 10}), InputError);
}

TEST_P(Ranks, AreAdvisedInANumberThatHoldsTheJob) {
  if (is_emulated()) GTEST_SKIP() << "slow";
  const Dataset data = generate({.nodes = 40'000, .edges = 1'200'000, .features = 8, .clusters = 3});
  const Options options = options_of("agc", 3, {{"order", "1"}});
  constexpr int64_t kLimit = 36'000'000;
  std::string message;
  try {
    Device device(open_backend(GetParam(), kLimit), 1);
    plan(device, data.adjacency.view(), data.feature_view(), options);
  } catch (const MemoryError& error) {
    message = error.what();
  }
  ASSERT_NE(message.find(" ranks with that limit each"), std::string::npos) << message;
  ASSERT_LE(std::stoi(message.substr(message.rfind(';') + 1)), 10) << message;
  const Result result = shared(data, options, {1, 2, 3, 4, 5, 6, 7, 8, 9, 10}, kLimit).front();
  EXPECT_EQ(result.input.edges, 1'200'000);
}

SMOOTHCUT_BACKEND_SUITE(Ranks);

}  // namespace
}  // namespace smoothcut::testing
