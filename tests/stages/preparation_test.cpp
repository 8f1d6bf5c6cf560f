// Fitting a recipe for each block of columns, and applying it.
#include <cmath>
#include <random>

#include "host/features/prepare.hpp"
#include "tests/support/backends.hpp"
#include "tests/support/small_problem.hpp"

namespace smoothcut::testing {
namespace {

class Preparing : public OnBackend {};

constexpr int64_t kRows = 90;

// A number with a code, an amount, five genes, a category, and a text of so many words. The last row is absent.
struct Mixed {
  explicit Mixed(int64_t words) : matrix{kRows, 10 + words, std::vector<float>(kRows * (10 + words))} {
    description = {{{"age", Kind::number, 0},
                    {"spend", Kind::amount, 1},
                    {"genes", Kind::count, 2, 5},
                    {"town", Kind::category, 7, 3},
                    {"bio", Kind::text, 10, words}},
                   {},
                   {kRows - 1}};
    std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
    for (int64_t row = 0; row + 1 < kRows; ++row) {
      at(row, 0) = row % 9 == 0 ? -9999 : static_cast<float>(20 + random() % 50);
      at(row, 1) = std::exp(static_cast<float>(random() % 100) / 10);
      for (int64_t gene = 0; gene < 5; ++gene)
        at(row, 2 + gene) = static_cast<float>(random() % 9 + (gene == 4 ? 1 : 0));
      at(row, 7 + row % 3) = 1;
      for (int word = 0; word < 3; ++word) at(row, 10 + static_cast<int64_t>(random() % words)) += 1;
    }
  }
  float& at(int64_t row, int64_t col) { return matrix.values[row * matrix.cols + col]; }
  DenseView view(int64_t first = 0, int64_t count = kRows) const {
    return {count, matrix.cols, std::span(matrix.values).subspan(first * matrix.cols, count * matrix.cols),
            false, false,       count == kRows ? &description : nullptr};
  }

  DenseMatrix matrix;
  FeatureDescription description;
};

oracle::Matrix values_of(Backend& backend, const Features& features) {
  oracle::Matrix out(features.rows(), features.cols());
  std::ranges::copy(download(backend, features.dense_copy()), out.values.begin());
  return out;
}

// Over the rows that are not absent.
double spread_of(const oracle::Matrix& values, const Block& block, bool centred) {
  double total = 0;
  for (int64_t col = block.first; col < block.first + block.width; ++col) {
    double mean = 0;
    for (int64_t row = 0; row + 1 < kRows && centred; ++row) mean += values(row, col) / (kRows - 1);
    for (int64_t row = 0; row + 1 < kRows; ++row) total += std::pow(values(row, col) - mean, 2) / (kRows - 1);
  }
  return total;
}

TEST_P(Preparing, BlocksGetOneScaleHoweverFullTheOthersAre) {
  for (const int64_t words : {4, 60}) {
    const Mixed input(words);
    InputCounts counts;
    const PreparedFeatures prepared = prepare(backend(), input.view(), Preparation::full, counts);
    EXPECT_EQ(prepared.recipe.dense, words == 4);
    EXPECT_EQ(prepared.recipe.blocks, input.description.blocks);
    std::vector<float> described(kRows, 1);
    described.back() = 0;
    EXPECT_EQ(prepared.described.download(), described);

    const oracle::Matrix values = values_of(backend(), prepared.matrix);
    const double unit = spread_of(values, prepared.recipe.blocks.back(), false);
    for (const Block& block : std::span(prepared.recipe.blocks).first(4)) {
      const double known = block.name == "age" ? 80.0 / 90 : 1;
      EXPECT_NEAR(spread_of(values, block, true) / unit, known, 1e-2) << block.name;
    }
    EXPECT_LT(std::abs(values(0, 0)), 0.3 * std::sqrt(unit));  // The code is a typical age.
    for (int64_t col = 0; col < values.cols; ++col) EXPECT_EQ(values(kRows - 1, col), 0);
  }
}

TEST_P(Preparing, ARecipeGivesNewRowsWhatItGaveTheFittedOnes) {
  for (const int64_t words : {4, 60}) {
    Mixed input(words);
    InputCounts counts;
    const oracle::Matrix all = values_of(backend(), prepare(backend(), input.view(), Preparation::full, counts).matrix);
    const Recipe recipe = fit_preparation(backend(), input.view(), Preparation::full);
    for (int64_t gene = 2; gene < 7; ++gene) input.at(11, gene) *= 8;  // Depth changes nothing.
    const oracle::Matrix part =
        values_of(backend(), apply_preparation(backend(), recipe, input.view(9, 4), counts, true).matrix);
    for (int64_t at = 0; at < 4 * all.cols; ++at) EXPECT_NEAR(part.values[at], all.values[9 * all.cols + at], 1e-5);
    EXPECT_THROW(apply_preparation(backend(), recipe, Mixed(5).view(), counts), InputError);
  }
}

TEST_P(Preparing, RepeatedEntriesAddUpUnlessTheyAreAPattern) {
  SparseMatrix matrix{4, {0, 3, 4}, {2, 0, 2, 1}, {1, 1, 1, 1}};
  InputCounts counts;
  const auto kept = [&] {
    return values_of(backend(), prepare(backend(), matrix.view(), Preparation::none, counts).matrix);
  };
  EXPECT_EQ(kept().values, (std::vector<double>{1, 0, 2, 0, 0, 1, 0, 0}));
  matrix.pattern = true;
  EXPECT_EQ(kept().values, (std::vector<double>{1, 0, 1, 0, 0, 1, 0, 0}));
  EXPECT_EQ(counts.repeated_feature_entries, 1);
}

TEST_P(Preparing, TheStatedWorkspaceHoldsThePeak) {
  for (const int64_t words : {4, 400}) {
    const Mixed input(words);
    const std::unique_ptr<Backend> own = open_backend(GetParam(), 0);
    InputCounts counts;
    prepare(*own, input.view(), Preparation::full, counts);
    const int64_t nonzeros = std::ssize(input.matrix.values) - std::ranges::count(input.matrix.values, 0.0F);
    const int64_t upload = own->traits().shares_host_memory ? 0 : 4 * std::ssize(input.matrix.values);
    const auto [held, passing] = preparation_bytes(*own, {kRows, input.matrix.cols, nonzeros, false, upload});
    EXPECT_LE(own->peak_bytes(), held + passing + 32'768);
    EXPECT_GE(3 * own->peak_bytes(), held + passing);
  }
}

SMOOTHCUT_BACKEND_SUITE(Preparing);

}  // namespace
}  // namespace smoothcut::testing
