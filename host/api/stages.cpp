#include "smoothcut/stages.hpp"

#include "host/clustering/kmeans.hpp"
#include "host/core/refuse.hpp"
#include "host/core/threads.hpp"
#include "host/features/prepare.hpp"
#include "host/graph/neighbours.hpp"
#include "host/nodes/rows.hpp"
#include "host/nodes/validate.hpp"

namespace smoothcut {
namespace {

// The caller's matrix, with its hubs split.
CsrBuffer as_stored(Backend& backend, const SparseView& matrix) {
  const int64_t entries = std::ssize(matrix.indices);
  const auto copied = [&]<class T>(std::span<const T> items) {
    if (!matrix.on_device) return Buffer<T>(backend, items);
    Buffer<T> copy(backend, std::ssize(items));
    if (!items.empty()) backend.copy(copy.data(), items.data(), copy.bytes());
    return copy;
  };
  Buffer<float> values = matrix.values.empty() ? Buffer<float>(backend, entries) : copied(matrix.values);
  if (matrix.values.empty()) backend.for_each(entries, ops::Fill<float>{values.data(), 1});
  return {backend, matrix.cols, copied(matrix.offsets).download(), copied(matrix.indices), std::move(values)};
}

// Columns are independent, so on a small graph a slice of them takes all its steps while it is in the cache.
void smooth(Backend& backend, const Csr& filter, MatrixBuffer& features, int steps, const Monitor& monitor) {
  constexpr int64_t kVector = 64;
  const Matrix all = features;
  const int64_t fitting = backend.traits().working_set / 64 / greater<int64_t>(all.rows, 1) / kVector * kVector;
  const int64_t width = steps > 2 && fitting > 0 ? lesser(fitting, all.cols) : all.cols;
  const bool sliced = width < all.cols;
  MatrixBuffer current = sliced ? MatrixBuffer(backend, all.rows, width) : std::move(features);
  MatrixBuffer next(backend, all.rows, width);
  for (int64_t first = 0; first < all.cols; first += width) {
    const Matrix slice = all.col_range(first, lesser(width, all.cols - first));
    if (sliced) backend.for_each(slice, ops::Copy{slice, current});
    for (int step = 0; step < steps; ++step) {
      monitor.report("propagating", first / width * steps + step, ceil_div(all.cols, width) * steps);
      backend.propagate({filter, current.view().col_range(0, slice.cols), next.view().col_range(0, slice.cols)});
      std::swap(current, next);
    }
    if (sliced) backend.for_each(slice, ops::Copy{current, slice});
  }
  if (!sliced) features = std::move(current);
}

void deliver(Backend& backend, ConstMatrix rows, const DenseOutput& out) {
  if (out.on_device || backend.traits().shares_host_memory) {
    backend.for_each(rows, ops::Copy{rows, {out.values.data(), rows.rows, rows.cols, rows.cols}});
    backend.synchronize();
  } else {
    std::ranges::copy(download(backend, rows), out.values.begin());
  }
}

}  // namespace

void propagate(Device& device, const SparseView& adjacency, const FeatureView& features, const DenseOutput& out,
               const PropagateOptions& options, const ProgressCallback& progress) {
  const ThreadLimit threads(device.threads());
  const Monitor monitor(progress);
  Backend& backend = device.backend();
  validate(adjacency, features, &backend);
  if (out.on_device && backend.traits().shares_host_memory) refuse("the CPU cannot write to an array on a GPU");
  if (options.steps < 0) refuse("steps is {}, and cannot be negative", options.steps);
  if (std::ssize(out.values) != adjacency.rows * cols_of(features))
    refuse("the output has room for {} values, not {} x {}", out.values.size(), adjacency.rows, cols_of(features));

  InputCounts counts;
  std::optional<Graph> graph;
  const CsrBuffer filter =
      options.filter == Filter::stored
          ? as_stored(backend, adjacency)
          : graph.emplace(backend, adjacency, Symmetrize::max, counts).filter(EdgeWeights::relative, SelfLoops::drop);
  const auto* dense = std::get_if<DenseView>(&features);
  MatrixBuffer current = dense != nullptr ? upload(backend, *dense)
                                          : prepare(backend, features, Preparation::none, counts).matrix.dense_copy();
  smooth(backend, filter.view(), current, options.steps, monitor);
  deliver(backend, current, out);
}

Partition kmeans(Device& device, const DenseView& points, const KmeansOptions& options,
                 const ProgressCallback& progress) {
  const ThreadLimit threads(device.threads());
  const Monitor monitor(progress);
  Backend& backend = device.backend();
  validate(points, &backend);
  if (options.clusters < 1 || options.clusters > points.rows)
    refuse("k is {}, and must be from 1 to the number of points, {}", options.clusters, points.rows);
  if (points.cols == 0) refuse("the points have no coordinates");
  if (options.restarts < 1 || options.max_iterations < 1) refuse("restarts and max_iterations must be at least 1");

  monitor.report("k-means", 0, 1);
  const KmeansResult found =
      kmeans(backend, upload(backend, points),
             {options.clusters, options.restarts, options.metric, options.seed, options.max_iterations}, monitor);
  Labels numbered = copy_of(backend, found.labels);
  number_largest_first(backend, numbered);
  Partition partition{.clusters = numbered.download(), .inertia = found.inertia, .iterations = found.iterations};
  const Buffer<int32_t> origins = least_by_cluster(backend, numbered, found.labels.data());
  partition.centres = {origins.size(), points.cols, download(backend, gather_rows(backend, found.centres, origins))};
  return partition;
}

NearestRows nearest_neighbours(Device& device, const DenseView& points, const NeighbourOptions& options,
                               const ProgressCallback& progress) {
  const ThreadLimit threads(device.threads());
  const Monitor monitor(progress);
  Backend& backend = device.backend();
  validate(points, &backend);
  if (points.cols == 0) refuse("the points have no coordinates");
  if (options.count < 1 || options.count >= points.rows || options.count > kMostNeighbours) {
    refuse("the number of neighbours is {}, and must be from 1 to {}, and below the number of points, {}",
           options.count, kMostNeighbours, points.rows);
  }
  monitor.report("finding neighbours", 0, 1);
  NeighbourPlan plan{options.count};
  if (options.exact) plan.recall = 1;
  const MatrixBuffer resident = upload(backend, points);
  if (!(longest_length(backend, squared_norms(backend, resident)) < 1e18F))
    refuse("the points are too large for float32");
  const Neighbours found = nearest_neighbours(backend, resident, plan, monitor);
  return {download(backend, found.rows().data, points.rows * options.count),
          {points.rows, options.count, download(backend, found.distances().data, points.rows * options.count)}};
}

}  // namespace smoothcut
