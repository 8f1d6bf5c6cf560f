#include "host/clustering/block_model.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "host/nodes/partition.hpp"
#include "host/nodes/rows.hpp"

namespace smoothcut {
namespace {

constexpr double kTiny = 1e-12;

// Numbers the clusters that have jurors from 0. Nodes of any other get -1.
std::vector<int32_t> among_jurors(std::span<const int32_t> labels, int64_t jurors) {
  std::vector<int32_t> numbered = largest_first(labels.first(jurors));
  if (jurors == std::ssize(labels)) return numbered;
  std::vector<int32_t> numbers(std::ranges::max(labels) + 1, -1);
  for (int64_t juror = 0; juror < jurors; ++juror) numbers[labels[juror]] = numbered[juror];
  for (const int32_t label : labels.subspan(jurors)) numbered.push_back(numbers[label]);
  return numbered;
}

// A cluster that would vanish takes its nodes back. That can empty another, which then does the same.
void keep_every_cluster(std::span<const int32_t> before, int64_t clusters, std::span<int32_t> after) {
  while (cluster_count(after) < clusters) {
    std::vector<int64_t> sizes = cluster_sizes(after);
    sizes.resize(clusters);
    for (size_t node = 0; node < after.size(); ++node)
      after[node] = sizes[before[node]] == 0 ? before[node] : after[node];
  }
}

// The model, fitted to one partition in which every cluster has a juror.
class BlockModel {
 public:
  BlockModel(const Evidence& evidence, const Testimony& heard, std::span<const int32_t> labels)
      : evidence_(evidence),
        heard_(heard),
        backend_(evidence.backend),
        nodes_(heard.jurors()),
        sizes_(cluster_sizes(labels.first(nodes_))),
        k_(std::ssize(sizes_)),
        labels_(backend_, labels),
        storage_(one_hot(backend_, labels_, k_)),
        members_(storage_.view().row_range(0, nodes_)),
        by_features_(backend_, nodes_, k_),
        around_(backend_, nodes_, k_),
        log_prior_(per_cluster([&](int64_t c) { return std::log(size(c) / static_cast<double>(nodes_)); })) {
    evidence.monitor.poll();
    fit_gaussian();
    if (heard.lengths.size() > 0) add_words(labels);
    fit_blocks();
  }

  int64_t clusters() const { return k_; }
  double size(int64_t cluster) const { return static_cast<double>(sizes_[cluster]); }
  const int32_t* labels() const { return labels_.data(); }

  /// With the neighbours in the clusters that the model was fitted to.
  ops::Witnesses witnesses() const {
    const Matrix by_edges = members_;  // The fit is done with them.
    backend_.multiply({.a = around_, .b = affinity_, .out = by_edges});
    return {log_prior_.data(), by_features_, by_edges, heard_.degrees.data(), dependence_};
  }
  ops::Witnesses witnesses(ConstMatrix beliefs) const {
    evidence_.monitor.poll();
    backend_.propagate({heard_.adjacency.view(), beliefs, around_});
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
    const MatrixBuffer margins(backend_, lesser(nodes_, block_rows(backend_, k_)), 2 * k_);
    const MatrixBuffer totals(backend_, k_, 2 * k_);
    for_each_block(backend_, logits, [&](int64_t first, ConstMatrix block) {
      backend_.for_each(block, ops::Margins{labels_.data() + first, block, margins});
      backend_.multiply({.a = members_.row_range(first, block.rows),
                         .b = margins.view().row_range(0, block.rows),
                         .out = totals,
                         .transpose_a = true,
                         .accumulate = first > 0});
    });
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
    const MatrixBuffer centres = cluster_sums(backend_, members_, heard_.white);
    backend_.for_each(centres, ops::ShrinkCentres{sizes.data(), centres});
    const Buffer<float> squares = squared_norms(backend_, centres);
    backend_.multiply({.a = heard_.white, .b = centres, .out = by_features_, .transpose_b = true});
    backend_.for_each(
        by_features_,
        ops::GaussianLogits{{labels_.data(), sizes.data()}, heard_.white_squares.data(), squares.data(), by_features_});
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
    const Matrix logits = around_;  // Not yet in use.
    words.multiply_transposed(members_, counts);
    backend_.for_each(counts,
                      ops::WordWeights{counts, heard_.word_shares.data(), heard_.typical_uses.data(), prior, weights});
    words.multiply(weights, sums);
    backend_.for_each(logits, ops::BayesLogits{labels_.data(), sums, heard_.lengths.data(), totals.data(),
                                               log_totals.data(), prior, logits});
    backend_.for_each(logits, ops::AddScaled{logits, temper(logits), by_features_});
    backend_.for_each(by_features_, ops::Copy{by_features_, by_features_, temper(by_features_)});
  }

  void fit_blocks() {
    backend_.propagate({heard_.adjacency.view(), storage_, around_});
    std::vector<float> blocks = download(backend_, cluster_sums(backend_, members_, around_));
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
    affinity_ = MatrixBuffer(backend_, k_, k_, blocks);

    const Buffer<float> chances = per_cluster([&](int64_t c) { return chance[c]; });
    const Buffer<float> squares = squared_norms(backend_, around_);
    const Buffer<double> sums(backend_, 2);
    backend_.reduce(2, nodes_,
                    ops::NeighbourAgreement{labels_.data(), squares.data(), heard_.degrees.data(),
                                            heard_.weight_squares.data(), chances.data(), sums.data()});
    const std::vector<double> agreement = sums.download();
    dependence_ = static_cast<float>(std::clamp(agreement[0] / std::max(agreement[1], kTiny), 0.0, 1.0));
  }

  const Evidence& evidence_;
  const Testimony& heard_;
  Backend& backend_;
  int64_t nodes_;
  std::vector<int64_t> sizes_;
  int64_t k_;
  Buffer<int32_t> labels_;
  MatrixBuffer storage_;  // A one-hot row for each node that is reached.
  Matrix members_;
  MatrixBuffer by_features_;
  MatrixBuffer around_;  // Each node's edge weight into each cluster.
  MatrixBuffer affinity_;
  Buffer<float> log_prior_;
  float dependence_ = 0;
};

}  // namespace

std::vector<int32_t> refine(const Evidence& evidence, const Testimony& whole, std::span<const int32_t> labels,
                            int rounds, double settled) {
  Backend& backend = evidence.backend;
  const int64_t nodes = std::ssize(labels);
  std::vector<int32_t> current = largest_first(labels);
  if (rounds == 0) return current;
  const Buffer<int32_t> moved(backend, current);
  const MatrixBuffer beliefs = one_hot(backend, moved, cluster_count(current));
  for (int round = 0; round < rounds; ++round) {
    const BlockModel model(evidence, whole, current);
    backend.for_each(
        nodes, ops::UpdateBeliefs{round == 0 ? model.witnesses() : model.witnesses(beliefs), beliefs, moved.data()});
    backend.for_each(nodes, ops::UpdateBeliefs{model.witnesses(beliefs), beliefs, moved.data()});
    std::vector<int32_t> next = moved.download();
    keep_every_cluster(current, model.clusters(), next);
    const int64_t moves =
        std::transform_reduce(next.begin(), next.end(), current.begin(), int64_t{0}, std::plus{}, std::not_equal_to{});
    current = std::move(next);
    if (static_cast<double>(moves) < settled * static_cast<double>(nodes)) break;
  }
  return current;
}

Explanation explain(const Evidence& evidence, const Testimony& heard, std::span<const int32_t> labels) {
  const int64_t nodes = heard.jurors();
  const std::vector<int32_t> compact = among_jurors(labels, nodes);
  const BlockModel model(evidence, heard, compact);
  const Buffer<float> said(evidence.backend, 2 * nodes);
  evidence.backend.for_each(2, nodes, ops::HearWitnesses{model.witnesses(), model.labels(), said.data()});

  Explanation result{.clusters = model.clusters(), .log_probabilities = said.download()};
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
