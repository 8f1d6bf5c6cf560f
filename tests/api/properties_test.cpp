// Seeded properties of the host's own code. RC_PARAMS sets the seed; CMakeLists.txt fixes it.
#include <fmt/format.h>
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <algorithm>
#include <numeric>

#include "host/features/prepare.hpp"
#include "host/nodes/partition.hpp"
#include "smoothcut/smoothcut.hpp"
#include "tests/oracle/sensor.hpp"
#include "tests/support/backends.hpp"
#include "tests/support/small_problem.hpp"

namespace smoothcut::testing {
namespace {

std::vector<int32_t> any_labels(size_t count, int32_t kinds) {
  return *rc::gen::container<std::vector<int32_t>>(count, rc::gen::resize(100, rc::gen::inRange(0, kinds)));
}

// Rows in any order, with repeats, zeros and self-loops.
SparseMatrix any_matrix(int32_t rows, int32_t cols) {
  SparseMatrix matrix{.cols = cols};
  for (int32_t row = 0; row < rows; ++row) {
    for (const int32_t col : any_labels(*rc::gen::inRange(0, 7), cols)) {
      matrix.indices.push_back(col);
      matrix.values.push_back(*rc::gen::element(0.0F, 1.0F, 2.0F, 0.5F));
    }
    matrix.offsets.push_back(std::ssize(matrix.indices));
  }
  return matrix;
}

TEST(Properties, AccuracyIsTheBestOfAllMatchings) {
  EXPECT_TRUE(rc::check([] {
    const size_t count = *rc::gen::inRange(1, 60);
    const std::vector<int32_t> labels = any_labels(count, *rc::gen::inRange(1, 7));
    const std::vector<int32_t> clusters = any_labels(count, *rc::gen::inRange(1, 7));
    std::vector<int32_t> match{0, 1, 2, 3, 4, 5};
    double best = 0;
    do {
      double hits = 0;
      for (size_t i = 0; i < count; ++i) hits += match[clusters[i]] == labels[i] ? 1 : 0;
      best = std::max(best, hits / static_cast<double>(count));
    } while (std::ranges::next_permutation(match).found);
    RC_ASSERT(std::abs(score(labels, clusters).acc - best) < 1e-12);
  }));
}

TEST(Properties, RenumberingKeepsThePartitionAndSortsBySize) {
  EXPECT_TRUE(rc::check([] {
    const std::vector<int32_t> labels = any_labels(*rc::gen::inRange(1, 60), 9);
    const std::vector<int32_t> renumbered = largest_first(labels);
    RC_ASSERT(score(labels, renumbered).ari == 1);
    RC_ASSERT(std::ranges::is_sorted(cluster_sizes(renumbered), std::greater{}));
  }));
}

TEST(Properties, TheFilterFollowsTheRulesForDirectionsAndRepeats) {
  EXPECT_TRUE(rc::check([] {
    const int32_t n = *rc::gen::inRange(1, 14);
    const SparseMatrix input = any_matrix(n, n);
    const Symmetrize rule = *rc::gen::element(Symmetrize::max, Symmetrize::sum);
    oracle::Matrix stored = expand(input);
    if (std::ranges::all_of(input.values, [](float weight) { return weight == 0 || weight == 1; })) {
      for (double& weight : stored.values) weight = std::min(weight, 1.0);
    }
    oracle::Matrix expected(n, n);
    oracle::Matrix identity(n, n);
    for (int32_t i = 0; i < n; ++i) {
      identity(i, i) = 1;
      for (int32_t j = 0; j < n; ++j) {
        expected(i, j) =
            rule == Symmetrize::sum && i != j ? stored(i, j) + stored(j, i) : std::max(stored(i, j), stored(j, i));
      }
    }
    InputCounts counts;
    const Device device;
    const Graph graph(device.backend(), input.view(), rule, counts);
    const SparseMatrix filter = download(device.backend(), graph.filter(EdgeWeights::stored, SelfLoops::keep).view());
    RC_ASSERT(static_cast<bool>(is_close(expand(filter), oracle::smoothed(expected, identity, 1).front(), 1e-6)));
    RC_ASSERT(2 * counts.edges + counts.self_loops == n * n - std::ranges::count(expected.values, 0.0));
  }));
}

TEST(Properties, SparseAndDenseFeaturesArePreparedAlike) {
  EXPECT_TRUE(rc::check([] {
    const oracle::Matrix values = expand(any_matrix(*rc::gen::inRange(1, 12), *rc::gen::inRange(1, 12)));
    const DenseMatrix dense{values.rows, values.cols, {values.values.begin(), values.values.end()}};
    const auto prepared = [](const FeatureView& features) {
      InputCounts counts;
      const Device device;
      return download(device.backend(),
                      prepare(device.backend(), features, Preparation::full, counts).matrix.dense_copy());
    };
    RC_ASSERT(prepared(dense.view()) == prepared(compress(values).view()));
  }));
}

TEST(Properties, AnySmallInputGivesAPartition) {
  Device device;
  EXPECT_TRUE(rc::check([&] {
    const int32_t n = *rc::gen::inRange(2, 25);
    const SparseMatrix adjacency = any_matrix(n, n);
    const SparseMatrix features = any_matrix(n, *rc::gen::inRange(1, 9));
    Options options = make_options(*rc::gen::elementOf(method_names()));
    options.clusters = *rc::gen::inRange(2, n + 1);
    if (std::holds_alternative<Nasgc>(options.method) || std::holds_alternative<Asgc>(options.method)) {
      set(options, "epochs", "4");
      set(options, "max_order", std::to_string(*rc::gen::inRange(1, 11)));
      set(options, "loss", *rc::gen::element<std::string>("squared", "euclidean"));
    }
    if (auto* automatic = std::get_if<Auto>(&options.method); automatic != nullptr && *rc::gen::arbitrary<bool>()) {
      automatic->sample = 2;
      options.clusters = 2;
    }
    if (auto* hole = std::get_if<Hole>(&options.method)) hole->dimensions = hole->pretrain_epochs = hole->epochs = 3;
    const Result result = cluster(device, adjacency.view(), features.view(), options);
    RC_ASSERT(std::ssize(result.best().clusters) == n);
    RC_ASSERT(std::ssize(result.best().sizes) <= options.clusters);
    RC_ASSERT(std::abs(result.silhouette) <= 1);
  }));
}

TEST(Properties, EverySettingTakesBackItsOwnValue) {
  for (const std::string_view method : method_names()) {
    Options options = make_options(method);
    for (const Setting& setting : settings(options)) {
      std::visit(
          [&]<class T>(const T& value) {
            if constexpr (!std::is_same_v<T, std::monostate>) set(options, setting.name, fmt::format("{}", value));
          },
          setting.value);
      if (setting.accepts == "COLUMN,") continue;  // A column may have any name.
      EXPECT_THROW(set(options, setting.name, "-21"), InputError) << setting.name;
      EXPECT_THROW(set(options, setting.name, "nan"), InputError) << setting.name;
    }
    EXPECT_TRUE(
        std::ranges::equal(settings(options), settings(make_options(method)), {}, &Setting::value, &Setting::value));
  }
}

}  // namespace
}  // namespace smoothcut::testing
