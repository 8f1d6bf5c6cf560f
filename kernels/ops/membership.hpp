// How likely each node's clusters are, and what follows from that. Arrays start at the first row of the matrices.
#pragma once

#include "kernels/ops/block_model.hpp"
#include "kernels/ops/neighbours.hpp"
#include "kernels/ops/random.hpp"

namespace smoothcut::ops {

inline constexpr float kImpossible = -1e30F;

/// Logits, or probabilities, of some clusters for each node.
struct Odds {
  Matrix values;
  /// The cluster of each value, where -1 stands for all that are not listed. Without them, each column is a cluster.
  const int32_t* clusters = nullptr;

  SMOOTHCUT_HD int32_t cluster(int64_t i, int64_t j) const {
    return clusters == nullptr ? static_cast<int32_t>(j) : clusters[i * values.cols + j];
  }
  /// The column of a cluster, or -1.
  SMOOTHCUT_HD int64_t find(int64_t i, int32_t wanted) const {
    if (clusters == nullptr) return wanted;
    for (int64_t j = 0; j < values.cols; ++j) {
      if (cluster(i, j) == wanted) return j;
    }
    return -1;
  }
  /// The column of the best cluster but one, or -1.
  SMOOTHCUT_HD int64_t best_but(int64_t i, int32_t own) const {
    int64_t best = -1;
    float highest = 2 * kImpossible;
    for (int64_t j = 0; j < values.cols; ++j) {
      const bool leads = cluster(i, j) >= 0 && cluster(i, j) != own && values(i, j) > highest;
      best = leads ? j : best;
      highest = leads ? values(i, j) : highest;
    }
    return best;
  }
};

/// `out` may be the one of the likelihoods' own matrices.
struct JointLogits {
  Likelihoods likelihoods;
  Matrix out;
  SMOOTHCUT_HD void operator()(int64_t i, int64_t c) const {
    out(i, c) = likelihoods.logit(i, c, 1, likelihoods.discount(i));
  }
};

/// Each node's best other cluster, or -1, and by how many nats its own leads that. A node may have none of its own.
struct FindRivals {
  static constexpr float kFar = 50;
  Odds logits;
  const int32_t* labels;
  int32_t* rivals;
  float* leads;
  SMOOTHCUT_HD void operator()(int64_t i) const {
    const int64_t own = labels[i] < 0 ? -1 : logits.find(i, labels[i]);
    const int64_t best = logits.best_but(i, labels[i]);
    rivals[i] = best < 0 ? -1 : logits.cluster(i, best);
    const float lead = best < 0 ? kFar : own < 0 ? -kFar : logits.values(i, own) - logits.values(i, best);
    leads[i] = lead > -kFar ? lesser(lead, +kFar) : -kFar;
  }
};

/// Moves a node to its rival if that leads: by more than its doubt and the margin, if the node is still at home.
struct Reconsider {
  const int32_t* rivals;
  const float* leads;
  const int32_t* homes;
  const float* doubts;  ///< Optional.
  float margin;
  int32_t* labels;
  SMOOTHCUT_HD void operator()(int64_t i) const {
    const float needed = homes[i] >= 0 && labels[i] == homes[i] ? margin + (doubts == nullptr ? 0 : doubts[i]) : 0;
    labels[i] = rivals[i] >= 0 && leads[i] < -needed ? rivals[i] : labels[i];
  }
};

/// From logits, times `sharpness`, to probabilities.
struct Softmax {
  Matrix rows;
  float sharpness;
  SMOOTHCUT_HD void operator()(int64_t i) const {
    float* row = rows.row(i);
    float highest = row[0];
    for (int64_t j = 1; j < rows.cols; ++j) highest = greater(highest, row[j]);
    float total = 0;
    SMOOTHCUT_SIMD_SUM(total)
    for (int64_t j = 0; j < rows.cols; ++j) {
      row[j] = exponential(greater(sharpness * (row[j] - highest), -60.0F));
      total += row[j];
    }
    const float factor = 1 / total;
    for (int64_t j = 0; j < rows.cols; ++j) row[j] *= factor;
  }
};

/// Moves the beliefs of the nodes that have no cluster in `known` so far towards the probabilities.
struct MixBeliefs {
  ConstMatrix shares;
  const int32_t* known;
  float step;
  Matrix beliefs;
  SMOOTHCUT_HD void operator()(int64_t i, int64_t c) const {
    beliefs(i, c) += known[i] < 0 ? step * (shares(i, c) - beliefs(i, c)) : 0;
  }
};

/// Draws each node's cluster by its probabilities.
struct DrawClusters {
  Odds shares;
  int64_t count;
  Random random;
  int64_t first;  ///< The first row's node.
  int32_t* labels;
  SMOOTHCUT_HD void operator()(int64_t i) const {
    float left = random.uniform(2 * (first + i));
    int64_t j = 0;
    for (; j + 1 < shares.values.cols && left > shares.values(i, j); ++j) left -= shares.values(i, j);
    const int32_t drawn = shares.cluster(i, j);
    labels[i] = drawn >= 0 ? drawn : static_cast<int32_t>(random.below(count, 2 * (first + i) + 1));
  }
};

/// total += weight shares, for the clusters that `total` lists.
struct AddShares {
  Odds shares;
  float weight;
  Odds total;
  SMOOTHCUT_HD void operator()(int64_t i, int64_t j) const {
    const int32_t cluster = total.cluster(i, j);
    const int64_t at = cluster < 0 ? -1 : shares.find(i, cluster);
    total.values(i, j) += at < 0 ? 0 : weight * shares.values(i, at);
  }
};

/// The probability of each node's cluster. Its rival gives way to a likelier one, or if it has none to the sibling of
/// its cluster.
struct ReadShares {
  Odds shares;
  const int32_t* labels;
  const int32_t* siblings;
  float* confidence;
  int32_t* rivals;
  SMOOTHCUT_HD void operator()(int64_t i) const {
    const int64_t own = shares.find(i, labels[i]);
    const float share = own < 0 ? 0 : shares.values(i, own);
    confidence[i] = share > 0 ? lesser(share, 1.0F) : 0;
    const int64_t best = shares.best_but(i, labels[i]);
    const int64_t held = rivals[i] < 0 ? -1 : shares.find(i, rivals[i]);
    if (best >= 0 && (held < 0 || shares.values(i, best) > shares.values(i, held))) rivals[i] = shares.cluster(i, best);
    if (rivals[i] < 0) rivals[i] = siblings[labels[i]];
  }
};

/// A source for BuildRows.
struct LikelyClusters {
  Odds shares;
  float least;
  template <class Emit>
  SMOOTHCUT_HD void operator()(int64_t row, const Emit& emit) const {
    for (int64_t j = 0; j < shares.values.cols; ++j) {
      if (shares.cluster(row, j) >= 0 && shares.values(row, j) >= least)
        emit(shares.cluster(row, j), lesser(shares.values(row, j), 1.0F));
    }
  }
};

/// The logits of a mixture of Gaussians, from each node's nearest prototypes. Those of one cluster add up.
struct VoteOfPrototypes {
  MatrixOf<const NeighbourKey> nearest;
  const int32_t* owners;
  const float* log_sizes;
  float precision;
  Matrix logits;
  int32_t* clusters;
  SMOOTHCUT_HD void operator()(int64_t i) const {
    int32_t* listed = clusters + i * logits.cols;
    for (int64_t j = 0; j < logits.cols; ++j) {
      const int32_t prototype = neighbour_row(nearest(i, j));
      listed[j] = -1;
      logits(i, j) = kImpossible;
      if (prototype < 0) continue;
      const float logit = log_sizes[prototype] - precision * neighbour_square(nearest(i, j)) / 2;
      int64_t at = 0;
      while (at < j && listed[at] != owners[prototype]) ++at;
      const float held = logits(i, at);
      listed[at] = owners[prototype];
      logits(i, at) = greater(held, logit) + logarithm(1 + exponential(-lesser(fabsf(held - logit), 60.0F)));
    }
  }
};

/// The squared distance of each row from its centre; zero for a row that has none, or is not `described`.
struct DistanceToCentres {
  ConstMatrix points;
  ConstMatrix centres;
  const int32_t* labels;
  const float* described;  ///< Optional.
  float* out;
  SMOOTHCUT_HD void operator()(int64_t i) const {
    const bool counts = labels[i] >= 0 && (described == nullptr || described[i] > 0);
    const int64_t cols = counts ? points.cols : 0;
    float total = 0;
    SMOOTHCUT_SIMD_SUM(total)
    for (int64_t j = 0; j < cols; ++j)
      total += (points(i, j) - centres(labels[i], j)) * (points(i, j) - centres(labels[i], j));
    out[i] = total;
  }
};

/// Takes a node out of its cluster unless its value is above the bound, or without `above` unless it is not.
struct KeepByValue {
  const float* values;
  float bound;
  bool above;
  int32_t* labels;
  SMOOTHCUT_HD void operator()(int64_t i) const { labels[i] = (values[i] > bound) == above ? labels[i] : -1; }
};

/// Takes a node out of its cluster if it has one in `others`.
struct DropPlaced {
  const int32_t* others;
  int32_t* labels;
  SMOOTHCUT_HD void operator()(int64_t i) const { labels[i] = others[i] < 0 ? labels[i] : -1; }
};

/// -1 for a node with neither edges nor features, and 0 for the others. Either array may be null.
struct MarkInformed {
  const int64_t* degrees;
  const float* described;
  int32_t* out;
  SMOOTHCUT_HD void operator()(int64_t i) const {
    out[i] = (degrees != nullptr && degrees[i] > 0) || (described != nullptr && described[i] > 0) ? 0 : -1;
  }
};

/// Zeroes the rows of the nodes that have no cluster.
struct KeepPlacedRows {
  const int32_t* labels;
  Matrix rows;
  SMOOTHCUT_HD void operator()(int64_t i, int64_t j) const { rows(i, j) = labels[i] < 0 ? 0 : rows(i, j); }
};

/// Gives each node that has no witness one of its neighbours, if it has any. The diagonal comes first in each row.
struct DrawWitnesses {
  Csr graph;
  Random random;
  int32_t* witnesses;
  SMOOTHCUT_HD void operator()(int64_t row) const {
    const int64_t first = graph.offsets[row] + 1;
    const int64_t degree = graph.offsets[row + 1] - first;
    if (witnesses[row] < 0 && degree > 0) witnesses[row] = graph.indices[first + random.below(degree, graph.node(row))];
  }
};

/// Leaves only the witnesses that are neighbours no more. The others in each row ascend.
struct LostWitnesses {
  Csr graph;
  int32_t* witnesses;
  SMOOTHCUT_HD void operator()(int64_t row) const {
    const int32_t* neighbours = graph.indices + graph.offsets[row] + 1;
    const int64_t degree = graph.offsets[row + 1] - graph.offsets[row] - 1;
    const int64_t at = count_below(neighbours, degree, witnesses[row]);
    if (at < degree && neighbours[at] == witnesses[row]) witnesses[row] = -1;
  }
};

}  // namespace smoothcut::ops
