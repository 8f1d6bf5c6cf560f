#include "smoothcut/cluster.hpp"

#include "host/input/features.hpp"
#include "host/input/validate.hpp"
#include "host/methods/methods.hpp"
#include "host/score/partition.hpp"
#include "host/score/silhouette.hpp"

namespace smoothcut {
namespace {

// A sensor's inputs and loss depend on the features' units. The other methods take the features as they are.
Preparation preparation(const Options& options) {
  if (options.prepare != Preparation::automatic) return options.prepare;
  const bool has_sensor = std::holds_alternative<Nasgc>(options.method) || std::holds_alternative<Asgc>(options.method);
  return has_sensor ? Preparation::full : Preparation::scale;
}

}  // namespace

void validate(const SparseView& adjacency, const FeatureView& features, const Options& options) {
  validate(options);
  validate(adjacency, features);
  if (options.clusters < 2 || options.clusters > adjacency.rows) {
    refuse("k is {}, and must be from 2 to the number of nodes, {}", options.clusters, adjacency.rows);
  }
  if (cols_of(features) == 0 && !std::holds_alternative<SpectralGraph>(options.method)) {
    refuse("the graph has no features, which {} needs; spectral-graph uses the edges alone", name_of(options.method));
  }
}

Result cluster(Device& device, const SparseView& adjacency, const FeatureView& features, const Options& options,
               const ProgressCallback& progress) {
  const Stopwatch stopwatch;
  const ThreadLimit threads(device.threads());
  const Monitor monitor(progress);
  Backend& backend = device.backend();
  backend.reset_peak();
  validate(adjacency, features, options);

  Result result;
  monitor.report("preparing", 0, 1);
  const Graph graph = undirected(adjacency, options.symmetrize, result.input);
  PreparedFeatures prepared = prepare(features, preparation(options), result.input);
  const Features on_device(backend, std::exchange(prepared.matrix, {}));

  MatrixBuffer embedding;
  double unit = 1;
  for (int index = 0; index < options.runs; ++index) {
    const Problem problem{backend, monitor, graph, on_device, options, options.seed + index};
    Fit found = std::visit([&](const auto& method) { return fit(problem, method); }, options.method);
    Run run{.seed = problem.seed,
            .clusters = largest_first(found.labels),
            .orders = std::move(found.orders),
            .losses = std::move(found.losses),
            .seconds_per_epoch = found.seconds_per_epoch,
            .chosen = std::move(found.chosen)};
    run.sizes = cluster_sizes(run.clusters);
    run.modularity = modularity(graph, run.clusters);
    run.merit = problem.merit(run.clusters);
    if (index == 0 || run.merit > result.best().merit) {
      result.best_run = index;
      embedding = std::move(found.embedding);
      unit = found.embedding_in_feature_units ? prepared.unit : 1;
    }
    result.runs.push_back(std::move(run));
  }
  result.fit_seconds = stopwatch.seconds();

  monitor.report("scoring", 0, 1);
  const Silhouette width = silhouette(backend, embedding, result.best().clusters, monitor);
  result.silhouette = width.mean;
  result.silhouette_nodes = width.nodes;
  if (options.keep_embedding) {
    result.embedding = {embedding.view().rows, embedding.view().cols, download(backend, embedding)};
    for (float& value : result.embedding.values) value = static_cast<float>(value * unit);
  }
  result.peak_device_bytes = backend.peak_bytes();
  return result;
}

}  // namespace smoothcut
