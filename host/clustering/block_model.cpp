#include "host/clustering/block_model.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "host/nodes/bytes.hpp"
#include "host/nodes/rows.hpp"

namespace smoothcut {
namespace {

constexpr double kTiny = 1e-12;

// The model, fitted to one partition in which every cluster has an observed node.
class BlockModel {
 public:
  BlockModel(Backend& backend, const Observations& observed, const Labels& labels, const BlockModelOptions& options)
      : backend_(backend),
        observed_(observed),
        options_(options),
        share_(observed.share),
        nodes_(observed.nodes()),
        rows_(share_.count()),
        sizes_(cluster_sizes(backend, labels, nodes_)),
        k_(labels.count),
        labels_(labels),
        own_labels_(labels.data() + share_.first()),
        storage_(share_.is_whole() ? one_hot(backend_, labels.values, k_) : one_hot(share_, labels.data(), k_)),
        members_(storage_.view().row_range(0, rows_)),
        by_features_(backend_, rows_, k_),
        around_(backend_, rows_, k_),
        log_prior_(per_cluster([&](int64_t c) { return std::log(size(c) / static_cast<double>(nodes_)); })) {
    if (observed.white.view().cols > 0) {
      fit_gaussian();
    } else {
      by_features_.zero();
    }
    if (observed.words != nullptr) add_words(*observed.words);
    fit_blocks();
  }

  const std::vector<int64_t>& sizes() const { return sizes_; }
  double size(int64_t cluster) const { return static_cast<double>(sizes_[cluster]); }

  /// With the neighbours in the clusters that the model was fitted to.
  ops::Likelihoods likelihoods() const {
    const Matrix by_edges = members_;  // The fit is done with them.
    backend_.multiply({.a = around_, .b = fit_.affinity, .out = by_edges});
    return {log_prior_.data(), by_features_, by_edges, observed_.degrees.data(), fit_.dependence};
  }
  ops::Likelihoods likelihoods(ConstMatrix beliefs) const {
    propagate(backend_, {observed_.adjacency.view(), beliefs, around_});
    return likelihoods();
  }
  BlockFit finish() && {
    backend_.for_each(by_features_, ops::JointLogits{likelihoods(), by_features_});
    fit_.logits = std::move(by_features_);
    return std::move(fit_);
  }

 private:
  template <class Function>
  Buffer<float> per_cluster(const Function& function) const {
    std::vector<float> values(k_);
    for (int64_t c = 0; c < k_; ++c) values[c] = static_cast<float>(function(c));
    return {backend_, values};
  }

  // The factor that calibrates log-likelihoods: a true log-ratio has a variance of twice its mean.
  float temper(ConstMatrix logits) const {
    const MatrixBuffer margins(backend_, lesser(rows_, block_rows(backend_, k_)), 2 * k_);
    MatrixBuffer totals(backend_, k_, 2 * k_);
    if (rows_ == 0) totals.zero();
    for_each_block(backend_, logits, [&](int64_t first, ConstMatrix block) {
      backend_.for_each(block, ops::Margins{own_labels_ + first, block, margins});
      backend_.multiply({.a = members_.row_range(first, block.rows),
                         .b = margins.view().row_range(0, block.rows),
                         .out = totals,
                         .transpose_a = true,
                         .accumulate = first > 0});
    });
    share_.sum(totals);
    const std::vector<float> sums = download(backend_, totals);
    double gap = 0;
    double scatter = 0;
    for (int64_t own = 0; own < k_; ++own) {
      for (int64_t other = 0; other < k_; ++other) {
        const double total = sums[own * 2 * k_ + other];
        gap += size(other) * total;
        scatter += size(other) * (sums[own * 2 * k_ + k_ + other] - total * total / size(own));
      }
    }
    gap = std::max(gap, 0.0);
    return static_cast<float>(2 * gap /
                              std::max({scatter, 1e-3 * gap, kTiny}));  // The floor is for noiseless features.
  }

  void fit_gaussian() {
    const Buffer<float> sizes = per_cluster([&](int64_t c) { return size(c); });
    const MatrixBuffer& centres = fit_.centres = cross_product(share_, members_, observed_.white);
    backend_.for_each(centres, ops::ShrinkCentres{sizes.data(), centres});
    const Buffer<float> squares = squared_norms(backend_, centres);
    backend_.multiply({.a = observed_.white, .b = centres, .out = by_features_, .transpose_b = true});
    backend_.for_each(
        by_features_,
        ops::GaussianLogits{{own_labels_, sizes.data()}, observed_.white_squares.data(), squares.data(), by_features_});
    fit_.gaussian_factor = temper(by_features_);
    backend_.for_each(by_features_, ops::Copy{by_features_, by_features_, fit_.gaussian_factor});
  }

  // Naive Bayes adds the rare words that the SVD drops.
  void add_words(const WordCounts& observed) {
    const std::vector<double> text = cluster_totals(share_, labels_, observed.lengths.data());
    const auto prior = static_cast<float>(options_.word_prior * std::accumulate(text.begin(), text.end(), 0.0) /
                                          static_cast<double>(k_));
    const Buffer<float> totals = per_cluster([&](int64_t c) { return text[c] + prior; });
    const Buffer<float> log_totals = per_cluster([&](int64_t c) { return std::log(text[c] + prior); });

    const Features& words = observed.matrix;
    MatrixBuffer counts(backend_, words.cols(), k_);
    const MatrixBuffer weights(backend_, words.cols(), 2 * k_);
    const MatrixBuffer sums(backend_, rows_, 2 * k_);
    const Matrix logits = around_;  // Not yet in use.
    words.multiply_transposed(members_, counts);
    backend_.for_each(counts,
                      ops::WordWeights{counts, observed.shares.data(), observed.typical.data(), prior, weights});
    words.multiply(weights, sums);
    backend_.for_each(logits, ops::BayesLogits{own_labels_, sums, observed.lengths.data(), totals.data(),
                                               log_totals.data(), prior, logits});
    const float factor = temper(logits);
    backend_.for_each(logits, ops::AddScaled{logits, factor, by_features_});
    const float joint = temper(by_features_);
    backend_.for_each(by_features_, ops::Copy{by_features_, by_features_, joint});
    fit_.gaussian_factor *= joint;
    fit_.word_factor = factor * joint;
    backend_.for_each(counts, ops::Copy{weights, counts});
    backend_.for_each(counts, ops::AddToRows{counts, log_totals.data(), -1});
    fit_.word_weights = std::move(counts);
  }

  void fit_blocks() {
    propagate(backend_, {observed_.adjacency.view(), storage_, around_});
    std::vector<float> blocks = download(backend_, cross_product(share_, members_, around_));
    std::vector<double> volumes(k_);
    std::vector<double> arrivals(k_);
    for (int64_t i = 0; i < k_ * k_; ++i) {
      volumes[i / k_] += blocks[i] += 1 / static_cast<float>(k_);
      arrivals[i % k_] += blocks[i];
    }
    const double volume = std::accumulate(volumes.begin(), volumes.end(), 0.0);
    std::vector<double> chance(k_);
    for (int64_t i = 0; i < k_ * k_; ++i) {
      const double mixing = blocks[i] / volumes[i / k_];
      chance[i / k_] += mixing * mixing;
      blocks[i] = static_cast<float>(std::log(mixing * volume / arrivals[i % k_]));
    }
    fit_.affinity = MatrixBuffer(backend_, k_, k_, blocks);

    const Buffer<float> chances = per_cluster([&](int64_t c) { return chance[c]; });
    const Buffer<float> squares = squared_norms(backend_, around_);
    const Buffer<double> sums(backend_, 2);
    backend_.reduce(2, rows_,
                    ops::NeighbourAgreement{own_labels_, squares.data(), observed_.degrees.data(),
                                            observed_.weight_squares.data(), chances.data(), sums.data()});
    const std::vector<double> agreement = share_.sum(sums.download());
    fit_.dependence = static_cast<float>(std::clamp(agreement[0] / std::max(agreement[1], kTiny), 0.0, 1.0));
  }

  Backend& backend_;
  const Observations& observed_;
  const BlockModelOptions& options_;
  const Share& share_;
  int64_t nodes_;
  int64_t rows_;
  std::vector<int64_t> sizes_;
  int64_t k_;
  const Labels& labels_;
  const int32_t* own_labels_;
  MatrixBuffer storage_;  // A one-hot row for each node that is reached.
  Matrix members_;
  MatrixBuffer by_features_;
  MatrixBuffer around_;  // Each node's edge weight into each cluster.
  Buffer<float> log_prior_;
  BlockFit fit_;
};

}  // namespace

Labels refine(Backend& backend, const Observations& whole, Labels labels, const BlockModelOptions& options, int rounds,
              double settled, const Monitor& monitor) {
  const int64_t nodes = labels.size();
  const Share& share = whole.share;
  keep_clusters(backend, labels);
  if (rounds == 0) return labels;
  Labels moved = copy_of(backend, labels);
  const MatrixBuffer beliefs = one_hot(share, labels.data(), labels.count);
  for (int round = 0; round < rounds; ++round) {
    monitor.poll();
    const BlockModel model(backend, whole, labels, options);
    int32_t* own = moved.data() + share.first();
    backend.for_each(share.count(),
                     ops::UpdateBeliefs{round == 0 ? model.likelihoods() : model.likelihoods(beliefs), beliefs, own});
    monitor.poll();
    backend.for_each(share.count(), ops::UpdateBeliefs{model.likelihoods(beliefs), beliefs, own});
    share.spread(moved.data());
    keep_every_cluster(backend, labels, moved);
    std::swap(labels, moved);
    if (settled > 0 &&
        static_cast<double>(count_changes(backend, moved, labels)) < settled * static_cast<double>(nodes))
      break;
  }
  return labels;
}

Explanation explain(Backend& backend, const Observations& observed, const Labels& labels,
                    const BlockModelOptions& options, const Monitor& monitor) {
  monitor.poll();
  const int64_t nodes = observed.nodes();
  Labels present = copy_of(backend, labels);
  keep_clusters(backend, present, 1, nodes);
  const BlockModel model(backend, observed, present, options);
  const int64_t rows = observed.share.count();
  const Buffer<float> logs(backend, 2 * rows);
  backend.for_each(2, rows,
                   ops::ExplainNodes{model.likelihoods(), present.data() + observed.share.first(), logs.data()});
  const std::vector<double> by_features = cluster_totals(observed.share, present, logs.data());
  const std::vector<double> by_edges = cluster_totals(observed.share, present, logs.data() + rows);

  Explanation result{model.sizes()};
  for (int64_t c = 0; c < present.count; ++c) {
    const double share = model.size(c) / static_cast<double>(nodes);
    const double surprise = -std::log(share);
    const double gain =
        options.say * (by_features[c] / model.size(c) + surprise) + by_edges[c] / model.size(c) + surprise;
    result.merit += std::pow(share, 1 - options.balance) * (gain - options.baseline * surprise) /
                    (surprise + options.least_surprise);
  }
  return result;
}

BlockFit fit_block_model(Backend& backend, const Observations& whole, const Labels& labels,
                         const BlockModelOptions& options) {
  return BlockModel(backend, whole, labels, options).finish();
}

double block_model_bytes(const Backend& backend, double nodes, double reached, double clusters, double words) {
  const double bayes =
      words > 0 ? matrix_bytes(backend, nodes + words, 2 * clusters) + matrix_bytes(backend, words, clusters) : 0;
  return matrix_bytes(backend, 3 * nodes + reached, clusters) + 28 * reached + bayes +
         2 * block_bytes(backend, nodes, clusters);
}

}  // namespace smoothcut
