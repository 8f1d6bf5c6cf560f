#include "host/stages/block_model.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "host/score/partition.hpp"
#include "host/stages/rows.hpp"

namespace smoothcut {
namespace {

constexpr double kTiny = 1e-12;

// The model, fitted to one partition that has no empty cluster.
class BlockModel {
 public:
  BlockModel(const Evidence& evidence, std::span<const int32_t> labels)
      : evidence_(evidence),
        backend_(evidence.backend),
        nodes_(evidence.nodes()),
        sizes_(cluster_sizes(labels)),
        k_(std::ssize(sizes_)),
        labels_(backend_, labels),
        members_(one_hot(backend_, labels_, k_)),
        by_features_(backend_, nodes_, k_),
        around_(backend_, nodes_, k_),
        by_edges_(backend_, nodes_, k_),
        log_prior_(per_cluster([&](int64_t c) { return std::log(size(c) / static_cast<double>(nodes_)); })) {
    evidence.monitor.poll();
    fit_gaussian();
    if (evidence.statistics.are_words) add_words(labels);
    fit_blocks();
  }

  int64_t clusters() const { return k_; }
  double size(int64_t cluster) const { return static_cast<double>(sizes_[cluster]); }
  ConstMatrix members() const { return members_; }
  const int32_t* labels() const { return labels_.data(); }

  /// With the neighbours in the clusters that the model was fitted to.
  ops::Witnesses witnesses() const {
    backend_.multiply({.a = around_, .b = affinity_, .out = by_edges_});
    return {log_prior_.data(), by_features_, by_edges_, evidence_.degrees.data(), dependence_};
  }
  ops::Witnesses witnesses(ConstMatrix beliefs) const {
    backend_.propagate({evidence_.adjacency.view(), beliefs, around_});
    return witnesses();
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
    const MatrixBuffer margins(backend_, nodes_, 2 * k_);
    backend_.for_each(logits, ops::Margins{labels_.data(), logits, margins});
    const std::vector<float> sums = download(backend_, cluster_sums(backend_, members_, margins));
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
    const MatrixBuffer centres = cluster_sums(backend_, members_, evidence_.white);
    backend_.for_each(centres, ops::ShrinkCentres{sizes.data(), centres});
    const Buffer<float> squares = squared_norms(backend_, centres);
    backend_.multiply({.a = evidence_.white, .b = centres, .out = by_features_, .transpose_b = true});
    backend_.for_each(
        by_features_,
        ops::GaussianLogits{
            {labels_.data(), sizes.data()}, evidence_.white_squares.data(), squares.data(), by_features_});
    backend_.for_each(by_features_, ops::Copy{by_features_, by_features_, temper(by_features_)});
  }

  // Naive Bayes adds the rare words that the SVD drops.
  void add_words(std::span<const int32_t> labels) {
    std::vector<double> text(k_);
    for (int64_t node = 0; node < nodes_; ++node) text[labels[node]] += evidence_.statistics.row_sums[node];
    const auto prior =
        static_cast<float>(0.3 * std::accumulate(text.begin(), text.end(), 0.0) / static_cast<double>(k_));
    const Buffer<float> totals = per_cluster([&](int64_t c) { return text[c] + prior; });
    const Buffer<float> log_totals = per_cluster([&](int64_t c) { return std::log(text[c] + prior); });

    const Features& words = evidence_.features;
    const MatrixBuffer counts(backend_, words.cols(), k_);
    const MatrixBuffer weights(backend_, words.cols(), 2 * k_);
    const MatrixBuffer sums(backend_, nodes_, 2 * k_);
    const Matrix logits = by_edges_;  // Not yet in use.
    words.multiply_transposed(members_, counts);
    backend_.for_each(
        counts, ops::WordWeights{counts, evidence_.word_shares.data(), evidence_.typical_uses.data(), prior, weights});
    words.multiply(weights, sums);
    backend_.for_each(logits, ops::BayesLogits{labels_.data(), sums, evidence_.lengths.data(), totals.data(),
                                               log_totals.data(), prior, logits});
    backend_.for_each(logits, ops::AddScaled{logits, temper(logits), by_features_});
    backend_.for_each(by_features_, ops::Copy{by_features_, by_features_, temper(by_features_)});
  }

  void fit_blocks() {
    backend_.propagate({evidence_.adjacency.view(), members_, around_});
    std::vector<float> blocks = download(backend_, cluster_sums(backend_, members_, around_));
    std::vector<double> volumes(k_);
    for (int64_t i = 0; i < k_ * k_; ++i) volumes[i / k_] += blocks[i] += 1 / static_cast<float>(k_);
    const double volume = std::accumulate(volumes.begin(), volumes.end(), 0.0);
    std::vector<double> chance(k_);
    for (int64_t i = 0; i < k_ * k_; ++i) {
      const double mixing = blocks[i] / volumes[i / k_];
      chance[i / k_] += mixing * mixing;
      blocks[i] = static_cast<float>(std::log(mixing * volume / volumes[i % k_]));
    }
    affinity_ = MatrixBuffer(backend_, k_, k_, blocks);

    const Buffer<float> chances = per_cluster([&](int64_t c) { return chance[c]; });
    const Buffer<float> squares = squared_norms(backend_, around_);
    const Buffer<double> sums(backend_, 2);
    backend_.reduce(2, nodes_,
                    ops::NeighbourAgreement{labels_.data(), squares.data(), evidence_.degrees.data(),
                                            evidence_.weight_squares.data(), chances.data(), sums.data()});
    const std::vector<double> agreement = sums.download();
    dependence_ = static_cast<float>(std::clamp(agreement[0] / std::max(agreement[1], kTiny), 0.0, 1.0));
  }

  const Evidence& evidence_;
  Backend& backend_;
  int64_t nodes_;
  std::vector<int64_t> sizes_;
  int64_t k_;
  Buffer<int32_t> labels_;
  MatrixBuffer members_;
  MatrixBuffer by_features_;
  MatrixBuffer around_;  // Each node's edge weight into each cluster.
  MatrixBuffer by_edges_;
  MatrixBuffer affinity_;
  Buffer<float> log_prior_;
  float dependence_ = 0;
};

}  // namespace

std::vector<int32_t> refine(const Evidence& evidence, std::span<const int32_t> labels, int rounds) {
  Backend& backend = evidence.backend;
  std::vector<int32_t> current = largest_first(labels);
  const Buffer<int32_t> moved(backend, evidence.nodes());
  MatrixBuffer beliefs;
  for (int round = 0; round < rounds; ++round) {
    const BlockModel model(evidence, current);
    if (round == 0) beliefs = copy_of(backend, model.members());
    backend.for_each(evidence.nodes(), ops::UpdateBeliefs{round == 0 ? model.witnesses() : model.witnesses(beliefs),
                                                          beliefs, moved.data()});
    backend.for_each(evidence.nodes(), ops::UpdateBeliefs{model.witnesses(beliefs), beliefs, moved.data()});
    std::vector<int32_t> next = moved.download();
    if (cluster_count(next) < model.clusters()) break;
    current = std::move(next);
  }
  return current;
}

Explanation explain(const Evidence& evidence, std::span<const int32_t> labels) {
  const int64_t nodes = evidence.nodes();
  const std::vector<int32_t> compact = largest_first(labels);
  const BlockModel model(evidence, compact);
  const Buffer<float> heard(evidence.backend, 2 * nodes);
  evidence.backend.for_each(2, nodes, ops::HearWitnesses{model.witnesses(), model.labels(), heard.data()});

  Explanation result{.log_probabilities = heard.download()};
  std::vector<double> totals(model.clusters());
  for (int64_t node = 0; node < nodes; ++node)
    totals[compact[node]] += result.log_probabilities[node] + result.log_probabilities[nodes + node];
  for (int64_t c = 0; c < model.clusters(); ++c) {
    const double share = model.size(c) / static_cast<double>(nodes);
    const double surprise = -std::log(share);
    const double gain = totals[c] / model.size(c) + 2 * surprise;
    result.surprise += share * surprise;
    result.gain += share * gain;
    // Three guards keep one giant cluster beside specks from winning. share^-0.1 is a mild pull towards balance;
    // 0.01 sends a cluster that holds everything to zero; and 0.8 keeps one good witness above that.
    result.merit += share * std::pow(share, -0.1) * (gain - 0.8 * surprise) / (surprise + 0.01);
  }
  return result;
}

}  // namespace smoothcut
