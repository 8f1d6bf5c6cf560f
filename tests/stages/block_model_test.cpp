// The model that refines and ranks every default result, against the oracle.
#include "host/clustering/block_model.hpp"

#include "tests/oracle/block_model.hpp"
#include "tests/support/backends.hpp"
#include "tests/support/small_problem.hpp"

namespace smoothcut::testing {
namespace {

class BlockModel : public OnBackend {};

constexpr int64_t kNodes = 67;

// Three classes that show faintly in each source. One node has no edges.
oracle::Observed faint_classes(int64_t words) {
  oracle::Observed observed{oracle::random_matrix(kNodes, kNodes, 1), oracle::random_matrix(kNodes, 5, 2),
                            oracle::random_matrix(kNodes, words, 3)};
  for (int64_t i = 0; i < kNodes; ++i) {
    for (int64_t j = 0; j <= i; ++j) {
      const double draw = observed.adjacency(i, j);
      const bool linked = i != j && j > 0 && draw > (i % 3 == j % 3 ? 0.6 : 0.85) - (i % 2 == j % 2 ? 0.2 : -0.1);
      observed.adjacency(i, j) = observed.adjacency(j, i) = linked ? 0.5 + static_cast<double>((i + j) % 3) / 2 : 0;
    }
    observed.white(i, i % 3) += 0.75;
    for (int64_t word = 0; word < words; ++word)
      observed.words(i, word) = observed.words(i, word) > (word % 3 == i % 3 ? 0.1 : 0.6) ? 2 : 0;
  }
  return observed;
}

TEST_P(BlockModel, AgreesWithTheOracle) {
  std::vector<int32_t> start(kNodes);
  for (int32_t i = 0; i < kNodes; ++i) start[i] = i % 5 == 0 ? i / 5 % 3 : i % 3;
  const Labels labels = upload_labels(backend(), start);
  for (const int64_t vocabulary : {0, 21}) {
    const oracle::Observed expected = faint_classes(vocabulary);
    std::optional<Features> words;
    std::optional<WordCounts> counts;
    if (vocabulary > 0) {
      FeatureStatistics statistics;
      statistics.sums = statistics.uses = std::vector<double>(vocabulary);
      statistics.row_sums.resize(kNodes);
      for (int64_t at = 0; at < kNodes * vocabulary; ++at) {
        statistics.sums[at % vocabulary] += expected.words.values[at];
        statistics.uses[at % vocabulary] += expected.words.values[at] / 2;
        statistics.row_sums[at / vocabulary] += expected.words.values[at];
      }
      counts.emplace(backend(), words.emplace(backend(), to_device(expected.words)), statistics);
    }
    const Observations observed(backend(), upload(backend(), compress(expected.adjacency)), to_device(expected.white),
                                counts ? &*counts : nullptr);

    const oracle::Matrix probabilities = oracle::posterior(expected, start);
    const MatrixBuffer shares = fit_block_model(backend(), observed, labels, {}).logits;
    backend().for_each(kNodes, ops::Softmax{shares, 1});
    const std::vector<float> found = download(backend(), shares);
    for (size_t at = 0; at < found.size(); ++at) EXPECT_NEAR(found[at], probabilities.values[at], 2e-4) << at;
    for (const double say : {1.0, 0.3})
      EXPECT_NEAR(explain(backend(), observed, labels, {.say = say}, Monitor()).merit,
                  oracle::merit(expected, start, say), 1e-4);
    const std::vector<int32_t> moved = oracle::refined(expected, start);
    EXPECT_NE(moved, start);
    EXPECT_EQ(refine(backend(), observed, copy_of(backend(), labels), {}, 1, 0, Monitor()).download(), moved);
  }
}

SMOOTHCUT_BACKEND_SUITE(BlockModel);

}  // namespace
}  // namespace smoothcut::testing
