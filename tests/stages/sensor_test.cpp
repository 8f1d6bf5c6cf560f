// The whole differentiable path, from the features to the loss, against the oracle and its central differences.
#include "tests/oracle/sensor.hpp"

#include <cmath>
#include <set>

#include "host/sensor/cluster_loss.hpp"
#include "host/sensor/graph_sensor.hpp"
#include "host/sensor/sweep.hpp"
#include "kernels/cpu/cpu_backend.hpp"
#include "tests/support/backends.hpp"
#include "tests/support/small_problem.hpp"

namespace smoothcut::testing {
namespace {

struct Case {
  SensorOptions options;
  int64_t nodes = 37;
  int64_t features = 7;
  double density = 1;
  bool cached = false;
  bool whole_graph = false;
};

class Sensor : public OnBackend {
 protected:
  static double tolerance(double full, double tensor, double bfloat16) {
    return GetParam() == "cpu_bfloat16" ? bfloat16 : OnBackend::tolerance(full, tensor);
  }

  static SensorOptions small(Cell cell = Cell::gru, Loss loss = Loss::squared) {
    return {.cell = cell,
            .hidden = 21,
            .max_order = 13,
            .halt_bias = -2,
            .loss = loss,
            .lambda_tig = 0.7,
            .lambda_sep = 0.4};
  }

  // Larger than the initial weights, so that nodes halt at many different orders.
  static oracle::Sensor enliven(SensorParameters& parameters, const SensorOptions& options) {
    const SensorShape shape = parameters.shape(1, 1, true);
    std::vector<float> values = parameters.values.download();
    for (int64_t j = 0; j < shape.hidden; ++j) values[values.size() - 2 - j] *= 50;
    parameters.values.upload(values);
    return {shape.hidden, options.cell == Cell::gru, {values.begin(), values.end()}};
  }

  // A node must go on while its total is under the threshold, and halt once it is not.
  static void expect_halting_rule(const oracle::Matrix& units, const std::vector<int32_t>& halts) {
    const double slack = tolerance(1e-5, 5e-3, 2e-2);
    for (int64_t node = 0; node < units.rows; ++node) {
      double total = 0;
      for (int64_t t = 0; t + 1 < halts[node]; ++t) total += units(node, t);
      EXPECT_LT(total, 0.99 + slack);
      EXPECT_TRUE(halts[node] == units.cols || total + units(node, halts[node] - 1) > 0.99 - slack) << "node " << node;
    }
  }

  // In each block of parameters: single entries, and the direction of the block's whole gradient.
  static void expect_gradient(const oracle::Sensor& sensor, const std::vector<float>& gradient, int64_t features,
                              const std::function<double(const oracle::Sensor&)>& loss) {
    const int64_t columns = (sensor.gated ? 3 : 1) * int64_t{sensor.hidden};
    const std::vector<int64_t> sizes{features * columns, sensor.hidden * columns, columns, sensor.hidden, 1};
    const auto slope = [&](const std::vector<std::pair<int64_t, double>>& direction) {
      constexpr double kStep = 1e-5;
      oracle::Sensor up = sensor;
      oracle::Sensor down = sensor;
      for (const auto& [index, amount] : direction) {
        up.parameters[index] += kStep * amount;
        down.parameters[index] -= kStep * amount;
      }
      return (loss(up) - loss(down)) / (2 * kStep);
    };
    int64_t first = 0;
    for (const int64_t size : sizes) {
      double norm = 0;
      double largest = 0;
      for (int64_t i = first; i < first + size; ++i) {
        norm = std::hypot(norm, gradient[i]);
        largest = std::max<double>(largest, std::abs(gradient[i]));
      }
      ASSERT_GT(norm, 0) << "the block at " << first;
      std::vector<std::pair<int64_t, double>> along;
      for (int64_t i = first; i < first + size; ++i) along.emplace_back(i, gradient[i] / norm);
      EXPECT_NEAR(slope(along), norm, norm * tolerance(1e-3, 3e-2, 3e-2)) << "the block at " << first;
      for (int64_t probe = 0; probe < std::min<int64_t>(size, sensor.hidden > 64 ? 3 : 24); ++probe) {
        const int64_t index = first + (probe * 7919 + 5) % size;
        EXPECT_NEAR(slope({{index, 1}}), gradient[index], largest * tolerance(1e-3, 3e-2, 3e-2))
            << "parameter " << index;
      }
      first += size;
    }
  }

  void check(const Case& test) {
    const SensorOptions& options = test.options;
    const SmallProblem problem(backend(), oracle::random_graph(test.nodes, 2, 1),
                               oracle::random_matrix(test.nodes, test.features, 2, test.density));
    const auto orders = test.cached
                            ? cached_orders(backend(), sample_orders(problem.signal, options.max_order, test.nodes, 0),
                                            options.max_order)
                            : projected_orders(problem.signal, options.max_order);
    const int64_t inputs = test.whole_graph ? 2 * test.features : test.features;
    SensorParameters parameters(backend(), inputs, options, 3);
    const oracle::Sensor sensor = enliven(parameters, options);
    std::unique_ptr<HaltingModel> model = std::make_unique<NodeSensor>(backend(), *orders, parameters);
    if (test.whole_graph) model = std::make_unique<GraphSensor>(backend(), *orders, parameters);

    RunningPartition partition(backend(), *orders, model->forward(), 3, 1, 0, problem.monitor);
    ClusterLoss loss(backend(), *orders, partition, options, 0, problem.monitor);
    std::vector<int32_t> halts(test.nodes);
    for (int epoch = 0; epoch < 2; ++epoch) {  // The second must not see what the first left behind.
      backend().for_each(parameters.gradient.size(), ops::Fill<float>{parameters.gradient.data(), NAN});
      const ops::Halting halting = model->forward();
      partition.update(halting);
      model->backward(loss.evaluate(halting));
      backend().download(halts.data(), halting.orders, 4 * test.nodes);
    }

    const std::vector<oracle::Matrix> smooth = oracle::smoothed(problem.adjacency, problem.features, options.max_order);
    const std::vector<oracle::Matrix> sensed = test.whole_graph ? oracle::pooled(smooth) : smooth;
    const std::vector<int32_t> labels = partition.labels().download();
    const auto oracle_loss = [&](const oracle::Sensor& at) {
      const oracle::Matrix points = oracle::embedding(oracle::halting_units(at, sensed, halts), smooth, halts);
      const oracle::Spread spread = oracle::spread(points, labels, options.loss == Loss::squared);
      return options.lambda_tig * spread.tightness + options.lambda_sep.value_or(0) / spread.separation;
    };
    ASSERT_GT(std::set(halts.begin(), halts.end()).size(), test.whole_graph ? 0 : 2);
    expect_halting_rule(oracle::halting_units(sensor, sensed, halts), halts);
    EXPECT_NEAR(loss.objective().loss, oracle_loss(sensor), oracle_loss(sensor) * tolerance(1e-5, 2e-3, 5e-3));
    expect_gradient(sensor, parameters.gradient.download(), inputs, oracle_loss);
  }

  void check_sweep(const oracle::Matrix& adjacency, const SensorOptions& options, bool project_first) {
    const SmallProblem problem(backend(), adjacency, oracle::random_matrix(adjacency.rows, 10, 2));
    SensorParameters parameters(backend(), 10, options, 3);
    const oracle::Sensor sensor = enliven(parameters, options);
    const Swept swept = sweep(problem.signal, parameters, project_first);
    const std::vector<oracle::Matrix> smooth = oracle::smoothed(problem.adjacency, problem.features, options.max_order);
    const oracle::Matrix units = oracle::halting_units(sensor, smooth, swept.orders);
    expect_halting_rule(units, swept.orders);
    EXPECT_TRUE(is_close(to_host(swept.embedding), oracle::embedding(units, smooth, swept.orders),
                         tolerance(1e-5, 3e-3, 2e-2)));
  }
};

TEST_P(Sensor, GruGradientWhenProjectingFirst) { check({.options = small()}); }
TEST_P(Sensor, GruGradientWithCachedOrders) { check({.options = small(), .cached = true}); }
TEST_P(Sensor, GruGradientWithCachedOrdersAndManyTiles) {
  check({.options = small(), .nodes = 101, .features = 35, .cached = true});
}
TEST_P(Sensor, RnnGradient) { check({.options = small(Cell::rnn)}); }
TEST_P(Sensor, EuclideanGradientWhenProjectingFirst) { check({.options = small(Cell::gru, Loss::euclidean)}); }
TEST_P(Sensor, EuclideanGradientWithCachedOrders) {
  check({.options = small(Cell::rnn, Loss::euclidean), .cached = true});
}
TEST_P(Sensor, GraphSensorGradient) { check({.options = small(), .whole_graph = true}); }
TEST_P(Sensor, GraphSensorEuclideanGradient) {
  check({.options = small(Cell::gru, Loss::euclidean), .whole_graph = true});
}

TEST_P(Sensor, GradientWithSparseFeaturesAndManyTiles) {
  SensorOptions options = small();
  options.hidden = 5;
  options.max_order = 7;
  options.halt_bias = -1.4;
  check({.options = options, .nodes = 110, .features = 200, .density = 0.012});
}

TEST_P(Sensor, GradientWithThePapersCell) {
  SensorOptions options = small();
  options.hidden = 200;
  options.max_order = 5;
  options.halt_bias = -0.7;
  check({.options = options, .nodes = 18});
}

TEST_P(Sensor, SweepInBothOrderings) {
  check_sweep(oracle::random_graph(60, 2, 1), small(), true);
  check_sweep(oracle::random_graph(60, 2, 1), small(Cell::rnn), false);
}

TEST_P(Sensor, SweepOfPackedOrders) {
  const SmallProblem problem(backend(), oracle::random_graph(60, 2, 1), oracle::random_matrix(60, 37, 2));
  const SensorParameters parameters(backend(), 37, small(), 3);
  Signal packed = problem.signal;
  packed.packed = true;
  EXPECT_TRUE(is_close(to_host(sweep(packed, parameters, false).embedding),
                       to_host(sweep(problem.signal, parameters, true).embedding), 2e-2));
}

TEST_P(Sensor, SweepSkipsNoRowThatAnActiveNodeNeeds) {
  oracle::Matrix path(80, 80);  // Distances are long here, so most rows fall out of reach.
  for (int64_t i = 1; i < path.rows; ++i) path(i, i - 1) = path(i - 1, i) = 1;
  SensorOptions options = small();
  options.halt_bias = -0.8;
  options.max_order = 9;
  check_sweep(path, options, true);
  check_sweep(path, options, false);
}

TEST_P(Sensor, SweepOfOneNodeOrOneOrder) {
  check_sweep(oracle::Matrix(1, 1), small(), true);
  SensorOptions options = small();
  options.max_order = 1;
  check_sweep(oracle::random_graph(5, 2, 1), options, false);
}

// Only the sensor multiplies in bfloat16 on a CPU, so only this suite has that back end.
std::vector<std::string> sensor_backends() {
  std::vector<std::string> names = backend_names();
  if (cpu::best_instruction_set() == cpu::InstructionSet::avx512_bf16) names.emplace_back("cpu_bfloat16");
  return names;
}
INSTANTIATE_TEST_SUITE_P(, Sensor, ::testing::ValuesIn(sensor_backends()), [](const auto& test) { return test.param; });

}  // namespace
}  // namespace smoothcut::testing
