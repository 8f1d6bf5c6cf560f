#include "host/model/placement.hpp"

#include <algorithm>
#include <cmath>

#include "host/clustering/planted_model.hpp"
#include "host/model/births.hpp"
#include "host/model/centres.hpp"
#include "host/model/subsets.hpp"
#include "host/nodes/rows.hpp"
#include "host/nodes/sparse.hpp"
#include "host/smoothing/walk.hpp"

namespace smoothcut {
namespace {

using Form = Statistics::Form;

class Placer {
 public:
  Placer(const Statistics& statistics, Arrivals arrivals, const Monitor& monitor)
      : backend_(arrivals.share.backend()),
        share_(arrivals.share),
        monitor_(monitor),
        model_(statistics),
        known_(arrivals.known),
        graph_(arrivals.graph),
        flags_(std::move(arrivals.points.described)),
        described_(statistics.uses_features() ? flags_.data() : nullptr),
        points_(std::move(arrivals.points.rows)),
        squares_(std::move(arrivals.points.squares)),
        centres_(backend_, model_.centres.rows, model_.centres.cols, model_.centres.values),
        log_shares_(backend_, model_.log_shares),
        new_share_(1 - static_cast<double>(count_placed(backend_, known_)) / static_cast<double>(known_.size())),
        guess_(largest()) {
    if (graph_ != nullptr) {
      adjacency_ = graph_->adjacency(model_.weights);
      links_.emplace(backend_, adjacency_.view());
    }
    if (model_.uses_features() && (model_.is_aligned || !arrivals.batches.empty())) align(arrivals.batches);
  }

  Labels run(const Tree& tree, bool keep_memberships, Diagnosis& diagnosis) && {
    monitor_.report("placing", 0, 1);
    const Labels reached = reached_nodes();
    Odds odds = model_.form == Form::prototypes ? by_prototypes()
                : model_.form == Form::blocks   ? by_blocks(reached)
                                                : by_planted(reached);
    Labels labels = filled(backend_, known_, filled(backend_, likeliest(share_, odds, known_.count), guess_));
    Rivals rivals(share_, odds, labels);
    if (!is_mostly_new()) sharpen_new_nodes(odds);
    calibrate(share_, odds, labels,
              calibration_for(model_.structure, !model_.uses_edges && model_.origin == GraphOrigin::given));
    const Labels informed = informed_nodes(share_, links_ ? links_->degrees.data() : nullptr, described_);
    describe_nodes(share_, odds, labels, std::move(rivals), tree, inside(backend_, informed, reached), keep_memberships,
                   diagnosis);
    odds = {};
    for (const int32_t cluster : misfits(labels, reached).download()) diagnosis.misfits.push_back(cluster < 0 ? 0 : 1);
    return labels;
  }

 private:
  Labels largest() const { return {Buffer<int32_t>::zeros(backend_, known_.size()), known_.count}; }
  bool is_mostly_new() const { return new_share_ > 0.5; }
  // Knowledge spreads by one edge in each.
  int rounds() const { return 2 + static_cast<int>(20 * new_share_); }

  // The nodes that are known or described, and those that edges lead to from them. Without features, their labels are
  // a first guess.
  Labels reached_nodes() const {
    Labels reached = !model_.uses_features()
                         ? copy_of(backend_, known_)
                         : filled(backend_, known_, by_value(share_, largest(), described_, 0, true));
    if (links_ && count_placed(backend_, reached) < reached.size()) grow_clusters(backend_, *links_, reached, monitor_);
    return reached;
  }

  // The fit could not suit itself to these, so their logits need less flattening.
  void sharpen_new_nodes(const Odds& odds) const {
    constexpr float kFactor = 1.3F;
    const Buffer<float> factors(backend_, share_.count());
    const Matrix column{factors.data(), share_.count(), 1, 1};
    backend_.for_each(column, ops::FillMatrix{column, 1 - kFactor});
    backend_.for_each(column, ops::KeepPlacedRows{known_.data() + share_.first(), column});
    backend_.for_each(column, ops::AddToRows{column, Buffer<float>(backend_, std::vector{kFactor}).data(), 1});
    backend_.for_each(odds.values, ops::ScaleRows{odds.values, factors.data()});
  }

  std::vector<float> mean_point() const {
    const DenseMatrix& centres = model_.centres;
    std::vector<float> mean(centres.cols);
    for (int64_t at = 0; at < std::ssize(centres.values); ++at)
      mean[at % centres.cols] += centres.values[at] * std::exp(model_.log_shares[at / centres.cols]);
    return mean;
  }

  // Smoothing draws points towards their mean, and this undoes that.
  MatrixBuffer smoothed(int32_t order) const {
    if (graph_ == nullptr || order == 0) return copy_of(backend_, points_);
    const CsrBuffer walk = graph_->filter(model_.weights, SelfLoops::drop, {.mixing = 1, .random_walk = true});
    const Features features(share_, copy_of(backend_, points_));
    MatrixBuffer points = mean_of_orders({backend_, monitor_, walk.view(), features, 0}, order);
    double left = 0;
    for (int32_t step = 0; step <= order; ++step) left += std::pow(model_.retention, step) / (order + 1);
    const auto gain = static_cast<float>(1 / left);
    backend_.for_each(points, ops::Copy{points, points, gain});
    backend_.for_each(points, ops::AddToRows{points, Buffer<float>(backend_, mean_point()).data(), 1 - gain});
    return points;
  }

  // A batch's offset is the mean gap between its points and their centres. That has two fixed points to start from: no
  // offset, and one that explains all of the batch's difference from the mean. The second must fit clearly better.
  void align(std::span<const int32_t> given) {
    constexpr int kSteps = 5;
    monitor_.report("aligning batches", 0, 1);
    squares_.zero();  // They hold the offsets.
    Labels batches = given.empty() ? Labels{largest().values, 1} : upload_labels(backend_, given);
    batches = by_value(share_, batches, described_, 0, true);
    if (batches.count == 0) return;
    const MatrixBuffer points = smoothed(std::min(model_.order, 4));
    const int32_t* own = batches.data() + share_.first();
    const auto fit = [&](MatrixBuffer offsets) {
      Buffer<float> distances;
      for (int step = 0; step < kSteps; ++step) {
        const MatrixBuffer gaps = copy_of(backend_, points);
        backend_.for_each(gaps, ops::SubtractOffsets{offsets, own, gaps});
        Labels nearest = nearest_of(share_, gaps, centres_);
        if (model_.form != Form::prototypes) nearest = filled(backend_, known_, nearest);
        backend_.for_each(gaps, ops::SubtractOffsets{centres_, nearest.data() + share_.first(), gaps});
        backend_.for_each(offsets, ops::AddScaled{cluster_means(share_, batches, gaps), 1, offsets});
        distances = squared_norms(backend_, gaps);
      }
      return std::pair(download(backend_, offsets),
                       download(backend_, cluster_means(share_, batches,
                                                        copy_of(backend_, {distances.data(), share_.count(), 1, 1}))));
    };
    MatrixBuffer whole = cluster_means(share_, batches, points);
    backend_.for_each(whole, ops::AddToRows{whole, Buffer<float>(backend_, mean_point()).data(), -1});
    auto [offsets, distances] = fit(copy_of(backend_, whole, 0));
    const auto [others, other_distances] = fit(std::move(whole));
    const int64_t cols = points.view().cols;
    for (int64_t at = 0; at < std::ssize(offsets); ++at) {
      if (other_distances[at / cols] < 0.9 * distances[at / cols]) offsets[at] = others[at];
    }
    backend_.for_each(points_,
                      ops::SubtractOffsets{MatrixBuffer(backend_, batches.count, cols, offsets), own, points_});
  }

  Odds by_prototypes() {
    constexpr int64_t kNearest = 8;
    const int64_t rows = share_.count();
    const Buffer<ops::NeighbourKey> keys(backend_, rows * kNearest);
    const MatrixOf<ops::NeighbourKey> lists{keys.data(), rows, kNearest, kNearest};
    if (rows > 0) backend_.find_nearest({points_, {rows}, centres_, {centres_.view().rows}, lists});
    Odds odds = Odds::listed(backend_, rows, kNearest);
    backend_.for_each(rows,
                      ops::VoteOfPrototypes{lists, Buffer<int32_t>(backend_, model_.owners).data(), log_shares_.data(),
                                            1 / model_.variance, odds.values, odds.clusters.data()});
    return odds;
  }

  // Mean-field steps, in which the known nodes' beliefs are fixed.
  Odds by_blocks(const Labels& reached) {
    const int64_t rows = share_.count();
    const int64_t k = known_.count;
    MatrixBuffer none(backend_, model_.uses_features() ? 0 : rows, k);
    none.zero();
    const ConstMatrix by_features = model_.uses_features() ? points_ : none;
    const auto degrees = Buffer<float>::zeros(backend_, rows);
    Odds odds{{backend_, rows, k}};
    const auto join = [&](ConstMatrix features) {
      backend_.for_each(odds.values,
                        ops::JointLogits{{log_shares_.data(), features, odds.values, degrees.data(), model_.dependence},
                                         odds.values});
    };
    odds.values.zero();
    if (graph_ == nullptr) {
      join(by_features);
      return odds;
    }

    backend_.for_each(rows, ops::DescribedLinks{adjacency_.view(), nullptr, nullptr, nullptr, degrees.data(),
                                                Buffer<float>(backend_, rows).data()});
    const bool guesses = !model_.uses_features() || (is_mostly_new() && model_.order > 0);
    const Labels first = !guesses ? copy_of(backend_, known_)
                         : model_.uses_features()
                             ? filled(backend_, known_, nearest_of(share_, smoothed(model_.order), centres_))
                             : copy_of(backend_, reached);
    const MatrixBuffer beliefs = one_hot(share_, first.data(), k);
    const MatrixBuffer around(backend_, rows, k);
    const MatrixBuffer affinity = upload(backend_, model_.affinity.view());
    for (int round = 0;; ++round) {
      monitor_.report("placing", round, rounds());
      propagate(backend_, {adjacency_.view(), beliefs, around});
      backend_.multiply({.a = around, .b = affinity, .out = odds.values});
      join(by_features);
      if (round + 1 == rounds() || new_share_ == 0) return odds;
      backend_.for_each(rows, ops::Softmax{odds.values, 1});
      backend_.for_each(beliefs, ops::MixBeliefs{odds.values, known_.data() + share_.first(),
                                                 round == 0 && !guesses ? 1 : 0.5F, beliefs});
    }
  }

  Odds by_planted(const Labels& reached) {
    Labels labels = copy_of(backend_, model_.uses_features() ? known_ : reached);
    if (model_.uses_features() && !is_mostly_new()) grow_clusters(backend_, *links_, labels, monitor_);
    if (model_.uses_features() && count_placed(backend_, labels) < labels.size())
      labels = filled(backend_, labels, nearest_of(share_, smoothed(is_mostly_new() ? model_.order : 0), centres_));
    labels = filled(backend_, labels, largest());
    const Weigher weigh = [&](const Labels& of) { return planted_logits(backend_, *links_, points_, of); };
    if (new_share_ > 0) settle(share_, weigh, {known_}, rounds() - 1, labels);
    guess_ = std::move(labels);
    return weigh(guess_);
  }

  // The new nodes that nothing places, whose points are far from their centres, or that form a community of their own.
  Labels misfits(const Labels& labels, const Labels& reached) const {
    Labels found = outside(backend_, labels, reached);
    if (model_.uses_features()) {
      const Buffer<float> distances =
          squared_distances(share_, points_, centres_, nearest_of(share_, points_, centres_), described_);
      found = filled(backend_, found, by_value(share_, labels, distances.data(), model_.reach, true));
      found = filled(backend_, found, by_value(share_, labels, squares_.data(), model_.largest_square, true));
    }
    if (links_ && model_.origin == GraphOrigin::given && !is_mostly_new())
      found = filled(backend_, found, born_by_edges({*links_, points_, labels, known_, known_}, {}, monitor_));
    return outside(backend_, found, known_);
  }

  Backend& backend_;
  const Share& share_;
  const Monitor& monitor_;
  const Statistics& model_;
  const Labels& known_;
  const Graph* graph_;
  Buffer<float> flags_;
  const float* described_;
  MatrixBuffer points_;
  Buffer<float> squares_;
  MatrixBuffer centres_;
  Buffer<float> log_shares_;
  double new_share_;
  Labels guess_;  // For a node that the logits give no cluster.
  CsrBuffer adjacency_;
  std::optional<Links> links_;
};

}  // namespace

// Streamed features are gone through once.
Points points_of(Backend& backend, const Statistics& statistics, const PreparedFeatures& features) {
  const Features& matrix = features.matrix;
  const MatrixBuffer projection = upload(backend, statistics.projection.view());
  Points points{{backend, matrix.rows(), statistics.projection.cols}, {backend, matrix.rows()}};
  if (matrix.is_sparse()) {
    matrix.multiply(projection, points.rows);
    points.squares = as_floats(backend, row_squares(backend, matrix.entries()));
  } else {
    matrix.for_each_block([&](int64_t first, ConstMatrix block) {
      backend.multiply({.a = block, .b = projection, .out = points.rows.view().row_range(first, block.rows)});
      backend.reduce(block.rows, block.cols, ops::RowSquares{block, points.squares.data() + first});
    });
  }
  backend.for_each(points.rows, ops::AddToRows{points.rows, Buffer<float>(backend, statistics.shift).data(), 1});
  backend.for_each(points.rows, ops::KeepRows{points.rows, features.described.data()});
  return points;
}

Labels place(const Model& model, Arrivals arrivals, bool keep_memberships, Diagnosis& diagnosis,
             const Monitor& monitor) {
  return Placer(*model.statistics, std::move(arrivals), monitor).run(model.tree, keep_memberships, diagnosis);
}

}  // namespace smoothcut
