// HoLe's losses against the oracle and its central differences.
#include "tests/oracle/hole.hpp"

#include <cmath>

#include "host/methods/hole/encoder.hpp"
#include "host/methods/hole/hole_loss.hpp"
#include "tests/oracle/sensor.hpp"
#include "tests/support/backends.hpp"
#include "tests/support/small_problem.hpp"

namespace smoothcut::testing {
namespace {

oracle::Matrix central_differences(oracle::Matrix at, const std::function<double(const oracle::Matrix&)>& loss) {
  constexpr double kStep = 1e-6;
  oracle::Matrix slopes = at;
  for (size_t i = 0; i < at.values.size(); ++i) {
    at.values[i] += kStep;
    slopes.values[i] = loss(at);
    at.values[i] -= 2 * kStep;
    slopes.values[i] = (slopes.values[i] - loss(at)) / (2 * kStep);
    at.values[i] += kStep;
  }
  return slopes;
}

class HoleLoss : public OnBackend {
 protected:
  static constexpr int64_t kNodes = 31;
  static constexpr int64_t kWidth = 9;

  // The linear form is held to the exact loss too, within what its line allows.
  void check(PairForm form, Logit logit, bool regularised, int32_t steps) {
    Hole options;
    options.pairs = form;
    options.logit = logit;
    options.regularised = regularised;
    constexpr int64_t kFeatures = 6;
    const SmallProblem problem(backend(), oracle::random_graph(kNodes, 3, 1),
                               oracle::random_matrix(kNodes, kFeatures, 2));
    const InputEdges input(backend(), problem.graph, EdgeWeights::stored);
    const DeviceFilter filter = build_filter(backend(), input, input.edges, 2.0 / 3);
    const SmoothedFeatures features({backend(), problem.monitor, filter.matrix.view(), problem.device_features}, steps);
    Encoder encoder(backend(), kNodes, kFeatures, kWidth);
    encoder.initialise(3);
    const auto rows_of = [&](const Buffer<float>& vector, int64_t rows) {
      return to_host({vector.data(), rows, kWidth, vector.size() / rows});
    };

    const oracle::Matrix centres = oracle::random_matrix(3, kWidth, 4);
    SelfTraining clusters(backend(), kNodes, to_device(centres), options, problem.monitor);
    const ConstMatrix encoded = encoder.forward(features, encoder.parameters);
    clusters.refresh(encoded);
    const MatrixBuffer gradient = poisoned(kNodes, kWidth);
    const Buffer<ops::HoleObjective> objective(backend(), std::vector{ops::HoleObjective{}});
    ReconstructionLoss reconstruction(backend(), filter, options, kWidth, problem.monitor);
    for (int epoch = 0; epoch < 2; ++epoch) {  // The second must not see what the first left behind.
      reconstruction.evaluate(encoded, regularised, gradient, objective.data());
      clusters.evaluate(encoded, gradient, objective.data());
      backend().for_each(1, ops::CloseEpoch{objective.data()});
    }
    const double loss = objective.download().front().loss;
    encoder.backward(features, gradient);

    const oracle::Matrix target = oracle::hole_filter(problem.adjacency);
    oracle::Matrix smooth = problem.features;
    for (int32_t step = 0; step < steps; ++step) smooth = oracle::product(target, smooth);
    const oracle::Matrix weights = rows_of(encoder.parameters, kFeatures + 1);
    const oracle::Matrix sharpened = oracle::sharpen(oracle::student(oracle::encode(smooth, weights), centres));
    const auto oracle_loss = [&](const oracle::Matrix& w, const oracle::Matrix& c) {
      const oracle::Matrix z = oracle::encode(smooth, w);
      return oracle::reconstruction(z, target, logit == Logit::sigmoid) + (regularised ? oracle::decorrelation(z) : 0) +
             oracle::self_training(z, c, sharpened, regularised);
    };
    const double slack = form == PairForm::exact ? tolerance(2e-4, 1e-2) : 4e-2;
    EXPECT_NEAR(loss, oracle_loss(weights, centres), slack / 20);
    EXPECT_TRUE(is_close(rows_of(encoder.gradient, kFeatures + 1),
                         central_differences(weights, [&](const auto& w) { return oracle_loss(w, centres); }), slack));
    EXPECT_TRUE(is_close(rows_of(clusters.gradient, 3),
                         central_differences(centres, [&](const auto& c) { return oracle_loss(weights, c); }), slack));
  }
};

TEST_P(HoleLoss, ExactGradient) { check(PairForm::exact, Logit::dot, false, 2); }
TEST_P(HoleLoss, ExactRegularisedGradient) { check(PairForm::exact, Logit::dot, true, 1); }
TEST_P(HoleLoss, ExactGradientWithTheSigmoidLogit) { check(PairForm::exact, Logit::sigmoid, false, 0); }
TEST_P(HoleLoss, LinearRegularisedGradient) { check(PairForm::linear, Logit::dot, true, 3); }
TEST_P(HoleLoss, LinearGradientWithTheSigmoidLogit) { check(PairForm::linear, Logit::sigmoid, false, 1); }

TEST_P(HoleLoss, WideSparseFeaturesAreSmoothedAfterTheProduct) {
  const SmallProblem problem(backend(), oracle::random_graph(20, 1, 1), oracle::random_matrix(20, 2000, 2, 0.003));
  const oracle::Matrix weights = oracle::random_matrix(2000, 5, 3);
  const oracle::Matrix rows = oracle::random_matrix(20, 5, 4);
  for (const int32_t steps : {2, 3}) {
    const oracle::Matrix smooth = oracle::smoothed(problem.adjacency, problem.features, steps).back();
    const int64_t before = backend().bytes_in_use();
    const SmoothedFeatures features(problem.signal, steps);
    EXPECT_EQ(backend().bytes_in_use(), before);
    const MatrixBuffer out = poisoned(20, 5);
    const MatrixBuffer back = poisoned(2000, 5);
    features.multiply(to_device(weights), out, poisoned(20, 5));
    features.multiply_transposed(to_device(rows), back, poisoned(20, 5));
    EXPECT_TRUE(is_close(to_host(out), oracle::product(smooth, weights), 1e-5));
    EXPECT_TRUE(is_close(to_host(back), oracle::product(oracle::transposed(smooth), rows), 1e-5));
  }
}

// Each entry of the filter is drawn in proportion to its value, and a row's draw weighs as much as all its entries.
TEST_P(HoleLoss, SamplesOfTheFilterAddUpToIt) {
  constexpr int kSamples = 200;
  const SmallProblem problem(backend(), oracle::random_graph(kNodes, 1, 1), oracle::random_matrix(kNodes, 2, 2));
  const InputEdges input(backend(), problem.graph, EdgeWeights::stored);
  const DeviceFilter filter = build_filter(backend(), input, input.edges, 2.0 / 3);
  oracle::Matrix mean(kNodes, kNodes);
  for (uint64_t seed = 0; seed < kSamples; ++seed) {
    const SampledFilter drawn = sample_filter(backend(), filter, kNodes, {seed, ops::Purpose::training_sample});
    const std::vector<int32_t> nodes = drawn.nodes.download();
    const SparseMatrix blocks = download(backend(), drawn.filter.matrix.view());
    for (int64_t row = 0; row < 2 * kNodes; row += 2) {
      ASSERT_EQ(blocks.values[2 * row + 1], blocks.values[2 * row + 2]);
      for (int64_t e = 2 * row; e < 2 * row + 2; ++e)
        mean(nodes[row], nodes[blocks.indices[e]]) += blocks.values[e] / kSamples;
    }
  }
  EXPECT_TRUE(is_close(mean, oracle::hole_filter(problem.adjacency), 0.08));
}

SMOOTHCUT_BACKEND_SUITE(HoleLoss);

}  // namespace
}  // namespace smoothcut::testing
