// The model by which partitions are refined and scored without labels: degree-corrected blocks for the edges, a
// Gaussian for whitened features, and naive Bayes for words. A node is left out of what is fitted for it.
#pragma once

#include "kernels/ops/math.hpp"

namespace smoothcut::ops {

struct Clusters {
  const int32_t* labels;
  const float* sizes;
};

/// Turns sums into centres that are shrunk as if each cluster had one more node at the origin.
struct ShrinkCentres {
  const float* sizes;
  Matrix centres;
  SMOOTHCUT_HD void operator()(int64_t c, int64_t j) const { centres(c, j) /= sizes[c] + 1; }
};

/// From x . centre to the Gaussian log-likelihood. Leaving a node out moves its own centre away by 1 + 1 / size.
struct GaussianLogits {
  Clusters clusters;
  const float* node_squares;
  const float* centre_squares;
  Matrix logits;
  SMOOTHCUT_HD void operator()(int64_t i, int64_t c) const {
    const float logit = logits(i, c) - centre_squares[c] / 2;
    const float stretch = clusters.labels[i] == c ? 1 + 1 / clusters.sizes[c] : 1;
    logits(i, c) = node_squares[i] > 0 ? logit + (logit - node_squares[i] / 2) * (stretch * stretch - 1) : 0;
  }
};

/// Words x [all counts | one typical use left out], as log(1 + count / what the prior expects).
struct WordWeights {
  ConstMatrix counts;
  const float* shares;  ///< Of each word in all text.
  const float* typical;
  float prior;
  Matrix weights;
  SMOOTHCUT_HD void operator()(int64_t word, int64_t c) const {
    const float expected = prior * shares[word];
    const float others = counts(word, c) - typical[word];
    weights(word, c) = counts(word, c) > 0 ? logarithm(1 + counts(word, c) / expected) : 0;
    weights(word, counts.cols + c) = others > 0 ? logarithm(1 + others / expected) : 0;
  }
};

struct BayesLogits {
  const int32_t* labels;
  ConstMatrix sums;  ///< The words times their weights.
  const float* lengths;
  const float* totals;  ///< The length of each cluster's text, plus the prior.
  const float* log_totals;
  float prior;
  Matrix logits;
  SMOOTHCUT_HD void operator()(int64_t i, int64_t c) const {
    logits(i, c) = labels[i] == c
                       ? sums(i, logits.cols + c) - lengths[i] * logarithm(greater(totals[c] - lengths[i], prior))
                       : sums(i, c) - lengths[i] * log_totals[c];
  }
};

/// Nodes x [margin | its square], where the margin is how far a node's own cluster leads another.
struct Margins {
  const int32_t* labels;
  ConstMatrix logits;
  Matrix out;
  SMOOTHCUT_HD void operator()(int64_t i, int64_t c) const {
    const float margin = logits(i, labels[i]) - logits(i, c);
    out(i, c) = margin;
    out(i, logits.cols + c) = margin * margin;
  }
};

/// Two sums, whose ratio says how much more often two neighbours of a node agree than the blocks predict.
struct NeighbourAgreement {
  const int32_t* labels;
  const float* around_squares;  ///< |weights of a node's edges, summed by cluster|^2
  const float* degrees;
  const float* weight_squares;
  const float* chance;  ///< For each cluster.
  double* sums;
  SMOOTHCUT_HD double term(int64_t segment, int64_t i) const {
    const float square = degrees[i] * degrees[i];
    const float pairs = square - weight_squares[i];
    const float agreeing = segment == 0 ? around_squares[i] - weight_squares[i] : pairs;
    return (agreeing - pairs * chance[labels[i]]) / greater(square, 1e-12F);
  }
  SMOOTHCUT_HD void finish(int64_t segment, double total) const { sums[segment] = total; }
};

/// What a node's features and its neighbours each say of its cluster, as log-likelihoods.
struct Likelihoods {
  const float* log_prior;
  ConstMatrix by_features;
  ConstMatrix by_edges;
  const float* degrees;
  float dependence;

  /// Neighbours are not independent, so d of them count as d / (1 + (d - 1) dependence).
  SMOOTHCUT_HD float discount(int64_t i) const { return 1 / (1 + dependence * greater(degrees[i] - 1, 0.0F)); }
  SMOOTHCUT_HD float logit(int64_t i, int64_t c, float features, float edges) const {
    return log_prior[c] + features * by_features(i, c) + edges * by_edges(i, c);
  }
  SMOOTHCUT_HD int32_t best(int64_t i, float features, float edges) const {
    int32_t best = 0;
    float highest = logit(i, 0, features, edges);
    for (int32_t c = 1; c < by_edges.cols; ++c) {
      const float value = logit(i, c, features, edges);
      best = value > highest ? c : best;
      highest = greater(highest, value);
    }
    return best;
  }
  SMOOTHCUT_HD float log_normaliser(int64_t i, int32_t best, float features, float edges) const {
    const float highest = logit(i, best, features, edges);
    float total = 0;
    SMOOTHCUT_SIMD_SUM(total)
    for (int64_t c = 0; c < by_edges.cols; ++c) total += exponential(logit(i, c, features, edges) - highest);
    return highest + logarithm(total);
  }
};

/// One mean-field step. All nodes move at once, so beliefs go only half way to the posterior.
struct UpdateBeliefs {
  Likelihoods likelihoods;
  Matrix beliefs;
  int32_t* labels;
  SMOOTHCUT_HD void operator()(int64_t i) const {
    const float discount = likelihoods.discount(i);
    labels[i] = likelihoods.best(i, 1, discount);
    const float normaliser = likelihoods.log_normaliser(i, labels[i], 1, discount);
    for (int64_t c = 0; c < beliefs.cols; ++c)
      beliefs(i, c) = (beliefs(i, c) + exponential(likelihoods.logit(i, c, 1, discount) - normaliser)) / 2;
  }
};

/// The log-probability of each node's cluster by its features alone (row 0) and by its neighbours alone (row 1).
struct ExplainNodes {
  Likelihoods likelihoods;
  const int32_t* labels;
  float* out;
  SMOOTHCUT_HD void operator()(int64_t source, int64_t i) const {
    const float features = source == 0 ? 1 : 0;
    const float edges = source == 0 ? 0 : likelihoods.discount(i);
    out[source * likelihoods.by_edges.rows + i] =
        likelihoods.logit(i, labels[i], features, edges) -
        likelihoods.log_normaliser(i, likelihoods.best(i, features, edges), features, edges);
  }
};

}  // namespace smoothcut::ops
