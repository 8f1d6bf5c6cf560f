#include "smoothcut/cluster.hpp"

#include "host/api/layout.hpp"
#include "host/api/together.hpp"
#include "host/core/refuse.hpp"
#include "host/core/threads.hpp"
#include "host/methods/description.hpp"
#include "host/metrics/silhouette.hpp"
#include "host/model/lineage.hpp"
#include "host/nodes/partition.hpp"
#include "host/nodes/rows.hpp"
#include "host/nodes/validate.hpp"
#include "smoothcut/plan.hpp"

namespace smoothcut {
namespace {

// The input on the device, shared by all runs.
class Inputs {
 public:
  Inputs(Backend& backend, const Monitor& monitor, const Layout& layout, const FeatureView& features,
         const Options& options, const Strategy& strategy, InputCounts& counts)
      : backend_(backend),
        monitor_(monitor),
        raw_features_(features),
        options_(options),
        strategy_(strategy),
        origin_(layout.origin()),
        has_batches_(std::ranges::any_of(layout.batches, [](int32_t batch) { return batch > 0; })),
        arrangement_(backend, layout, options, monitor),
        graph_(arrangement_.graph_without_features(rows_of(features), counts)),
        own_(load(needs_of(options).preparation, counts)) {
    if (!graph_) graph_.emplace(arrangement_.graph_of(own_, counts));
  }

  Problem problem(uint64_t seed, const Previous* previous = nullptr) {
    return {backend_,
            monitor_,
            *graph_,
            own_.matrix,
            options_,
            strategy_,
            seed,
            [this] { return reduced(); },
            [this]() -> const Observed& { return observed(); },
            origin_,
            has_batches_,
            previous};
  }
  const Share& share() const { return graph_->share(); }
  double unit() const { return own_.recipe.unit; }
  LayoutAccount account() const { return arrangement_.account(*graph_); }

 private:
  PreparedFeatures load(Preparation how, InputCounts& counts) const {
    monitor_.poll();
    PreparedFeatures prepared = prepare(backend_, raw_features_, how, counts, strategy_.streamed);
    arrangement_.take_out_offsets(prepared.matrix, graph_);
    return prepared;
  }

  const Reduced* reduced() {
    if (reduced_) return &*reduced_;
    InputCounts ignored;
    if (needs_of(options_).preparation != Preparation::full && !full_) full_.emplace(load(Preparation::full, ignored));
    const PreparedFeatures& prepared = full_ ? *full_ : own_;
    const auto* automatic = std::get_if<Auto>(&options_.method);
    if (!needs_of(options_).features &&
        graph_->share().sum(sum_of(backend_, prepared.described.data(), prepared.matrix.rows())) == 0)
      return nullptr;
    monitor_.report("weighing columns", 0, 1);
    return &reduced_.emplace(backend_, *graph_, prepared,
                             ReducedOptions{strategy_.reduced_width, strategy_.packed, problem(0).weights(),
                                            origin_ == GraphOrigin::features,
                                            automatic == nullptr ? std::vector<std::string>() : automatic->always},
                             monitor_);
  }

  const Observed& observed() {
    if (!observed_) observed_.emplace(backend_, *graph_, problem(0).weights(), reduced(), strategy_, monitor_);
    return *observed_;
  }

  Backend& backend_;
  const Monitor& monitor_;
  FeatureView raw_features_;
  const Options& options_;
  const Strategy& strategy_;
  GraphOrigin origin_;
  bool has_batches_;
  Arrangement arrangement_;
  std::optional<Graph> graph_;
  PreparedFeatures own_;
  std::optional<PreparedFeatures> full_;
  std::optional<Reduced> reduced_;
  std::optional<Observed> observed_;
};

// Counts what the host holds against the back end's limit, for one scope, and then gives back what was freed.
class Reservation {
 public:
  Reservation(Backend& backend, int64_t bytes) : backend_(backend) { backend.reserve(bytes); }
  Reservation(const Reservation&) = delete;
  Reservation& operator=(const Reservation&) = delete;
  ~Reservation() {
    backend_.reserve(0);
    backend_.trim();
  }

 private:
  Backend& backend_;
};

void check_job(const Layout& layout, const FeatureView& features, const Options& options, Backend* device) {
  validate(options);
  int64_t nodes = rows_of(features);
  if (device != nullptr && device->ranks() != nullptr) {
    const bool runs =
        with_description(options.method, [](const auto& told, const auto&) { return told.runs_on_ranks; });
    if (!runs) refuse("{} does not run on ranks; auto, nasgc and agc do", name_of(options.method));
    nodes = validate_blocks(*device, layout, features);
  } else {
    validate_layout(layout, features, options, device);
  }
  const auto* automatic = std::get_if<Auto>(&options.method);
  const int clusters =
      automatic != nullptr && options.clusters == kChooseClusters ? automatic->min_clusters : options.clusters;
  if (clusters < 2 || clusters > nodes) {
    refuse("k is {}, and must be from 2 to the number of nodes, {}", clusters, nodes);
  }
  if (automatic != nullptr && int64_t{clusters} * automatic->min_size > nodes)
    refuse("{} clusters of min_size {} need more than the {} nodes", clusters, automatic->min_size, nodes);
  if (cols_of(features) == 0 && needs_of(options).features) {
    refuse("the graph has no features, which {} needs; auto and spectral-graph can do without",
           name_of(options.method));
  }
}

Strategy checked_strategy(Backend& backend, const Layout& layout, const FeatureView& features, const Options& options) {
  check_job(layout, features, options, &backend);
  const Survey input = survey(backend, layout, features, options);
  Strategy strategy;
  together(backend, [&] { strategy = choose_strategy(backend, input, options); });
  return strategy;
}

// The silhouette and the sample, from the rows that `scored_rows` names.
void score_embedding(Backend& backend, ConstMatrix rows, const Monitor& monitor, Result& result) {
  constexpr int64_t kMostSampled = 2048;
  const std::vector<int32_t> nodes = scored_rows(backend, result.input.nodes).download();
  std::vector<int32_t> labels(nodes.size());
  std::ranges::transform(nodes, labels.begin(), [&](int32_t node) { return result.best().clusters[node]; });
  result.silhouette = silhouette(backend, rows, largest_first(labels), monitor);
  result.silhouette_nodes = rows.rows;

  const Buffer<int32_t> chosen =
      sample_rows(backend, rows.rows, std::min(rows.rows, kMostSampled), {0, ops::Purpose::pair_sample});
  for (const int32_t row : chosen.download()) result.sample.nodes.push_back(nodes[row]);
  result.sample.points = {chosen.size(), rows.cols, download(backend, gather_rows(backend, rows, chosen))};
}

Result fit(Device& device, const Layout& layout, const FeatureView& features, const Options& options,
           const Previous* previous, const ProgressCallback& progress) {
  const Stopwatch stopwatch;
  const ThreadLimit threads(device.threads());
  const Monitor monitor(progress);
  Backend& backend = device.backend();
  backend.reset_peak();
  monitor.report("preparing", 0, 1);
  const Strategy strategy = checked_strategy(backend, layout, features, options);
  if (previous != nullptr) validate(*previous, Share::of_input(backend, rows_of(features)).total());
  const Reservation reservation(backend, strategy.reserved_bytes);

  Result result;
  Inputs inputs(backend, monitor, layout, features, options, strategy, result.input);
  MatrixBuffer embedding;
  double unit = 1;
  for (int index = 0; index < options.runs; ++index) {
    const Problem problem = inputs.problem(options.seed + index, previous);
    Fit found = with_description(options.method,
                                 [&](const auto& described, const auto& own) { return described.fit(problem, own); });
    found.embedding = problem.wanted_rows(std::move(found.embedding));
    number_largest_first(backend, found.labels);
    Run run{.seed = problem.seed,
            .clusters = found.labels.download(),
            .sizes = cluster_sizes(backend, found.labels),
            .orders = std::move(found.orders),
            .losses = std::move(found.losses),
            .seconds_per_epoch = found.seconds_per_epoch,
            .chosen = std::move(found.chosen),
            .diagnosis = std::move(found.diagnosis),
            .rounds = std::move(found.rounds)};
    if (previous != nullptr) trace_lineage(backend, *previous, found.labels, run);
    std::ranges::move(describe(strategy, options), std::back_inserter(run.chosen));
    run.modularity = problem.graph.modularity(run.clusters);
    if (options.runs > 1) run.merit = found.merit ? *found.merit : problem.merit(found.labels);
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
  result.layout = inputs.account();
  if (options.keep_embedding) {
    result.embedding = {embedding.view().rows, embedding.view().cols, download(backend, embedding)};
    for (float& value : result.embedding.values) value = static_cast<float>(value * unit);
    embedding = gather_rows(backend, embedding, own_scored_rows(inputs.share()));
  }
  score_embedding(backend, inputs.share().joined(std::move(embedding)), monitor, result);
  result.peak_device_bytes = backend.peak_bytes();
  return result;
}

}  // namespace

void validate(const Layout& layout, const FeatureView& features, const Options& options) {
  check_job(layout, features, options, nullptr);
}

Plan plan(Device& device, const Layout& layout, const FeatureView& features, const Options& options) {
  const ThreadLimit threads(device.threads());
  const Strategy strategy = checked_strategy(device.backend(), layout, features, options);
  return {strategy.peak_bytes, device.backend().memory_limit(), describe(strategy, options)};
}

Result cluster(Device& device, const Layout& layout, const FeatureView& features, const Options& options,
               const ProgressCallback& progress) {
  return fit(device, layout, features, options, nullptr, progress);
}

Result cluster(Device& device, const Layout& layout, const FeatureView& features, const Options& options,
               const Previous& previous, const ProgressCallback& progress) {
  if (!std::holds_alternative<Auto>(options.method))
    refuse("only the default method can go on from an earlier result, and this is {}", name_of(options.method));
  return fit(device, layout, features, options, &previous, progress);
}

}  // namespace smoothcut
