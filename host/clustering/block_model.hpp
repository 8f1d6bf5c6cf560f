// Refining and scoring a partition without labels; kernels/ops/block_model.hpp has the model. Time and memory grow with
// the nodes times the clusters.
#pragma once

#include "host/clustering/observations.hpp"
#include "host/core/monitor.hpp"

namespace smoothcut {

struct BlockModelOptions {
  double say = 1;  ///< The share of what the features explain that counts towards the merit.

  double word_prior = 0.3;  ///< Naive Bayes adds this share of a mean cluster's text to each.
  // Three guards keep one giant cluster beside specks from winning the merit. They were chosen on ten word graphs,
  // whole and with their classes thinned.
  double balance = 0.1;          ///< A cluster counts by its share of the nodes to the power of 1 less this.
  double least_surprise = 0.01;  ///< Sends a cluster that holds everything to zero,
  double baseline = 0.8;         ///< and this keeps one that either source explains above that.
};

/// Mean-field EM, on the observations of all nodes. No cluster vanishes. It stops after a round that moves less than
/// the `settled` share of the nodes. The labels that it returns have no gaps.
Labels refine(Backend& backend, const Observations& whole, Labels labels, const BlockModelOptions& options, int rounds,
              double settled, const Monitor& monitor);

/// A node's cluster is a surprise of -log(its share of the nodes). The node's features explain some of that
/// surprise, and so do its neighbours.
struct Explanation {
  std::vector<int64_t> sizes;  ///< Of the clusters that have observed nodes.
  double merit = 0;            ///< The mean share of a node's own surprise that is explained.
};

/// The labels are those of all nodes that the observations reach.
Explanation explain(Backend& backend, const Observations& observed, const Labels& labels,
                    const BlockModelOptions& options, const Monitor& monitor);

/// The model of one partition. What whitened features x and words w say for cluster c is, as a logit,
/// gaussian_factor (x . centre - |centre|^2 / 2) + word_factor w . word_weights(:, c).
struct BlockFit {
  MatrixBuffer logits;  ///< Of each node's clusters, given its features and its neighbours' clusters.
  MatrixBuffer centres;
  float gaussian_factor = 0;
  MatrixBuffer word_weights;
  float word_factor = 0;
  MatrixBuffer affinity;  ///< From a node's edge weight into each cluster to logits.
  float dependence = 0;   ///< As in ops::Likelihoods.
};

/// There must be no gaps.
BlockFit fit_block_model(Backend& backend, const Observations& whole, const Labels& labels,
                         const BlockModelOptions& options);

/// The most that any of these holds, for a vocabulary of so many words.
double block_model_bytes(const Backend& backend, double nodes, double reached, double clusters, double words);

}  // namespace smoothcut
