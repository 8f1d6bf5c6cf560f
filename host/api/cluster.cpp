#include "smoothcut/cluster.hpp"

#include "host/input/features.hpp"
#include "host/input/validate.hpp"
#include "host/methods/methods.hpp"
#include "host/score/partition.hpp"
#include "host/score/silhouette.hpp"
#include "host/stages/rows.hpp"

namespace smoothcut {
namespace {

// The methods that learn depend on the features' units. The others take the features as they are.
Preparation preparation(const Options& options) {
  if (std::holds_alternative<Auto>(options.method)) return Preparation::full;
  if (options.prepare != Preparation::automatic) return options.prepare;
  const bool learns = std::holds_alternative<Nasgc>(options.method) || std::holds_alternative<Asgc>(options.method) ||
                      std::holds_alternative<Hole>(options.method);
  return learns ? Preparation::full : Preparation::scale;
}

// The input on the device, shared by all runs.
class Inputs {
 public:
  Inputs(Backend& backend, const Monitor& monitor, const SparseView& adjacency, const FeatureView& features,
         const Options& options, InputCounts& counts)
      : backend_(backend),
        monitor_(monitor),
        raw_features_(features),
        options_(options),
        graph_(undirected(adjacency, options.symmetrize, counts)),
        own_(load(preparation(options), counts)) {}

  Problem problem(uint64_t seed) {
    return {
        backend_, monitor_, graph_, own_.features, options_, seed, [this]() -> const Evidence& { return evidence(); }};
  }
  double unit() const { return own_.unit; }

 private:
  struct Loaded {
    Features features;
    FeatureStatistics statistics;
    double unit;
  };

  // A graph with no features, or only empty ones, is described by its neighbourhoods.
  Loaded load(Preparation how, InputCounts& counts) const {
    PreparedFeatures prepared = prepare(raw_features_, how, counts);
    if (how == Preparation::full && counts.empty_feature_rows == graph_.nodes()) {
      InputCounts ignored;
      prepared = prepare(neighbour_features(graph_, options_.weights).view(), how, ignored);
      prepared.statistics.are_neighbours = true;
    }
    return {Features(backend_, prepared.matrix), std::move(prepared.statistics), prepared.unit};
  }

  const Evidence& evidence() {
    if (evidence_) return *evidence_;
    InputCounts ignored;
    if (preparation(options_) != Preparation::full) full_ = std::make_unique<Loaded>(load(Preparation::full, ignored));
    const Loaded& loaded = full_ ? *full_ : own_;
    const int most =
        options_.clusters == kChooseClusters ? std::get<Auto>(options_.method).max_clusters : options_.clusters;
    evidence_ = std::make_unique<Evidence>(backend_, monitor_, graph_, options_.weights, loaded.features,
                                           loaded.statistics, most);
    return *evidence_;
  }

  Backend& backend_;
  const Monitor& monitor_;
  FeatureView raw_features_;
  const Options& options_;
  Graph graph_;
  Loaded own_;
  std::unique_ptr<Loaded> full_;
  std::unique_ptr<Evidence> evidence_;
};

Sample sample_of(Backend& backend, ConstMatrix embedding) {
  constexpr int64_t kMostNodes = 2048;
  const int64_t count = std::min(embedding.rows, kMostNodes);
  const Buffer<int32_t> nodes = sample_rows(backend, embedding.rows, count, {0, ops::Purpose::pair_sample});
  return {nodes.download(), {count, embedding.cols, download(backend, gather_rows(backend, embedding, nodes))}};
}

}  // namespace

void validate(const SparseView& adjacency, const FeatureView& features, const Options& options) {
  validate(options);
  validate(adjacency, features);
  const auto* automatic = std::get_if<Auto>(&options.method);
  const int clusters =
      automatic != nullptr && options.clusters == kChooseClusters ? automatic->min_clusters : options.clusters;
  if (clusters < 2 || clusters > adjacency.rows) {
    refuse("k is {}, and must be from 2 to the number of nodes, {}", clusters, adjacency.rows);
  }
  if (cols_of(features) == 0 && automatic == nullptr && !std::holds_alternative<SpectralGraph>(options.method)) {
    refuse("the graph has no features, which {} needs; auto and spectral-graph can do without",
           name_of(options.method));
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
  Inputs inputs(backend, monitor, adjacency, features, options, result.input);

  MatrixBuffer embedding;
  double unit = 1;
  for (int index = 0; index < options.runs; ++index) {
    const Problem problem = inputs.problem(options.seed + index);
    Fit found = std::visit([&](const auto& method) { return fit(problem, method); }, options.method);
    Run run{.seed = problem.seed,
            .clusters = largest_first(found.labels),
            .orders = std::move(found.orders),
            .losses = std::move(found.losses),
            .seconds_per_epoch = found.seconds_per_epoch,
            .chosen = std::move(found.chosen),
            .diagnosis = std::move(found.diagnosis),
            .rounds = std::move(found.rounds)};
    run.sizes = cluster_sizes(run.clusters);
    run.modularity = modularity(problem.graph, run.clusters);
    if (options.runs > 1) run.merit = problem.merit(run.clusters);
    if (index == 0 || run.merit > result.best().merit) {
      result.best_run = index;
      embedding = std::move(found.embedding);
      unit = found.embedding_in_feature_units ? inputs.unit() : 1;
    }
    result.runs.push_back(std::move(run));
  }
  result.fit_seconds = stopwatch.seconds();
  result.stage_seconds = monitor.stage_seconds();

  monitor.report("scoring", 0, 1);
  const Silhouette width = silhouette(backend, embedding, result.best().clusters, monitor);
  result.silhouette = width.mean;
  result.silhouette_nodes = width.nodes;
  result.sample = sample_of(backend, embedding);
  if (options.keep_embedding) {
    result.embedding = {embedding.view().rows, embedding.view().cols, download(backend, embedding)};
    for (float& value : result.embedding.values) value = static_cast<float>(value * unit);
  }
  result.peak_device_bytes = backend.peak_bytes();
  return result;
}

}  // namespace smoothcut
