#include "host/methods/auto/update.hpp"

#include <algorithm>

#include "host/clustering/planted_model.hpp"
#include "host/model/births.hpp"
#include "host/model/centres.hpp"
#include "host/model/drift.hpp"
#include "host/model/lineage.hpp"
#include "host/model/statistics.hpp"
#include "host/model/subsets.hpp"
#include "host/nodes/rows.hpp"
#include "host/smoothing/walk.hpp"

namespace smoothcut {
namespace {

struct UpdateOptions {
  double least_known = 0.2;  ///< Of the nodes. With fewer, the fit starts afresh.
  /// The nats by which the evidence against a node's cluster must have grown. On the word graphs, from 0.25 to 3 moved
  /// the share of the nodes that keep their cluster by 0.02, and the ARI by 0.01.
  float margin = 2;
  float blind_margin = 6;     ///< If the earlier evidence is not known.
  double mostly_known = 0.9;  ///< With fewer, the new nodes settle before the clusters are examined.
  int rounds = 8;
};
constexpr UpdateOptions kUpdate;
constexpr uint8_t kMostDoubt = 255;

class Updater {
 public:
  Updater(const Problem& problem, const Ground& ground, const Auto& options)
      : problem_(problem),
        backend_(problem.backend),
        monitor_(problem.monitor),
        ground_(ground),
        links_(ground.plain()),
        share_(links_.share),
        options_(options),
        previous_(*problem.previous),
        before_(previous_.model.statistics.get()),
        order_(before_ != nullptr             ? before_->order
               : ground.features() != nullptr ? Ground::kPointOrder
                                              : 0),
        earlier_(earlier_clusters(backend_, previous_)),
        model_(ground.model()) {}

  std::optional<Updated> run() && {
    const double known_share =
        static_cast<double>(count_placed(backend_, earlier_)) / static_cast<double>(share_.total());
    if (known_share < kUpdate.least_known) return {};
    carry_over();
    if (earlier_.count < 2) return {};
    monitor_.report("placing", 0, 1);
    guess(known_share);
    const double before = previous_.model.tree.levels[previous_.model.tree.chosen].modularity;
    const std::shared_ptr<const Observations> whole = ground_.observed().of_all();
    const Weigher weigh = weigher_of(problem_, *whole, links_, model_);
    if (known_share < kUpdate.mostly_known) settle(share_, weigh, {earlier_}, kUpdate.rounds, labels_);

    homes_ = copy_of(backend_, earlier_);
    if (problem_.options.clusters != labels_.count) regroup();
    const int64_t wanted = problem_.options.clusters;
    if (wanted != kChooseClusters
            ? labels_.count != wanted
            : labels_.count < options_.min_clusters || labels_.count > options_.max_clusters.value_or(INT32_MAX))
      return {};

    monitor_.report("refining", 0, 1);
    std::vector<float> nats(doubts_.size());
    std::ranges::transform(doubts_, nats.begin(), [](float doubt) { return doubt / Statistics::kDoubtsPerNat; });
    const float margin = !options_.refine ? INFINITY : before_ != nullptr ? kUpdate.margin : kUpdate.blind_margin;
    settle(share_, weigh, {homes_, Buffer<float>(backend_, nats).data(), margin}, kUpdate.rounds, labels_);
    // Such clusters describe another graph.
    if (before > 0.05 && modularity(backend_, links_, labels_) < before / 2) return {};
    return result(before_ != nullptr ? whole : nullptr);
  }

 private:
  // Brings what the model has for each node, and for each cluster that still has nodes, into the present order.
  void carry_over() {
    const std::vector<int64_t> sizes = cluster_sizes(backend_, earlier_);
    keep_clusters(backend_, earlier_);
    doubts_.resize(share_.total());
    witnesses_ = unplaced(backend_, share_.total());
    if (before_ == nullptr) return;
    for (size_t c = 0; c < sizes.size(); ++c) {
      if (sizes[c] > 0) volumes_.push_back(before_->volumes[c]);
    }
    std::vector<int32_t> nodes(previous_.model.nodes(), -1);
    for (int32_t node = 0; node < share_.total(); ++node) {
      const int32_t row = previous_.rows[node];
      if (row < 0) continue;
      nodes[row] = node;
      doubts_[node] = before_->doubts[row];
    }
    const Labels rows{{backend_, previous_.rows}};
    witnesses_ = renumbered(backend_, renumbered(backend_, rows, before_->witnesses, 0), nodes, share_.total());
  }

  // Where many nodes are new, most have no known neighbour, and it takes the fit's own smoothing to place them.
  void guess(double known_share) {
    labels_ = copy_of(backend_, earlier_);
    if (known_share == 1) return;
    if (ground_.features() == nullptr || !are_few(labels_.count, problem_.options)) {
      place_all(backend_, links_, ground_.observed().components(), ground_.points(), labels_, monitor_);
      return;
    }
    MatrixBuffer deeper;
    if ((known_share < kUpdate.mostly_known || !ground_.observed().is_sample()) && order_ > Ground::kPointOrder) {
      const Observed& observed = ground_.observed();
      deeper = mean_of_orders(observed.signal(observed.random_walk(), Ground::kLeadingColumns), order_);
      if (ground_.features()->are_words()) normalise_rows(backend_, deeper);
    }
    const ConstMatrix points = deeper.view().cols > 0 ? ConstMatrix(deeper) : ground_.points();
    labels_ = filled(backend_, earlier_, nearest_of(share_, points, cluster_means(share_, earlier_, points)));
  }

  // The clusters that have lost more than this share of their witnesses, as 0 in a table.
  std::vector<int32_t> have_lost(const Labels& lost, double share) const {
    const std::vector<int64_t> all = cluster_sizes(backend_, inside(backend_, earlier_, witnesses_));
    const std::vector<int64_t> gone = cluster_sizes(backend_, inside(backend_, earlier_, lost));
    std::vector<int32_t> table;
    table.reserve(earlier_.count);
    for (int64_t c = 0; c < earlier_.count; ++c)
      table.push_back(static_cast<double>(gone[c]) > share * static_cast<double>(all[c]) ? 0 : -1);
    return table;
  }

  Labels members(std::span<const int32_t> table) const {
    return inside(backend_, labels_, renumbered(backend_, labels_, table, 1));
  }

  void add(const Labels& clusters) {
    labels_ = with_added(backend_, labels_, clusters);
    homes_ = outside(backend_, homes_, clusters);
    witnesses_ = outside(backend_, witnesses_, clusters);
  }

  // A node that has lost its witness may have left for a new community, unless most of its cluster has.
  void find_births(const Labels& lost) {
    const BirthOptions options{.least_size = least_size(), .seed = problem_.seed};
    if (problem_.origin != GraphOrigin::coordinates) {
      const Labels anchored = outside(backend_, earlier_, outside(backend_, lost, members(have_lost(lost, 0.5))));
      const Labels born = born_by_edges({links_, ground_.points(), labels_, earlier_, anchored}, options, monitor_);
      add(born);
      // Their features may be those of another cluster, so they stay for this fit.
      homes_ = filled(backend_, homes_, inside(backend_, labels_, born));
      const std::vector<int32_t> groups = born.count > 0 ? born.download() : std::vector<int32_t>();
      for (size_t node = 0; node < groups.size(); ++node) doubts_[node] = groups[node] < 0 ? doubts_[node] : kMostDoubt;
    }
    if (!ground_.graph_is_derived())
      add(born_by_features({links_, ground_.points(), labels_, homes_, homes_}, options));
  }

  Labels changed_clusters(const Labels& lost, const DriftOptions& options) const {
    std::vector<int32_t> table = have_lost(lost, options.lost);
    const std::vector<int64_t> volumes =
        cluster_totals(backend_, labels_, labels_.size(), links_.degrees.data()).download(0, labels_.count);
    for (size_t c = 0; c < table.size(); ++c) {
      if (before_ == nullptr || static_cast<double>(volumes[c]) / kLinkUnit > options.grown * volumes_[c]) table[c] = 0;
    }
    table.resize(labels_.count, -1);
    return members(table);
  }

  void regroup() {
    monitor_.report("regrouping", 0, 1);
    const Labels lost = lost_witnesses(links_, witnesses_);
    find_births(lost);

    DriftOptions options{.least_size = least_size(), .seed = problem_.seed};
    // Any cloud of points can be cut where few of its nearest neighbours cross.
    if (ground_.graph_is_derived()) options.apart = 0.1;
    const auto points = [&] {
      const Reduced* features = ground_.features();
      return features == nullptr ? MatrixBuffer() : features->scores(nullptr, Ground::kLeadingColumns);
    };
    const Drift drift{links_, points, before_ == nullptr ? nullptr : &witnesses_};
    const Labels examined = changed_clusters(lost, options);
    const std::vector<int32_t> lowest = merged_clusters(drift, labels_, options);
    Labels parts = split_clusters(drift, labels_, examined, options, monitor_);
    witnesses_ = outside(backend_, witnesses_, examined);
    if (parts.count > 0) divide(std::move(parts));
    merge(lowest);
    close_gaps();
  }

  // The nodes that are in no part join one along the edges, or else the first. All of them are then free to move.
  void divide(Labels parts) {
    std::vector<int32_t> firsts(labels_.count, -1);
    const std::vector<int32_t> parents = least_by_cluster(backend_, parts, labels_.data()).download();
    for (auto part = static_cast<int32_t>(parts.count); part-- > 0;) firsts[parents[part]] = part;
    grow_clusters(backend_, confine(backend_, links_, labels_), parts, monitor_);
    add(filled(backend_, parts, renumbered(backend_, labels_, firsts, parts.count)));
  }

  void merge(std::vector<int32_t> lowest) {
    while (std::ssize(lowest) < labels_.count) lowest.push_back(static_cast<int32_t>(lowest.size()));
    std::vector<int32_t> merged(lowest.size(), -1);
    for (int32_t c = 0; c < labels_.count; ++c) {
      if (lowest[c] != c) merged[c] = merged[lowest[c]] = 0;
    }
    witnesses_ = outside(backend_, witnesses_, members(merged));
    labels_ = renumbered(backend_, labels_, lowest, labels_.count);
    homes_ = renumbered(backend_, homes_, lowest, labels_.count);
  }

  void close_gaps() {
    keep_clusters(backend_, labels_);
    homes_ = inside(backend_, labels_, homes_);
  }

  int64_t least_size() const {
    const double typical = typical_size(cluster_sizes(backend_, earlier_));
    return std::max<int64_t>(options_.min_size, std::clamp<int64_t>(whole(typical / 3), 4, BirthOptions{}.least_size));
  }

  Updated result(std::shared_ptr<const Observations> whole) {
    const std::vector<int32_t> homes = homes_.download();
    const std::vector<int32_t> labels = labels_.download();
    for (size_t node = 0; node < labels.size(); ++node) {
      if (before_ == nullptr || labels[node] != homes[node]) doubts_[node] = kMostDoubt;
    }
    Updated updated{{.model = model_}, before_ != nullptr, std::move(whole), std::move(doubts_), std::move(witnesses_)};
    Fit& fit = updated.found.fit;
    fit.embedding_in_feature_units = false;
    fit.orders.assign(labels.size(), order_);
    fit.chosen = {{"k", labels_.count}, {"order", int64_t{order_}}, {"embedding", std::string("previous")}};
    fit.labels = std::move(labels_);
    updated.found.columns_lead = before_ != nullptr && before_->columns_lead && ground_.features() != nullptr;
    updated.found.peers.push_back(std::move(earlier_));
    return updated;
  }

  const Problem& problem_;
  Backend& backend_;
  const Monitor& monitor_;
  const Ground& ground_;
  const Links& links_;
  const Share& share_;
  const Auto& options_;
  const Previous& previous_;
  const Statistics* before_;
  int32_t order_;
  Labels earlier_;
  BlockModelOptions model_;
  std::vector<uint8_t> doubts_;
  Labels witnesses_;
  std::vector<float> volumes_;
  Labels labels_;
  Labels homes_;
};

}  // namespace

Weigher weigher_of(const Problem& problem, const Observations& whole, const Links& links,
                   const BlockModelOptions& model) {
  return [&](const Labels& labels) {
    problem.monitor.poll();
    return are_few(labels.count, problem.options) ? Odds{fit_block_model(problem.backend, whole, labels, model).logits}
                                                  : planted_logits(problem.backend, links, whole.white, labels);
  };
}

const Structure* known_structure(const Problem& problem) {
  const Statistics* statistics = problem.previous == nullptr ? nullptr : problem.previous->model.statistics.get();
  if (statistics == nullptr || statistics->origin != problem.origin) return nullptr;
  return statistics->structure.edges > 1 || problem.origin == GraphOrigin::features ? &statistics->structure : nullptr;
}

std::optional<Updated> update(const Problem& problem, const Ground& ground, const Auto& options) {
  return Updater(problem, ground, options).run();
}

}  // namespace smoothcut
