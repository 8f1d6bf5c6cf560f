#include "smoothcut/model.hpp"

#include <algorithm>

#include "host/api/layout.hpp"
#include "host/api/together.hpp"
#include "host/core/refuse.hpp"
#include "host/core/threads.hpp"
#include "host/model/lineage.hpp"
#include "host/model/matching.hpp"
#include "host/model/placement.hpp"
#include "host/model/subsets.hpp"
#include "host/nodes/validate.hpp"

namespace smoothcut {
namespace {

void name_nodes(Model& model, const Names& names) {
  if (!names.nodes.empty() && std::ssize(names.nodes) != model.nodes())
    refuse("there are {} names for {} nodes", names.nodes.size(), model.nodes());
  if (!names.nodes.empty()) model.id_hashes = hash_ids(names, model.nodes());
  model.names.first_node = names.first_node;
  model.names.numbers_are_ids = names.numbers_are_ids;
}

// Returns the number of nodes.
int64_t check_input(Backend& backend, const Layout& layout, const FeatureView& features, const Options& options,
                    const Model& model) {
  const Statistics& statistics = *model.statistics;
  if (statistics.uses_edges && layout.origin() == GraphOrigin::features) {
    refuse("the model was fitted with {}, and this input has neither edges nor coordinates",
           statistics.origin == GraphOrigin::given ? "edges" : "coordinates");
  }
  if (statistics.uses_features() && cols_of(features) != model.columns)
    refuse("there are {} features, and the model was fitted on {}", cols_of(features), model.columns);
  if (backend.ranks() != nullptr) {
    if (statistics.is_aligned) refuse("ranks cannot align batches, which the model was fitted with");
    return validate_blocks(backend, layout, features);
  }
  validate_layout(layout, features, options, &backend);
  if (rows_of(features) == 0) refuse("there are no nodes");
  return rows_of(features);
}

}  // namespace

Model model_of(const Result& result, const Layout& layout, const FeatureView& features, const Names& names,
               Device* device) {
  const Run& run = result.best();
  if (!run.diagnosis || !run.diagnosis->model) refuse("only a fit by the default method leaves a model");
  Model model = *run.diagnosis->model;
  model.tree = run.diagnosis->tree;
  if (rows_of(features) != model.nodes() || cols_of(features) != result.input.features)
    refuse("the features are not those of the fit, which had {} nodes", model.nodes());
  for (int32_t cluster = 0; cluster < std::ssize(run.sizes); ++cluster) model.numbers.push_back(run.number(cluster));
  model.next_number = run.lineage ? run.lineage->next_number : static_cast<int32_t>(run.sizes.size());
  name_nodes(model, names);
  model.names.features = names.features;
  model.columns = cols_of(features);
  model.row_hashes = hash_rows(device, model.nodes(), layout, features, names.features);
  return model;
}

Model model_of(std::span<const int32_t> numbers, const Names& names) {
  if (numbers.empty()) refuse("the earlier clustering has no nodes");
  if (const auto [least, most] = std::ranges::minmax(numbers); least < 0 || most >= kMostNumbers)
    refuse("a cluster has the number {}, and they must be from 0 to {}", least < 0 ? least : most, kMostNumbers - 1);
  Model model{.numbers = {numbers.begin(), numbers.end()}};
  std::ranges::sort(model.numbers);
  model.numbers.erase(std::ranges::unique(model.numbers).begin(), model.numbers.end());
  model.next_number = model.numbers.back() + 1;
  for (const int32_t number : numbers)
    model.tree.leaves.push_back(
        static_cast<int32_t>(std::ranges::lower_bound(model.numbers, number) - model.numbers.begin()));
  Tree::Level& level =
      model.tree.levels.emplace_back(std::vector<int32_t>(model.numbers.size()), std::ssize(model.numbers));
  std::iota(level.of_leaves.begin(), level.of_leaves.end(), 0);
  name_nodes(model, names);
  return model;
}

Result assign(Device& device, const Layout& layout, const FeatureView& features, const Previous& previous,
              bool keep_memberships, const ProgressCallback& progress) {
  const Stopwatch stopwatch;
  const ThreadLimit threads(device.threads());
  const Monitor monitor(progress);
  Backend& backend = device.backend();
  const Model& model = previous.model;
  if (!model.statistics) refuse("the earlier result has no model; it must be fitted again before it can place nodes");
  const Statistics& statistics = *model.statistics;
  backend.reset_peak();
  monitor.report("preparing", 0, 1);
  Options options{.symmetrize = statistics.symmetrize};
  if (layout.origin() == GraphOrigin::coordinates && statistics.neighbours > 0)
    options.neighbours = statistics.neighbours;
  validate(previous, check_input(backend, layout, features, options, model));

  Result result;
  Run& run = result.runs.emplace_back();
  {
    const Labels known = earlier_clusters(backend, previous);
    const int64_t known_nodes = count_placed(backend, known);
    if (known_nodes == 0 && !statistics.uses_features())
      refuse("the edges alone decided the model's clusters, so it can only place nodes beside some that it knows");
    const Arrangement arrangement(backend, layout, options, monitor);
    const std::optional<Graph> graph = arrangement.graph_without_features(rows_of(features), result.input);
    const Share share = graph ? graph->share() : Share(backend, known.size());
    Arrivals arrivals{
        share, statistics.uses_edges ? &*graph : nullptr, {{backend, share.count(), 0}}, layout.batches, known};
    if (statistics.uses_features()) {
      PreparedFeatures prepared = apply_preparation(backend, statistics.recipe, features, result.input, true);
      arrivals.points = points_of(backend, statistics, prepared);
      arrivals.points.described = std::move(prepared.described);
    }
    const Labels labels = place(model, std::move(arrivals), keep_memberships, run.diagnosis.emplace(), monitor);
    run.clusters = labels.download();
    run.sizes = cluster_sizes(backend, labels);
    run.numbers = model.numbers;
    run.lineage = {true, known_nodes, 0, model.nodes() - known_nodes, model.next_number};
    run.diagnosis->structure = statistics.structure;
    result.input.nodes = labels.size();
    result.input.features = cols_of(features);
    result.layout.origin = layout.origin();
    if (graph) run.modularity = graph->modularity(run.clusters);
    if (graph) result.layout = arrangement.account(*graph);
  }
  result.fit_seconds = stopwatch.seconds();
  result.stage_seconds = monitor.stage_seconds();
  result.peak_device_bytes = backend.peak_bytes();
  backend.trim();
  return result;
}

}  // namespace smoothcut
