// Each heavy kernel beside its vendor call, against the device's measured ceilings.
//
//   smoothcut_bench [cpu|cuda] [Google Benchmark's options]
//
// `GB/s` counts every gather, so caches can take `of_ceiling` above 1. Where no library does a kernel's whole job,
// the vendor row is only the matrix products inside it.
#include <benchmark/benchmark.h>
#include <fmt/format.h>

#include <Eigen/SparseCore>
#include <map>

#include "bench/cusparse.hpp"
#include "host/clustering/kmeans.hpp"
#include "host/graph/graph.hpp"
#include "host/nodes/features.hpp"
#include "host/nodes/rows.hpp"
#include "host/sensor/pairwise_loss.hpp"
#include "host/smoothing/walk.hpp"
#include "smoothcut/smoothcut.hpp"

namespace smoothcut::bench {
namespace {

using Batch = std::function<void(int count)>;

struct Work {
  double bytes = 0;
  double flops = 0;
};

struct GraphShape {
  std::string name;
  int64_t nodes;
  int64_t edges;
  int64_t width;
  double degree_exponent;
};

class Suite {
 public:
  explicit Suite(const std::string& device)
      : device_({.name = device}), backend_(device_.backend()), on_gpu_(device != "cpu") {}

  void add_all() {
    add("ceiling/copy", [this](auto& state) { copy(state); });
    add("ceiling/gemm", [this](auto& state) { gemm_rate_ = gemm(state, on_gpu_ ? 8192 : 2048, 4096, 4096); });
    const int64_t scale = on_gpu_ ? 1 : 8;
    for (const GraphShape& shape : {GraphShape{"tiny", 800, 1200, 24, 3},
                                    {"small_wide", 2708, 5278, 624, 3},
                                    {"small_narrow", 2708, 5278, 16, 3},
                                    {"arxiv", 169'343, 1'200'000, 128, 2.5},
                                    {"narrow", 1'000'000 / scale, 8'000'000 / scale, 16, 2.5},
                                    {"even", 1'000'000 / scale, 8'000'000 / scale, 100, 50},
                                    {"hubs", 1'000'000 / scale, 8'000'000 / scale, 64, 2.1},
                                    {"dense_wide", 232'965 / scale, 10'000'000 / scale, 602, 2.5}}) {
      for (const bool sweeps : {false, true}) {
        const std::string name = (sweeps ? "sweep/" : "propagate/") + shape.name + '/';
        const auto add_version = [&](const std::string& version, int algorithm) {
          add(name + version, [=, this](auto& state) { propagate(state, shape, algorithm, sweeps); });
        };
        add_version("smoothcut", kOurs);
        add_version("packed", kOursPacked);
        if (!on_gpu_ && !sweeps) add_version("eigen", 1);
        for (int algorithm = 1; on_gpu_ && algorithm <= 3; ++algorithm)
          add_version(fmt::format("cusparse{}", algorithm), algorithm);
      }
    }
    for (const auto& [nodes, hidden] : {std::pair<int64_t, int32_t>{2708, 208}, {100'000 / scale, 64}}) {
      const SensorShape shape{.nodes = nodes, .hidden = hidden, .max_order = 10, .stage_orders = on_gpu_ ? 10 : 5};
      const std::string name = fmt::format("sensor/{}x{}/", nodes, hidden);
      add(name + "forward", [=, this](auto& state) { sensor(state, shape, false); });
      add(name + "forward_and_backward", [=, this](auto& state) { sensor(state, shape, true); });
      add(name + "forward_products",
          [=, this](auto& state) { gemm(state, shape.nodes, shape.columns(), shape.hidden, shape.max_order); });
    }
    for (const auto& [width, k] : {std::pair<int64_t, int32_t>{8, 8}, {128, 64}}) {
      const std::string name = fmt::format("kmeans/{}x{}/", width, k);
      const int64_t points = 1'000'000 / scale;
      add(name + "smoothcut", [=, this, width = width, k = k](auto& state) { k_means(state, points, width, k); });
      add(name + "products", [=, this, width = width, k = k](auto& state) {
        gemm(state, points, 10 * int64_t{k}, width, kLloydIterations);
      });
    }
    add("node_grams/smoothcut", [this](auto& state) { node_grams(state); });
    add("pairs/smoothcut", [this](auto& state) { pairs(state); });
    add("pairs/products", [this](auto& state) { gemm(state, 2000, kPairPoints, kPairWidth, 15); });
  }

 private:
  static constexpr int kOurs = 0;
  static constexpr int kOursPacked = -1;
  static constexpr int32_t kLloydIterations = 20;
  static constexpr int64_t kPairPoints = 20'000;
  static constexpr int64_t kPairWidth = 500;

  static void add(const std::string& name, const std::function<void(benchmark::State&)>& body) {
    benchmark::RegisterBenchmark(name.c_str(), body)->UseManualTime()->Iterations(10)->Unit(benchmark::kMicrosecond);
  }

  Batch batch(const std::function<void()>& once) const {
    return [this, once](int count) {
      for (int i = 0; i < count; ++i) once();
      backend_.synchronize();
    };
  }

  // Returns seconds. A short kernel is queued many times, so that waiting for the device is not what is timed.
  double measure(benchmark::State& state, const Batch& run, Work work) const {
    run(1);
    const Stopwatch trial;
    run(1);
    const int count = trial.seconds() < 1e-3 ? 20 : 1;
    double total = 0;
    for ([[maybe_unused]] auto iteration : state) {
      const Stopwatch stopwatch;
      run(count);
      total += stopwatch.seconds() / count;
      state.SetIterationTime(stopwatch.seconds() / count);
    }
    const double seconds = total / static_cast<double>(state.iterations());
    const double rate = (work.bytes + work.flops) / seconds;
    const double ceiling = work.bytes > 0 ? copy_rate_ : gemm_rate_;
    state.counters[work.bytes > 0 ? "GB/s" : "GFLOP/s"] = rate / 1e9;
    if (ceiling > 0) state.counters["of_ceiling"] = rate / ceiling;
    return seconds;
  }

  MatrixBuffer random(int64_t rows, int64_t cols, float bound = 1) const {
    MatrixBuffer matrix(backend_, rows, cols);
    backend_.for_each(matrix, ops::FillUniform{matrix, {static_cast<uint64_t>(rows), ops::Purpose::weights}, bound});
    return matrix;
  }

  void copy(benchmark::State& state) {
    const MatrixBuffer from = random(1 << 18, 1024);
    const MatrixBuffer to(backend_, 1 << 18, 1024);
    constexpr int64_t kBytes = int64_t{1} << 30;
    copy_rate_ = 2.0 * kBytes /
                 measure(state, batch([&] { backend_.copy(to.view().data, from.view().data, kBytes); }),
                         {.bytes = 2.0 * kBytes});
  }

  // By Backend::multiply, which on a GPU is cuBLAS in TF32. Returns the rate.
  double gemm(benchmark::State& state, int64_t rows, int64_t cols, int64_t depth, int times = 1) const {
    const MatrixBuffer a = random(rows, depth);
    const MatrixBuffer b = random(depth, cols);
    const MatrixBuffer out(backend_, rows, cols);
    const auto flops = static_cast<double>(2 * rows * cols * depth * times);
    return flops / measure(state, batch([&] {
                             for (int i = 0; i < times; ++i)
                               backend_.multiply({.a = a, .b = b, .out = out, .precision = Precision::tensor});
                           }),
                           {.flops = flops});
  }

  const SparseMatrix& filter_of(const GraphShape& shape) {
    const auto [found, is_new] = filters_.try_emplace(shape.name);
    if (is_new) {
      const Dataset data = generate({.nodes = shape.nodes,
                                     .edges = shape.edges,
                                     .features = 0,
                                     .clusters = 40,
                                     .inside = 0.6,
                                     .degree_exponent = shape.degree_exponent});
      InputCounts counts;
      const Graph graph(backend_, data.adjacency.view(), Symmetrize::max, counts);
      found->second = download(backend_, graph.filter(EdgeWeights::stored, SelfLoops::drop).view());
    }
    return found->second;
  }

  // Algorithms from 1 are a library's. A step of the sweep also adds each row, with its own weight, to a mixture.
  void propagate(benchmark::State& state, const GraphShape& shape, int algorithm, bool sweeps) {
    const SparseMatrix& host = filter_of(shape);
    const CsrBuffer filter = upload(backend_, host);
    const Csr& matrix = filter.view();
    const Buffer<int32_t> offsets(backend_, std::vector<int32_t>(host.offsets.begin(), host.offsets.end()));
    MatrixBuffer in = random(shape.nodes, shape.width);
    if (algorithm == kOursPacked) in = pack(backend_, in);
    const MatrixBuffer out(backend_, shape.nodes, in.view().cols);
    const MatrixBuffer mixture = sweeps ? random(shape.nodes, shape.width) : MatrixBuffer();
    const MatrixBuffer weights = sweeps ? random(shape.nodes, 1) : MatrixBuffer();
    Batch run = batch([&] {
      backend_.propagate({.matrix = matrix,
                          .in = in,
                          .out = out,
                          .mixture = mixture,
                          .weights = weights,
                          .packed = algorithm == kOursPacked});
    });
    if (algorithm > 0 && !on_gpu_) {
      const auto dense = [](Matrix m) {
        using RowMajor = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
        return Eigen::Map<RowMajor, 0, Eigen::OuterStride<>>(m.data, m.rows, m.cols, Eigen::OuterStride<>(m.stride));
      };
      run = batch([&, dense] {
        const Eigen::Map<const Eigen::SparseMatrix<float, Eigen::RowMajor>> sparse(
            matrix.rows, matrix.cols, matrix.entries, offsets.data(), matrix.indices, matrix.values);
        dense(out).noalias() = sparse * dense(in);
      });
    } else if (algorithm > 0) {
      if constexpr (SMOOTHCUT_HAS_CUDA)
        run = cusparse_product(backend_, matrix, offsets.data(), in, out, algorithm, {mixture, weights});
    }
    if (!run) return state.SkipWithError("not supported");
    const int64_t row_bytes = 4 * in.view().cols;
    measure(state, run, {.bytes = static_cast<double>(matrix.entries * (8 + row_bytes) + shape.nodes * row_bytes)});
  }

  // No node halts early.
  void sensor(benchmark::State& state, const SensorShape& shape, bool backward) const {
    const auto kernels = backend_.make_sensor(shape);
    const MatrixBuffer parameters = random(1, shape.parameters(), 0.05F);
    backend_.for_each(1, ops::Fill<float>{&parameters.view()(0, shape.halt_bias_offset()), -4});
    const MatrixBuffer gradient(backend_, 1, shape.parameters());
    const MatrixBuffer inputs = random(shape.stage_orders * shape.nodes, shape.columns());
    const MatrixBuffer input_gradient(backend_, inputs.view().rows, shape.columns());
    const MatrixBuffer weights(backend_, shape.nodes, shape.max_order);
    const MatrixBuffer logit_gradient = random(shape.nodes, shape.max_order);
    const Buffer<int32_t> orders(backend_, std::vector<int32_t>(shape.nodes, shape.max_order));
    const Buffer<float> spent(backend_, shape.nodes);
    const Buffer<int32_t> active(backend_, shape.nodes + 1);
    backend_.select(shape.nodes, {}, active.data() + 1, active.data());
    const auto stage = [&](int32_t first) {
      return Stage{first, shape.stage_orders, active.data() + 1, {active.data()}};
    };
    const Batch run = batch([&] {
      kernels->load(parameters.view().data);
      for (int32_t first = 1; first <= shape.max_order; first += shape.stage_orders) {
        kernels->forward({stage(first), inputs, weights, orders.data(), spent.data()});
      }
      if (!backward) return;
      for (int32_t first = shape.max_order - shape.stage_orders + 1; first > 0; first -= shape.stage_orders) {
        kernels->backward({stage(first), orders.data(), logit_gradient, input_gradient});
      }
      kernels->collect(gradient.view().data);
    });
    measure(
        state, run,
        {.flops = static_cast<double>((backward ? 6 : 2) * shape.nodes * (shape.max_order - 1) * shape.bias_offset())});
  }

  void k_means(benchmark::State& state, int64_t count, int64_t width, int32_t k) const {
    const MatrixBuffer points = random(count, width);
    const KmeansPlan plan{.clusters = k, .max_iterations = kLloydIterations, .stop_early = false};
    measure(state, batch([&] { kmeans(backend_, copy_of(backend_, points), plan, Monitor()); }),
            {.flops = static_cast<double>(2 * count * width * k * plan.restarts * kLloydIterations)});
  }

  void node_grams(benchmark::State& state) const {
    constexpr int64_t kNodes = 3000;
    constexpr int64_t kOrders = 40;
    constexpr int64_t kWidth = 512;
    const MatrixBuffer stack = random(kNodes * kOrders, kWidth);
    const MatrixBuffer grams = random(kNodes * kOrders, kOrders);
    measure(state, batch([&] { backend_.add_node_grams(stack, grams); }),
            {.flops = 2.0 * kNodes * kOrders * kOrders * kWidth});
  }

  // The same job as bench/pairwise_torch.py.
  void pairs(benchmark::State& state) const {
    const MatrixBuffer points = random(kPairPoints, kPairWidth);
    const MatrixBuffer gradient(backend_, kPairPoints, kPairWidth);
    std::vector<int32_t> labels(kPairPoints);
    for (int32_t i = 0; i < kPairPoints; ++i) labels[i] = i % 10;
    ops::Objective objective{.separation_weight = 1};
    measure(state, batch([&] {
              pairwise_loss(backend_, points, labels, kPairPoints, {0, ops::Purpose::pair_sample}, objective, gradient,
                            Monitor());
            }),
            {.flops = 3.0 * kPairPoints * kPairPoints * kPairWidth});
  }

  Device device_;
  Backend& backend_;
  bool on_gpu_;
  double copy_rate_ = 0;
  double gemm_rate_ = 0;
  std::map<std::string, SparseMatrix> filters_;
};

}  // namespace
}  // namespace smoothcut::bench

int main(int argc, char** argv) try {
  benchmark::Initialize(&argc, argv);
  smoothcut::bench::Suite suite(argc > 1 ? argv[1] : "cpu");
  suite.add_all();
  benchmark::RunSpecifiedBenchmarks();
  return 0;
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
