#include "host/methods/auto/search.hpp"

#include <algorithm>
#include <map>

#include "host/clustering/planted_model.hpp"
#include "host/clustering/structure.hpp"
#include "host/clustering/tree.hpp"
#include "host/nodes/rows.hpp"
#include "host/sensor/sweep.hpp"

namespace smoothcut {
namespace {

// These were chosen on the benchmark graphs and on planted ones.
struct ChoiceOptions {
  /// Cuts are compared across a 16-fold range of orders, and a rung across one doubling of the resolution. Against a
  /// cut, its persistence therefore counts four times.
  double doublings = 4;
  double decisive = 0.98;  ///< A rung that persists this well is taken as it is, where a search would be costly.
  double trusted = 0.9;    ///< Above this, k-means is not tried for many clusters.
  double merit_margin =
      0.03;                  ///< By which the ladder's partition must lead the cuts, which follow the features better.
  double speck = 0.01;       ///< Of a typical cluster. A smaller one is left to the finer levels.
  double faint_merit = 0.5;  ///< Below this, the graph's own spectrum is cut too.
  double clear_edges = 0.6;  ///< No columns were seen to be clearer than such edges, so they are not tested.
  double slight_change = 0.8;  ///< Where the columns lead, refining must keep this adjusted Rand index with the cut.
};
constexpr ChoiceOptions kChoice;

class Search {
 public:
  Search(const Problem& problem, const Ground& ground, const Auto& options)
      : problem_(problem),
        backend_(problem.backend),
        monitor_(problem.monitor),
        ground_(ground),
        observed_(ground.observed()),
        options_(options),
        nodes_(observed_.graph().nodes()),
        clusters_(problem.options.clusters) {
    found_.fit.embedding_in_feature_units = false;
    found_.model = ground.model();
  }

  Found run() && {
    const bool chooses = clusters_ == kChooseClusters;
    if (chooses) {
      choose_rung();
    } else {
      cut_ladder_at(clusters_);
    }
    // A rung that has just the given number of clusters needs less proof.
    const double enough = chooses ? kChoice.decisive : kChoice.trusted;
    const bool is_settled = tree_.is_a_rung && tree_.persistence >= enough && observed_.is_sample() && !trains();
    if (!is_settled && !let_columns_lead(chooses) && (!chooses || choose_count())) {
      compare_cuts();
    } else if (!found_.columns_lead) {
      take_tree();
    }
    found_.scores.assign(scores_.begin(), scores_.end());
    return std::move(found_);
  }

 private:
  // Then the planted model refines, since the full one would sort the nodes by their degrees.
  bool edges_are_clear() const { return ground_.features() == nullptr && ground_.edges_compress(); }
  bool trains() const { return options_.epochs.value_or(0) > 0 && ground_.features() != nullptr; }
  int64_t most_clusters() const {
    return std::min<int64_t>(options_.max_clusters.value_or(nodes_), nodes_ / options_.min_size);
  }
  CountOptions count_options() const {
    // A cluster needs some nodes in the sample.
    const int64_t most = std::min({most_clusters(), kMostCut, observed_.sample().size() / 8});
    return {options_.min_clusters, std::max<int64_t>(most, options_.min_clusters), ground_.features()->are_words(),
            problem_.seed};
  }
  SearchOptions search_options() const {
    return {clusters_, found_.model, options_.refine && !edges_are_clear(),
            static_cast<double>(options_.min_size) / static_cast<double>(nodes_)};
  }
  // Smoothing along a graph that was made from the features changes little, so there the cuts agree as easily as rungs.
  double tree_score_against_cuts() const {
    return tree_score_ * std::pow(tree_.persistence, ground_.graph_is_derived() ? 0 : kChoice.doublings - 1);
  }
  void note_score(int64_t clusters, double score) {
    double& held = scores_[static_cast<int>(clusters)];
    held = std::max(held, score);
  }

  void cut_ladder_at(int64_t clusters) {
    tree_ = cut_ladder(backend_, ground_.links(), observed_.components(), ground_.rungs(), clusters, options_.min_size,
                       monitor_);
    tree_score_ = ground_.clarity_of(tree_.labels) * tree_.persistence;
  }

  Labels without_specks(const Rung& rung) const {
    Labels labels = copy_of(backend_, rung.labels);
    const double size = typical_size(cluster_sizes(backend_, labels));
    drop_strays(backend_, observed_.components(), least_component(observed_.components(), size), labels);
    keep_clusters(backend_, labels, std::max<int64_t>({options_.min_size, 2, whole(size * kChoice.speck)}));
    return labels;
  }

  // The modularity joins small clusters that are clearly apart. So of rungs that nearly agree, the shortest description
  // of the edges decides.
  void undo_needless_joins(const Rung* rung) {
    const auto shortening = [&](const Rung* of) {
      const Compression code = compression(backend_, ground_.plain(), of->labels);
      return code.saved - code.cost;
    };
    for (; rung != ground_.rungs().data(); --rung) {
      Labels finer = without_specks(rung[-1]);
      if (finer.count > most_clusters() || agreement_of(backend_, rung[-1].labels, rung->labels) < kChoice.trusted)
        break;
      if (finer.count <= tree_.labels.count) continue;
      if (shortening(rung - 1) <= shortening(rung)) break;
      scores_.erase(static_cast<int>(tree_.labels.count));
      tree_.labels = std::move(finer);
      note_score(tree_.labels.count, tree_score_);
    }
  }

  // The best rung within the bounds, or else the ladder's cut at the bound that is nearest to the best of all.
  void choose_rung() {
    std::pair<double, int64_t> outside{-1, options_.min_clusters};
    const Rung* best = nullptr;
    for (const Rung& rung : ground_.rungs()) {
      Labels labels = without_specks(rung);
      if (labels.count == 0) continue;
      const double score = ground_.clarity_of(labels) * rung.persistence;
      if (labels.count < options_.min_clusters || labels.count > most_clusters()) {
        outside = std::max(outside, {score, std::clamp<int64_t>(labels.count, options_.min_clusters, most_clusters())});
        continue;
      }
      note_score(labels.count, score);
      if (score <= tree_score_) continue;
      tree_score_ = score;
      tree_ = {std::move(labels), rung.persistence, true};
      best = &rung;
    }
    if (best != nullptr && best->persistence >= kChoice.decisive) undo_needless_joins(best);
    if (outside.first > tree_score_ || tree_score_ < 0) {
      TreeCut rung = std::move(tree_);
      const double rung_score = tree_score_;
      cut_ladder_at(outside.second);
      note_score(tree_.labels.count, tree_score_);
      if (rung_score > tree_score_) std::tie(tree_, tree_score_) = std::pair(std::move(rung), rung_score);
    }
    clusters_ = tree_.labels.count;
  }

  // Whether some cut of the embeddings is better than the ladder's partition.
  bool choose_count() {
    if (ground_.faint_clusters() >= options_.min_clusters && ground_.faint_clusters() <= most_clusters()) {
      cut_ladder_at(clusters_ = ground_.faint_clusters());
      scores_.clear();
      return true;
    }
    if (ground_.features() == nullptr || options_.min_clusters > kFewClusters) return false;
    std::vector<ConstMatrix> embeddings;
    for (int32_t order = 1; order <= search_options().always_tried; order *= 2)
      embeddings.push_back(smoothings().mean(order));
    const auto score = [&](std::span<const Labels> cuts) {
      double best = 0;
      for (const Labels& labels : cuts) best = std::max(best, ground_.clarity()(labels));
      return best * repeatability(backend_, cuts);
    };
    const CountOptions counts = count_options();
    const CountScores scores = score_counts(backend_, embeddings, observed_.core(std::max<int64_t>(8, counts.fewest)),
                                            score, counts, monitor_);
    for (const auto& [k, value] : scores) note_score(k, value);
    const auto [k, best] = std::ranges::max(scores, {}, &CountScores::value_type::second);
    if (best <= tree_score_against_cuts()) return trains();
    scores_ = {scores.begin(), scores.end()};
    cut_ladder_at(clusters_ = k);
    return true;
  }

  // Measurements that form clearer clusters than the edges do are cut as they are. The edges then only help to refine.
  bool let_columns_lead(bool chooses) {
    const Reduced* features = ground_.features();
    if (features == nullptr || ground_.graph_is_derived() || !features->are_measured() || trains() ||
        (chooses ? options_.min_clusters : clusters_) > kFewClusters)
      return false;
    const MatrixBuffer points = features->scores(&observed_.sample());
    const std::span deviations = std::span(features->axes().deviations()).first(points.view().cols);
    std::map<int64_t, double> tightness;
    const auto score = [&](std::span<const Labels> cuts) {
      const double agreement = repeatability(backend_, cuts);
      tightness[cuts[0].count] = agreement * tightness_beyond_gaussian(backend_, points, deviations, cuts[0]);
      return agreement * ground_.clarity().explained(cuts[0]);
    };
    if (ground_.edge_clarity() > kChoice.clear_edges) return false;
    CountOptions counts = count_options();
    if (!chooses) counts.fewest = counts.most = clusters_;
    const CountScores scores = score_counts(backend_, std::array<ConstMatrix, 2>{points, points},
                                            singletons(backend_, points.view().rows).values, score, counts, monitor_);
    const int k = std::ranges::max(scores, {}, &CountScores::value_type::second).first;
    if (tightness[k] <= ground_.edge_clarity()) return false;

    if (chooses) scores_ = {scores.begin(), scores.end()};
    clusters_ = k;
    found_.columns_lead = true;
    SearchOptions search = search_options();
    search.trial_rounds = 0;
    Candidates candidates = observed_.candidates(search);
    MatrixBuffer embedding = features->features().dense_copy();
    for (const bool by_direction : {false, true})
      candidates.enter_cuts(observed_.reached_rows(embedding), by_direction, problem_.seed);
    Labels cut = observed_.leader(candidates, embedding);
    take_cut(candidates, copy_of(backend_, cut), std::move(embedding), "features", 0);
    if (ground_.edge_clarity() > 0 && agreement_of(backend_, cut, found_.fit.labels) < kChoice.slight_change)
      found_.fit.labels = std::move(cut);
    return true;
  }

  struct Finalist {
    Candidates candidates;
    Candidates::Rated rated{};
    MatrixBuffer embedding{};
    std::string_view source{};
    int32_t order = 0;
  };

  void finish(Finalist& finalist) {
    monitor_.report("refining", 0, 1);
    Labels leader = observed_.leader(finalist.candidates, finalist.embedding);
    finalist.embedding = problem_.wanted_rows(std::move(finalist.embedding));
    finalist.rated = finalist.candidates.finalist(*observed_.of_all(), std::move(leader));
  }

  Finalist cut_spectrum() {
    Finalist best{.candidates = observed_.candidates(search_options()), .source = "graph spectrum"};
    best.embedding = graph_spectrum(backend_, observed_.graph(), observed_.weights(),
                                    {.rank = clusters_, .seed = problem_.seed, .max_iterations = 4}, monitor_)
                         .embedding;
    best.candidates.enter_cuts(observed_.reached_rows(best.embedding), true, problem_.seed);
    finish(best);
    return best;
  }

  Finalist cut_features() {
    Finalist best{.candidates = observed_.candidates(search_options()), .source = "mean of orders"};
    best.order = calibrate(smoothings(), best.candidates, ground_.features()->are_words(), problem_.seed, monitor_);
    const bool is_at_hand = best.candidates.are_all() && ground_.plain().share.is_whole() && !trains();
    if (is_at_hand) best.embedding = smoothings().take(best.order);
    std::vector<MatrixBuffer> layers = std::move(smoothings()).layers();
    smoothings_.reset();
    const Signal signal = observed_.signal(walk_);
    std::optional<SensorParameters> sensor;
    if (trains()) {
      sensor = train_sensor(problem_, observed_, layers, signal.width(), best.order, options_.epochs.value_or(0),
                            best.candidates, found_.fit);
    }
    layers.clear();
    if (sensor) {
      Swept swept = sweep(signal, *sensor, false);
      best.embedding = std::move(swept.embedding);
      best.source = "sensor";
      found_.fit.orders = std::move(swept.orders);
    } else if (!is_at_hand) {
      best.embedding = mean_of_orders(signal, best.order);
    }
    walk_ = {};
    finish(best);
    return best;
  }

  void compare_cuts() {
    if (!are_few(clusters_, problem_.options)) {
      compare_many();
      return;
    }
    Finalist first = ground_.features() == nullptr ? cut_spectrum() : cut_features();
    std::optional<Finalist> second;
    // Smoothing features that tell the clusters apart spans what the spectrum would.
    if (ground_.features() != nullptr && !ground_.graph_is_derived() &&
        (first.rated.rank.second < kChoice.faint_merit || first.embedding.view().cols + 1 < clusters_))
      second.emplace(cut_spectrum());
    Finalist& best = second && second->rated.rank > first.rated.rank ? *second : first;

    const double agreement = repeatability(backend_, first.candidates.plain_cuts());
    const bool tree_wins =
        prefers_tree(best.candidates.rate(*observed_.of_all(), placed_tree()), best.rated, agreement);
    if (tree_wins || &best != &first) found_.fit.orders.clear();
    if (!tree_wins) {
      take_cut(best.candidates, std::move(best.rated.labels), std::move(best.embedding), best.source, best.order);
      return;
    }
    if (ground_.features() == nullptr) found_.fit.embedding = std::move(best.embedding);
    take_tree();
  }

  bool prefers_tree(const Candidates::Rated& tree, const Candidates::Rated& cut, double cut_agreement) const {
    // Equal rows are not split.
    if (ground_.graph_is_derived() && options_.min_size == 1 && cut.rank.first < clusters_) return false;
    if (tree.rank.first != cut.rank.first) return tree.rank.first > cut.rank.first;
    // The merit would count features twice that the graph was made from, and would follow the degrees of a bare graph.
    if (ground_.graph_is_derived() || edges_are_clear())
      return modularity(backend_, ground_.plain(), tree.labels) > modularity(backend_, ground_.plain(), cut.labels);
    if (ground_.features() == nullptr || !options_.always.empty()) return tree.rank > cut.rank;
    return tree.rank.second > cut.rank.second + kChoice.merit_margin ||
           tree_score_against_cuts() > ground_.clarity_of(cut.labels) * cut_agreement;
  }

  // Too many clusters for the full model: one k-means, refined as the ladder's partition is.
  void compare_many() {
    smoothings_.reset();
    if (ground_.features() == nullptr || tree_.persistence >= kChoice.trusted || options_.min_size > 1) {
      take_tree();
      return;
    }
    const KmeansPlan plan{
        .clusters = static_cast<int32_t>(clusters_), .restarts = 1, .seed = problem_.seed, .max_iterations = 16};
    Labels cut = cluster_by_sample(ground_.plain().share, ground_.points(), 32 * clusters_, plan, monitor_);
    keep_clusters(backend_, cut);
    refine_sparsely(backend_, ground_.plain(), observed_.white(nullptr), cut, options_.refine ? 2 : 0, problem_.seed,
                    monitor_);
    if (cut.count >= tree_.labels.count && ground_.clarity_of(cut) > ground_.clarity_of(tree_.labels))
      tree_.labels = std::move(cut);
    take_tree();
  }

  Smoothings& smoothings() {
    if (smoothings_) return *smoothings_;
    walk_ = observed_.random_walk();
    return smoothings_.emplace(observed_.smoothings(walk_, trains() ? problem_.strategy.stored_orders : 0));
  }
  Labels placed_tree() const {
    Labels labels = copy_of(backend_, tree_.labels);
    place_all(backend_, ground_.links(), observed_.components(), ground_.points(), labels, monitor_);
    return labels;
  }

  void describe(std::string_view source, int32_t order) {
    if (found_.fit.orders.empty()) found_.fit.orders.assign(nodes_, order);
    found_.fit.chosen = {{"k", clusters_}, {"order", int64_t{order}}, {"embedding", std::string(source)}};
  }

  void take_cut(const Candidates& candidates, Labels labels, MatrixBuffer embedding, std::string_view source,
                int32_t order) {
    found_.fit.embedding = problem_.wanted_rows(std::move(embedding));
    found_.fit.labels = candidates.refine_further(*observed_.of_all(), std::move(labels));
    for (const Labels& cut : candidates.plain_cuts()) found_.peers.push_back(copy_of(backend_, cut));
    found_.peers_are_sampled = true;
    if (found_.peers.size() == 1) found_.peers.front() = look_up(backend_, observed_.reached(), tree_.labels);
    describe(source, order);
  }

  void take_tree() {
    monitor_.report("refining", 0, 1);
    smoothings_.reset();
    walk_ = {};
    Labels labels = placed_tree();
    if (options_.refine && !ground_.graph_is_derived()) {
      if (!are_few(labels.count, problem_.options) || edges_are_clear()) {
        refine_sparsely(backend_, ground_.plain(), observed_.white(nullptr), labels, 4, problem_.seed, monitor_);
      } else {
        labels = observed_.candidates(search_options()).refine_further(*observed_.of_all(), std::move(labels));
      }
    }
    // As for the persistence, of the rungs beside the nearest the more alike: the other may lie at another scale.
    const std::vector<Rung>& rungs = ground_.rungs();
    std::vector<double> agreements;
    agreements.reserve(rungs.size());
    for (const Rung& rung : rungs) agreements.push_back(agreement_of(backend_, labels, rung.labels));
    const int64_t nearest = std::ranges::max_element(agreements) - agreements.begin();
    const bool is_last = nearest + 1 == std::ssize(rungs);
    const int64_t beside =
        is_last || (nearest > 0 && agreements[nearest - 1] > agreements[nearest + 1]) ? nearest - 1 : nearest + 1;
    if (beside >= 0) found_.peers.push_back(copy_of(backend_, rungs[beside].labels));
    found_.fit.labels = std::move(labels);
    describe("tree", ground_.features() == nullptr ? 0 : Ground::kPointOrder);
  }

  const Problem& problem_;
  Backend& backend_;
  const Monitor& monitor_;
  const Ground& ground_;
  const Observed& observed_;
  const Auto& options_;
  int64_t nodes_;
  int64_t clusters_;
  TreeCut tree_;
  double tree_score_ = -1;
  std::map<int, double> scores_;
  CsrBuffer walk_;
  std::optional<Smoothings> smoothings_;
  Found found_;
};

}  // namespace

Found search(const Problem& problem, const Ground& ground, const Auto& options) {
  return Search(problem, ground, options).run();
}

}  // namespace smoothcut
