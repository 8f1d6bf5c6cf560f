#include "smoothcut/throughput.hpp"

#include <algorithm>
#include <numeric>

#include "host/clustering/kmeans.hpp"
#include "host/core/refuse.hpp"
#include "host/core/threads.hpp"
#include "host/features/prepare.hpp"
#include "host/graph/graph.hpp"
#include "host/linalg/svd.hpp"
#include "host/nodes/rows.hpp"
#include "host/nodes/validate.hpp"
#include "host/plan/strategy.hpp"
#include "host/sensor/pairwise_loss.hpp"
#include "host/sensor/sweep.hpp"
#include "host/sensor/trainer.hpp"

namespace smoothcut {
namespace {

constexpr int64_t kTrainingNodes = 8192;
constexpr int32_t kEpochs = 4;
constexpr int32_t kSvdIterations = 4;
constexpr int32_t kLloydIterations = 20;
constexpr int32_t kRestarts = 10;

class Bench {
 public:
  Bench(const Signal& signal, const ThroughputOptions& options)
      : signal_(signal),
        backend_(signal.backend),
        options_(options),
        nodes_(static_cast<double>(signal.nodes())),
        width_(static_cast<double>(signal.width())),
        entries_(static_cast<double>(signal.filter.entries)),
        sensor_{.max_order = options.orders, .halt_bias = -1.7, .head_scale = 1, .rate = 0, .epochs = kEpochs + 1},
        parameters_(backend_, signal.width(), sensor_, 0),
        columns_(static_cast<double>(parameters_.input_weights().cols)) {}

  double copy_rate() const {
    const int64_t rows = std::min<int64_t>(backend_.traits().working_set * 8, backend_.memory_limit() / 8) / 4096;
    MatrixBuffer from(backend_, rows, 1024);
    const MatrixBuffer to(backend_, rows, 1024);
    from.zero();
    const StageThroughput copy = time({"copy"}, [&] { backend_.copy(to.view().data, from.view().data, rows * 4096); });
    return 2.0 * static_cast<double>(rows * 4096) / copy.seconds.front();
  }

  StageThroughput propagation() const {
    MatrixBuffer current = signal_.features.dense_copy();
    MatrixBuffer next(backend_, signal_.nodes(), signal_.width());
    StageThroughput stage{"propagate", fmt::format("{} orders of {} columns", options_.orders, width_)};
    add_gathers(stage, options_.orders, width_);
    return time(stage, [&] {
      for (int order = 0; order < options_.orders; ++order) {
        backend_.propagate({signal_.filter, current, next});
        std::swap(current, next);
      }
    });
  }

  // Training times its own epochs, so that its set-up is left out.
  StageThroughput epoch() const {
    const bool whole = signal_.nodes() <= 4 * kTrainingNodes;
    const auto orders =
        whole ? projected_orders(signal_, options_.orders)
              : cached_orders(backend_, sample_orders(signal_, options_.orders, kTrainingNodes, 0), options_.orders);
    NodeSensor sensor(backend_, *orders, parameters_);
    std::vector<double> epochs;
    StageThroughput stage = time({"epoch", fmt::format("{} nodes, GRU of {}", orders->nodes(), sensor_.hidden)}, [&] {
      epochs.push_back(train(backend_, *orders, sensor, parameters_, sensor_,
                             {.clusters = options_.clusters, .restarts = 1}, signal_.monitor)
                           .seconds_per_epoch);
    });
    stage.seconds.assign(epochs.begin() + 1, epochs.end());
    std::ranges::sort(stage.seconds);
    std::vector<int32_t> halts(orders->nodes());
    backend_.download(halts.data(), sensor.forward().orders, 4 * orders->nodes());
    const double steps = count_steps(stage, halts);
    if (whole) add_gathers(stage, 2 * std::ranges::max(halts), columns_);
    stage.bytes += 4 * steps * (4 * columns_ + (whole ? 0 : 2 * width_));
    return stage;
  }

  StageThroughput fused_sweep() {
    Swept swept;
    const bool project_first =
        projecting_is_cheaper(backend_, signal_.filter.entries, signal_.nodes(), signal_.width());
    StageThroughput stage = time({"sweep", fmt::format("up to {} orders", options_.orders)}, [&] {
      swept = {};
      swept = sweep(signal_, parameters_, project_first);
    });
    const double steps = count_steps(stage, swept.orders);
    add_gathers(stage, std::ranges::max(swept.orders), width_);
    stage.bytes += 4 * steps * (2 * width_ + 2 * columns_);
    embedding_ = std::move(swept.embedding);
    return stage;
  }

  StageThroughput svd() {
    const SvdPlan plan{.rank = options_.clusters, .max_iterations = kSvdIterations, .tolerance = -1};
    return time({.name = "svd",
                 .work = fmt::format("rank {}, {} iterations", plan.rank, kSvdIterations),
                 .bytes = (2 * kSvdIterations + 1) * 4 * nodes_ * width_},
                [&] { basis_ = truncated_svd(backend_, as_map(backend_, embedding_), plan, signal_.monitor).left; });
  }

  StageThroughput k_means() {
    const KmeansPlan plan{
        .clusters = options_.clusters, .restarts = kRestarts, .max_iterations = kLloydIterations, .stop_early = false};
    return time(
        {.name = "kmeans",
         .work = fmt::format("{} restarts, {} iterations", kRestarts, kLloydIterations),
         .bytes = kLloydIterations * 4 * nodes_ * (static_cast<double>(basis_.view().cols) + 4 * kRestarts)},
        [&] { labels_ = kmeans(backend_, copy_of(backend_, basis_), plan, signal_.monitor).labels.download(); });
  }

  StageThroughput pairs() const {
    const int64_t count = std::min(signal_.nodes(), kTrainingNodes);
    const ConstMatrix points = embedding_.view().row_range(0, count);
    const MatrixBuffer gradient(backend_, count, points.cols);
    const auto side = static_cast<double>(count);
    return time({.name = "pairs",
                 .work = fmt::format("Euclidean loss of {} nodes", count),
                 .bytes = side * (8 * side + 16 * width_)},
                [&] {
                  ops::Objective objective{.balance = 1};
                  pairwise_loss(backend_, points, std::span(labels_).first(count), count,
                                {0, ops::Purpose::pair_sample}, objective, gradient, signal_.monitor);
                });
  }

 private:
  StageThroughput time(StageThroughput stage, const std::function<void()>& work) const {
    backend_.reset_peak();
    for (int repeat = -1; repeat < options_.repeats; ++repeat) {
      signal_.monitor.report(stage.name, repeat + 1, options_.repeats + 1);
      backend_.synchronize();
      const Stopwatch stopwatch;
      work();
      backend_.synchronize();
      (repeat < 0 ? stage.warm_up_seconds : stage.seconds.emplace_back()) = stopwatch.seconds();
    }
    signal_.monitor.report("measuring", 0, 1);
    std::ranges::sort(stage.seconds);
    stage.peak_bytes = backend_.peak_bytes();
    return stage;
  }

  void add_gathers(StageThroughput& stage, double orders, double columns) const {
    stage.edge_columns += orders * entries_ * columns;
    stage.bytes += orders * (entries_ * (8 + 4 * columns) + 4 * nodes_ * columns);
  }

  double count_steps(StageThroughput& stage, const std::vector<int32_t>& halts) const {
    const double steps = std::accumulate(halts.begin(), halts.end(), 0.0);
    stage.early_exit_saved = 1 - steps / static_cast<double>(std::ssize(halts) * options_.orders);
    return steps;
  }

  Signal signal_;
  Backend& backend_;
  ThroughputOptions options_;
  double nodes_;
  double width_;
  double entries_;
  SensorOptions sensor_;
  SensorParameters parameters_;
  double columns_;
  MatrixBuffer embedding_;
  MatrixBuffer basis_;
  std::vector<int32_t> labels_;
};

}  // namespace

Throughput measure_throughput(Device& device, const SparseView& adjacency, const FeatureView& features,
                              const ThroughputOptions& options, const ProgressCallback& progress) {
  validate(adjacency, features, {.method = Nasgc{{.max_order = options.orders}}, .clusters = options.clusters});
  if (options.repeats < 1) refuse("repeats must be at least 1");
  const ThreadLimit threads(device.threads());
  const Monitor monitor(progress);
  Backend& backend = device.backend();

  validate(adjacency, features, &backend);
  Throughput result;
  const Graph graph(backend, adjacency, Symmetrize::max, result.input);
  const CsrBuffer filter = graph.filter(EdgeWeights::relative, SelfLoops::drop);
  const Features on_device = prepare(backend, features, Preparation::full, result.input).matrix;
  Bench bench({backend, monitor, filter.view(), on_device}, options);
  result.copy_bytes_per_second = bench.copy_rate();
  result.stages = {bench.propagation(), bench.epoch(),   bench.fused_sweep(),
                   bench.svd(),         bench.k_means(), bench.pairs()};
  return result;
}

}  // namespace smoothcut
