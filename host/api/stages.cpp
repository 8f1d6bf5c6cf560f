#include "smoothcut/stages.hpp"

#include "host/input/features.hpp"
#include "host/input/graph.hpp"
#include "host/input/validate.hpp"
#include "host/score/partition.hpp"
#include "host/stages/features.hpp"
#include "host/stages/kmeans.hpp"
#include "host/stages/rows.hpp"

namespace smoothcut {

void propagate(Device& device, const SparseView& adjacency, const FeatureView& features, const DenseOutput& out,
               const PropagateOptions& options, const ProgressCallback& progress) {
  const ThreadLimit threads(device.threads());
  const Monitor monitor(progress);
  Backend& backend = device.backend();
  validate(adjacency, features);
  if (options.steps < 0) refuse("steps is {}, and cannot be negative", options.steps);
  if (std::ssize(out.values) != adjacency.rows * cols_of(features))
    refuse("the output has room for {} values, not {} x {}", out.values.size(), adjacency.rows, cols_of(features));

  InputCounts counts;
  const CsrBuffer filter =
      options.filter == Filter::stored
          ? CsrBuffer(backend, adjacency.cols, adjacency.offsets, adjacency.indices, adjacency.values)
          : upload(backend, low_pass_filter(undirected(adjacency, Symmetrize::max, counts), EdgeWeights::relative,
                                            SelfLoops::drop));
  MatrixBuffer current = Features(backend, prepare(features, Preparation::none, counts).matrix).dense_copy();
  MatrixBuffer next(backend, adjacency.rows, cols_of(features));
  for (int step = 0; step < options.steps; ++step) {
    monitor.report("propagating", step, options.steps);
    backend.propagate({filter.view(), current, next});
    std::swap(current, next);
  }
  std::ranges::copy(download(backend, current), out.values.begin());
}

Partition kmeans(Device& device, const DenseView& points, const KmeansOptions& options,
                 const ProgressCallback& progress) {
  const ThreadLimit threads(device.threads());
  const Monitor monitor(progress);
  Backend& backend = device.backend();
  const std::vector<int64_t> no_edges(points.rows + 1);
  validate({points.rows, points.rows, no_edges}, points);
  if (options.clusters < 1 || options.clusters > points.rows)
    refuse("k is {}, and must be from 1 to the number of points, {}", options.clusters, points.rows);
  if (points.cols == 0) refuse("the points have no coordinates");
  if (options.restarts < 1 || options.max_iterations < 1) refuse("restarts and max_iterations must be at least 1");

  monitor.report("k-means", 0, 1);
  const KmeansResult found =
      kmeans(backend, MatrixBuffer(backend, points.rows, points.cols, points.values),
             {options.clusters, options.restarts, options.metric, options.seed, options.max_iterations}, monitor);
  Partition partition{
      .clusters = largest_first(found.labels), .inertia = found.inertia, .iterations = found.iterations};
  std::vector<int32_t> origins(cluster_count(found.labels));
  for (int64_t point = 0; point < points.rows; ++point) origins[partition.clusters[point]] = found.labels[point];
  partition.centres = {std::ssize(origins), points.cols,
                       download(backend, gather_rows(backend, found.centres, Buffer<int32_t>(backend, origins)))};
  return partition;
}

}  // namespace smoothcut
