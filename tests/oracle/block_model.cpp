#include "tests/oracle/block_model.hpp"

#include <algorithm>
#include <cmath>

namespace oracle {
namespace {

using std::int32_t;
using std::int64_t;

Matrix softmax(Matrix logits) {
  for (int64_t i = 0; i < logits.rows; ++i) {
    double highest = -HUGE_VAL;
    double total = 0;
    for (int64_t c = 0; c < logits.cols; ++c) highest = std::max(highest, logits(i, c));
    for (int64_t c = 0; c < logits.cols; ++c) total += logits(i, c) = std::exp(logits(i, c) - highest);
    for (int64_t c = 0; c < logits.cols; ++c) logits(i, c) /= total;
  }
  return logits;
}

class Model {
 public:
  Model(const Observed& observed, const std::vector<int32_t>& labels)
      : members(std::ssize(labels), std::ranges::max(labels) + 1),
        sizes(members.cols),
        a_(observed.adjacency),
        labels_(labels),
        by_features_(n_, k_),
        rates_(k_, k_) {
    for (int64_t i = 0; i < n_; ++i) sizes[labels[i]] += members(i, labels[i]) = 1;
    fit_gaussian(observed.white);
    if (observed.words.cols > 0) add_words(observed.words);
    fit_blocks();
  }

  Matrix probabilities(const Matrix& beliefs, double features, double edges) const {
    Matrix logits(n_, k_);
    for (int64_t i = 0; i < n_; ++i) {
      double degree = 0;
      for (int64_t j = 0; j < n_; ++j) degree += a_(i, j);
      for (int64_t c = 0; c < k_; ++c) {
        double by_edges = 0;
        for (int64_t j = 0; j < n_; ++j) {
          for (int64_t b = 0; b < k_; ++b) by_edges += a_(i, j) * beliefs(j, b) * rates_(b, c);
        }
        logits(i, c) = std::log(sizes[c]) + features * by_features_(i, c) +
                       edges * by_edges / (1 + dependence_ * std::max(degree - 1, 0.0));
      }
    }
    return softmax(logits);
  }

  Matrix members;
  std::vector<double> sizes;

 private:
  // Scales the logits until the variance of a cluster's lead over another is twice its mean.
  void temper(Matrix& logits) const {
    double mean = 0;
    double variance = 0;
    for (int64_t own = 0; own < k_; ++own) {
      for (int64_t other = 0; other < k_; ++other) {
        double lead = 0;
        for (int64_t i = 0; i < n_; ++i) lead += members(i, own) * (logits(i, own) - logits(i, other)) / sizes[own];
        mean += sizes[own] * sizes[other] * lead;
        for (int64_t i = 0; i < n_; ++i)
          variance += sizes[other] * members(i, own) * std::pow(logits(i, own) - logits(i, other) - lead, 2);
      }
    }
    for (double& logit : logits.values) logit *= 2 * std::max(mean, 0.0) / variance;
  }

  void fit_gaussian(const Matrix& white) {
    for (int64_t i = 0; i < n_; ++i) {
      for (int64_t c = 0; c < k_; ++c) {
        for (int64_t column = 0; column < white.cols; ++column) {
          double total = 0;
          for (int64_t j = 0; j < n_; ++j) total += j == i ? 0 : members(j, c) * white(j, column);
          const double centre = total / (sizes[c] - members(i, c) + 1);
          by_features_(i, c) -= std::pow(white(i, column) - centre, 2) / 2;
        }
      }
    }
    temper(by_features_);
  }

  // The test's words have one value wherever they occur, so a typical use is the node's own.
  void add_words(const Matrix& words) {
    double all = 0;
    for (const double value : words.values) all += value;
    const double prior = 0.3 * all / static_cast<double>(k_);
    Matrix logits(n_, k_);
    for (int64_t i = 0; i < n_; ++i) {
      for (int64_t c = 0; c < k_; ++c) {
        std::vector<double> counts(words.cols);
        double text = 0;
        for (int64_t j = 0; j < n_; ++j) {
          for (int64_t word = 0; word < words.cols; ++word) {
            const double count = (j == i ? 0 : members(j, c) * words(j, word)) + prior * words(j, word) / all;
            counts[word] += count;
            text += count;
          }
        }
        for (int64_t word = 0; word < words.cols; ++word)
          logits(i, c) += words(i, word) > 0 ? words(i, word) * std::log(counts[word] / text) : 0;
      }
    }
    temper(logits);
    for (int64_t at = 0; at < n_ * k_; ++at) by_features_.values[at] += logits.values[at];
    temper(by_features_);
  }

  void fit_blocks() {
    Matrix blocks(k_, k_);
    std::ranges::fill(blocks.values, 1 / static_cast<double>(k_));
    for (int64_t at = 0; at < n_ * n_; ++at) blocks(labels_[at / n_], labels_[at % n_]) += a_.values[at];
    std::vector<double> volumes(k_);
    std::vector<double> chance(k_);
    double volume = 0;
    for (int64_t at = 0; at < k_ * k_; ++at) {
      volumes[at / k_] += blocks.values[at];
      volume += blocks.values[at];
    }
    for (int64_t at = 0; at < k_ * k_; ++at) {
      rates_.values[at] = std::log(blocks.values[at] * volume / (volumes[at / k_] * volumes[at % k_]));
      chance[at / k_] += std::pow(blocks.values[at] / volumes[at / k_], 2);
    }
    double excess = 0;
    double possible = 0;
    for (int64_t i = 0; i < n_; ++i) {
      double degree = 0;
      for (int64_t j = 0; j < n_; ++j) degree += a_(i, j);
      for (int64_t pair = 0; pair < n_ * n_ && degree > 0; ++pair) {
        const double weight = pair / n_ == pair % n_ ? 0 : a_(i, pair / n_) * a_(i, pair % n_) / (degree * degree);
        excess += weight * ((labels_[pair / n_] == labels_[pair % n_] ? 1 : 0) - chance[labels_[i]]);
        possible += weight * (1 - chance[labels_[i]]);
      }
    }
    dependence_ = std::clamp(excess / possible, 0.0, 1.0);
  }

  int64_t n_ = members.rows;
  int64_t k_ = members.cols;
  const Matrix& a_;
  const std::vector<int32_t>& labels_;
  Matrix by_features_;
  Matrix rates_;
  double dependence_ = 0;
};

}  // namespace

Matrix posterior(const Observed& observed, const std::vector<int32_t>& labels) {
  const Model model(observed, labels);
  return model.probabilities(model.members, 1, 1);
}

std::vector<int32_t> refined(const Observed& observed, const std::vector<int32_t>& labels) {
  const Model model(observed, labels);
  Matrix beliefs = model.probabilities(model.members, 1, 1);
  for (size_t at = 0; at < beliefs.values.size(); ++at)
    beliefs.values[at] = (beliefs.values[at] + model.members.values[at]) / 2;
  const Matrix last = model.probabilities(beliefs, 1, 1);
  std::vector<int32_t> moved(labels.size());
  for (int64_t i = 0; i < last.rows; ++i) {
    for (int32_t c = 0; c < last.cols; ++c) moved[i] = last(i, c) > last(i, moved[i]) ? c : moved[i];
  }
  return moved;
}

double merit(const Observed& observed, const std::vector<int32_t>& labels, double say) {
  const Model model(observed, labels);
  const Matrix by_features = model.probabilities(model.members, 1, 0);
  const Matrix by_edges = model.probabilities(model.members, 0, 1);
  const auto nodes = static_cast<double>(labels.size());
  double total = 0;
  for (int64_t i = 0; i < by_edges.rows; ++i) {
    const double share = model.sizes[labels[i]] / nodes;
    const double gain = say * std::log(by_features(i, labels[i]) / share) + std::log(by_edges(i, labels[i]) / share);
    total += std::pow(share, -0.1) * (gain + 0.8 * std::log(share)) / (0.01 - std::log(share));
  }
  return total / nodes;
}

}  // namespace oracle
