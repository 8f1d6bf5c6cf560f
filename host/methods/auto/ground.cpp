#include "host/methods/auto/ground.hpp"

#include <algorithm>

#include "host/clustering/structure.hpp"
#include "host/graph/neighbours.hpp"
#include "host/nodes/rows.hpp"

namespace smoothcut {
namespace {

// In a smaller graph even plain clusters can fail the tests of structure, so failing does not show that edges are
// noise.
constexpr int64_t kTestableNodes = 64;

}  // namespace

Ground::Ground(const Problem& problem, const Structure* known)
    : problem_(problem),
      backend_(problem.backend),
      climbs_(known == nullptr),
      derived_(problem.origin == GraphOrigin::features) {
  const Reduced* features = problem.reduced();
  if (features != nullptr) {
    const PreparedFeatures& prepared = features->prepared();
    structure_.features = feature_excess(backend_, prepared.matrix, prepared.statistics.variances, features->features(),
                                         features->principal_axes(false, 16), features->axis_rows());
    structure_.shared = features->say().excess;
  }
  if (features == nullptr || features->are_related()) {
    climb_graph(problem.observed(), features != nullptr && !derived_);
  } else {
    climb_graph(own_.emplace(backend_, problem.graph, problem.weights(), nullptr, problem.strategy, problem.monitor),
                false);
  }
  prepare_clarity();
  if (!derived_ && climbs_) test_edges();
  if (!derived_ && !climbs_) structure_.edges = known->edges;

  const Csr& given = plain_->graph;
  const bool is_untestable = given.cols < kTestableNodes && (given.all_entries() - given.cols) / 2 >= given.cols;
  const bool edges_are_noise = structure_.edges <= 1 && (!is_untestable || structure_.features > 1);
  if (features != nullptr && !features->are_related() && edges_are_noise) {
    derived_ = true;
    faint_clusters_ = 0;
    clarity_.reset();
    own_.reset();
    const NeighbourPlan plan{.count = usual_neighbours(problem.graph.nodes())};
    neighbours_.emplace(neighbour_graph(problem.graph.share(), features->scores(nullptr), plan, problem.monitor));
    climb_graph(own_.emplace(backend_, *neighbours_, EdgeWeights::binary, features, problem.strategy, problem.monitor),
                false);
  }
  // Groups that lie apart need no direction of more than usual variance.
  if (derived_) structure_.features = std::max(structure_.features, component_excess(observed_->components()));
  if (observed_->features() == nullptr) return;
  say_ = derived_ || structure_.edges <= 1 ? 1 : features->say().features;
  prepare_clarity();
}

void Ground::climb_graph(const Observed& observed, bool weighs) {
  observed_ = &observed;
  const Graph& graph = observed.graph();
  adjacency_ = graph.adjacency(observed.weights());
  plain_.emplace(backend_, adjacency_.view());
  if (observed.features() != nullptr) {
    points_ = mean_of_orders(observed.signal(observed.random_walk(), kLeadingColumns), kPointOrder);
    if (observed.features()->are_words()) normalise_rows(backend_, points_);
  }
  if (!climbs_) return;
  if (weighs) {
    weighted_ = weigh_by_likeness(backend_, adjacency_.view(), points_);
    weighted_links_.emplace(backend_, weighted_.view());
  }
  rungs_ = climb(backend_, links(), {.seed = problem_.seed}, problem_.monitor);
}

void Ground::prepare_clarity() {
  const Buffer<int32_t>& sample = observed_->sample();
  Buffer<int64_t> degrees(backend_, sample.size());
  backend_.for_each(sample.size(), ops::GatherAmounts{plain_->degrees.data(), sample.data(), degrees.data()});
  clarity_.emplace(backend_, observed_->of_sample(), std::move(degrees),
                   say_ > 0 ? features()->scores(&sample, kLeadingColumns) : MatrixBuffer(), say_);
}

void Ground::test_edges() {
  problem_.monitor.report("testing structure", 0, 1);
  structure_.edges = component_excess(observed_->components());
  double highest = -1;
  const Rung* best = &rungs_.front();
  for (const Rung& rung : rungs_) {
    const Cohesion cohesion = clarity_->cohesion(look_up(backend_, observed_->reached(), rung.labels));
    if (cohesion.modularity() <= highest) continue;
    highest = cohesion.modularity();
    best = &rung;
    edge_clarity_ = highest / std::max(1 - cohesion.chance, 1e-9) * rung.persistence;
  }
  const Compression code = compression(backend_, *plain_, best->labels);
  structure_.edges = std::max(structure_.edges, code.saved / code.cost);
  edges_compress_ = structure_.edges > 1;
  if (edges_compress_) return;

  // Features with less than half a say cannot tell the number of clusters.
  const bool counts = features() == nullptr || features()->say().features < 0.5;
  const std::vector<double> ratios = graph_spectrum(backend_, observed_->graph(), observed_->weights(),
                                                    {.rank = counts ? 16 : 2, .max_iterations = 4}, problem_.monitor)
                                         .ratios;
  structure_.edges = std::max(structure_.edges, ratios.at(1));
  if (structure_.edges <= 1) edge_clarity_ = 0;
  const int64_t standing = std::ranges::count_if(ratios, [](double ratio) { return ratio > 1; });
  if (counts && standing > 1 && standing < std::ssize(ratios)) faint_clusters_ = standing;
}

// A value that stands alone, as a category does, explains any cluster that was made from it.
BlockModelOptions Ground::model() const {
  if (features() == nullptr || derived_ || structure_.edges <= 1) return {.say = say_};
  const double correlation = std::min(1.0, std::ranges::max(features()->say().parts));
  return {.say = say_ * std::pow(correlation, 1 / features()->values_per_node())};
}

double Ground::clarity_of(const Labels& labels) const {
  Labels reached = look_up(backend_, observed_->reached(), labels);
  backend_.for_each(reached.size(), ops::PlaceRest{Buffer<int32_t>::zeros(backend_, reached.size()).data(),
                                                   static_cast<int32_t>(reached.count++), reached.data()});
  return (*clarity_)(reached);
}

}  // namespace smoothcut
