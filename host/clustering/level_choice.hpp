// How clear and how repeatable a partition is, in terms that hold for any number of clusters.
#pragma once

#include "host/clustering/cuts.hpp"
#include "host/clustering/observations.hpp"
#include "host/graph/moves.hpp"

namespace smoothcut {

/// modularity^(2 - say) x (what the features explain)^say. What they explain is the share of their variance between
/// the clusters, for each nat of the clusters' entropy, times the chance that two nodes lie apart.
class Clarity {
 public:
  /// `degrees` are the observed nodes' whole ones, and `points` their features; those may have no columns if the say
  /// is zero. The observations must outlive this.
  Clarity(Backend& backend, const Observations& observed, Buffer<int64_t> degrees, MatrixBuffer points, double say);

  /// The labels are those of all nodes that the observations reach.
  double operator()(const Labels& labels) const;
  Cohesion cohesion(const Labels& labels) const;
  double explained(const Labels& labels) const;

 private:
  Backend& backend_;
  Links seen_;
  Buffer<int64_t> degrees_;
  MatrixBuffer points_;
  double total_squares_ = 0;
  double say_;
};

/// The mean adjusted Rand index of all pairs; 1 if there is none. Cuts of one graph's noise agree at up to 0.4, so
/// below 0.5 it falls off faster.
double repeatability(Backend& backend, std::span<const Labels> partitions);

struct CountOptions {
  int64_t fewest = 2;
  int64_t most = 64;
  bool by_direction = false;
  uint64_t seed = 0;
  int32_t restarts = 3;
  double step = 1.25;     ///< From one number of clusters to the next; the gaps beside the best are then halved.
  double give_up = 0.85;  ///< The search ends after three scores below this share of the best.
};

using CountScores = std::vector<std::pair<int, double>>;
/// From the cuts of all embeddings at one number of clusters.
using CutScore = std::function<double(std::span<const Labels>)>;

/// Cuts each embedding by k-means, fitted on the rows that `core` lists, at rising numbers of clusters.
CountScores score_counts(Backend& backend, std::span<const ConstMatrix> embeddings, const Buffer<int32_t>& core,
                         const CutScore& score, const CountOptions& options, const Monitor& monitor);

/// How much tighter the clusters are than any could be in Gaussian points with these variances along their axes, as a
/// share; less what one axis alone could do. The points are centred.
double tightness_beyond_gaussian(Backend& backend, ConstMatrix points, std::span<const double> deviations,
                                 const Labels& labels);

/// For each cluster, its mean over the others of the best Jaccard index with one of their clusters.
std::vector<float> stability(Backend& backend, const Labels& labels, std::span<const Labels> others);

/// The most that `score_counts` holds for so many embeddings of these rows.
double count_bytes(const Backend& backend, double embeddings, double rows, double cols, double most);

}  // namespace smoothcut
