// Pair selection and rewiring against brute force. Coordinates are small integers, so there are many exact ties.
#include "host/methods/hole/rewiring.hpp"

#include <cmath>
#include <numeric>
#include <set>

#include "host/nodes/rows.hpp"
#include "tests/oracle/hole.hpp"
#include "tests/support/backends.hpp"
#include "tests/support/small_problem.hpp"

namespace smoothcut::testing {
namespace {

oracle::Matrix integer_points(int64_t rows, int64_t cols) {
  oracle::Matrix points = oracle::random_matrix(rows, cols, 1);
  for (double& value : points.values) value = std::round(2 * value);
  return points;
}

std::vector<int32_t> every(int32_t step, int64_t nodes) {
  std::vector<int32_t> chosen;
  for (int32_t node = 0; node < nodes; node += step) chosen.push_back(node);
  return chosen;
}

using Rewire = OnBackend;

TEST_P(Rewire, SelectionEqualsBruteForceTiesIncluded) {
  const int64_t n = is_emulated() ? 90 : 1500;
  const oracle::Matrix points = integer_points(n, 5);
  const oracle::Matrix adjacency = oracle::random_graph(n, 8, 2);
  const InputEdges input(backend(), graph_of(backend(), adjacency), EdgeWeights::stored);
  const std::vector<Edge> ranked = oracle::ranked_pairs(points, every(2, n), adjacency);
  for (const int64_t wanted : {int64_t{1}, int64_t{37}, 3 * n, n * n}) {
    const std::vector<Edge> expected(ranked.begin(), ranked.begin() + std::min(wanted, std::ssize(ranked)));
    EXPECT_EQ(best_pairs(backend(), to_device(points), every(2, n), input.edges, {.pairs = wanted}, Monitor()).edges(),
              expected);
  }
}

// The best pairs are all edges already, so a floor that was guessed from the scores alone leaves too few.
TEST_P(Rewire, SelectionLooksBelowItsGuess) {
  if (is_emulated()) GTEST_SKIP() << "it guesses only among hundreds of nodes";
  constexpr int64_t kNodes = 500;
  const oracle::Matrix points = integer_points(kNodes, 5);
  oracle::Matrix adjacency(kNodes, kNodes);
  const std::vector<Edge> ranked = oracle::ranked_pairs(points, every(1, kNodes), adjacency);
  for (const auto& [a, b] : std::span(ranked).first(9000)) adjacency(a, b) = adjacency(b, a) = 1;
  const InputEdges input(backend(), graph_of(backend(), adjacency), EdgeWeights::stored);
  EXPECT_EQ(best_pairs(backend(), to_device(points), every(1, kNodes), input.edges, {.pairs = 100}, Monitor()).edges(),
            std::vector(ranked.begin() + 9000, ranked.begin() + 9100));
}

// Lists long enough for every way in which a CPU sorts, with keys that crowd into a few ranges.
TEST_P(Rewire, KeysAreSortedWithoutZerosAndRepeats) {
  const ops::Random random(1, ops::Purpose::pair_sample);
  for (const int64_t count : {30, 3000, is_emulated() ? 0 : 150'000}) {
    std::vector<uint64_t> keys(count);
    for (int64_t i = 0; i < count; ++i) keys[i] = random.bits(i) >> random.below(64, i + count);
    const Buffer<uint64_t> sorted(backend(), keys);
    std::set expected(keys.begin(), keys.end());
    expected.erase(0);
    EXPECT_EQ(sorted.download(0, backend().sort_keys(sorted.data(), count)),
              std::vector(expected.begin(), expected.end()));
  }
}

TEST_P(Rewire, NeighbourCandidatesFindMostOfTheBestPairs) {
  if (is_emulated()) GTEST_SKIP() << "it takes thousands of nodes";
  constexpr int64_t kNodes = 9000;
  const MatrixBuffer points = to_device(oracle::random_matrix(kNodes, 4, 1));
  normalise_rows(backend(), points);
  const auto select = [&](int64_t exact_nodes) {
    const std::vector<Edge> edges =
        best_pairs(backend(), points, every(1, kNodes), {}, {20'000, exact_nodes}, Monitor()).edges();
    return std::set(edges.begin(), edges.end());
  };
  const std::set<Edge> exact = select(kNodes);
  const auto found = std::ranges::count_if(select(100), [&](const Edge& edge) { return exact.contains(edge); });
  EXPECT_GT(found, 17'000);
  EXPECT_LT(found, 20'000);
}

TEST_P(Rewire, ARoundFollowsTheRules) {
  constexpr int32_t kNodes = 70;
  const oracle::Matrix points = integer_points(kNodes, 6);
  const oracle::Matrix dots = oracle::product(points, oracle::transposed(points));
  const oracle::Matrix adjacency = oracle::random_graph(kNodes, 2, 2);
  const InputEdges input(backend(), graph_of(backend(), adjacency), EdgeWeights::stored);
  const std::vector<Edge> original = input.edges.edges();
  std::vector<int32_t> labels(kNodes);
  std::vector<float> confidence(kNodes);
  for (int32_t node = 0; node < kNodes; ++node) {
    labels[node] = node % 2;
    confidence[node] = static_cast<float>(-node);
  }

  for (const Rewiring& options : {Rewiring{.gamma = 0.5, .xi = 0.2, .eta = 0.4, .max_added = 0},
                                  Rewiring{.gamma = 0.9, .eta = 0.1, .max_added = 4, .correlation = false},
                                  Rewiring{.eta = 0.5, .recovery = false, .removal = Removal::between}}) {
    std::set<Edge> expected(original.begin(), original.end());
    const double per_node = options.xi * 2 * 2 * static_cast<double>(original.size()) / kNodes;
    for (int32_t cluster = 0; options.recovery && cluster < (options.correlation ? 2 : 1); ++cluster) {
      std::vector<int32_t> kept = every(options.correlation ? 2 : 1, kNodes);
      if (options.correlation) kept.resize(static_cast<size_t>((options.gamma + 0.01) * 35));
      for (int32_t& node : kept) node += cluster;
      std::vector<Edge> best = oracle::ranked_pairs(points, kept, adjacency);
      best.resize(static_cast<size_t>(std::min<double>(per_node, options.max_added > 0 ? options.max_added : kNodes) *
                                      static_cast<double>(kept.size())));
      std::vector<int> picked(kNodes);
      for (const auto& [a, b] : best) {
        if (std::max(++picked[a], ++picked[b]) <= options.max_added || options.max_added == 0) expected.emplace(a, b);
      }
    }
    std::vector<Edge> worst = original;
    if (options.removal == Removal::between)
      std::erase_if(worst, [&](const Edge& e) { return labels[e.first] == labels[e.second]; });
    std::ranges::stable_sort(worst, {}, [&](const Edge& e) { return dots(e.first, e.second); });
    worst.resize(std::min({worst.size(), static_cast<size_t>(options.eta * 0.95 * static_cast<double>(expected.size())),
                           options.recovery ? expected.size() - original.size() : worst.size()}));
    for (const Edge& edge : worst) expected.erase(edge);
    const std::set<Edge> before_links = expected;
    for (int32_t node = 0; node < kNodes; ++node) {
      if (std::ranges::any_of(before_links, [&](const Edge& e) { return e.first == node || e.second == node; }))
        continue;
      for (const bool neighbours_only : {false, true}) {
        int32_t best = -1;
        for (int32_t other = 0; other < kNodes; ++other) {
          if (other != node && (!neighbours_only || adjacency(node, other) > 0) &&
              (best < 0 || dots(node, other) > dots(node, best)))
            best = other;
        }
        if (best >= 0) expected.emplace(std::minmax(node, best));
      }
    }

    KeyList edges = concatenate(backend(), input.edges, {});
    const Round round =
        rewire(backend(), input, edges, {to_device(points), labels, confidence}, options, 1, 0, Monitor());
    EXPECT_EQ(edges.edges(), std::vector(expected.begin(), expected.end()));
    EXPECT_EQ(round.removed.size(), worst.size());
    EXPECT_EQ(original.size() + round.added.size() - round.removed.size(), expected.size());
  }
}

SMOOTHCUT_BACKEND_SUITE(Rewire);

}  // namespace
}  // namespace smoothcut::testing
