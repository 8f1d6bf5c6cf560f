#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "smoothcut/data.hpp"
#include "smoothcut/device.hpp"
#include "smoothcut/layout.hpp"
#include "smoothcut/options.hpp"
#include "smoothcut/settings.hpp"
#include "smoothcut/tree.hpp"

namespace smoothcut {

struct Progress {
  std::string_view stage;
  std::int64_t done = 0;
  std::int64_t total = 0;  ///< The most that the stage can take; it may end sooner.
  std::optional<double> loss;
};

/// Called on the calling thread. Return false to make the call throw Cancelled.
using ProgressCallback = std::function<bool(const Progress&)>;

/// What was found in the input, and what was merged or ignored.
struct InputCounts {
  std::int64_t nodes = 0;
  std::int64_t edges = 0;  ///< Distinct pairs, without self-loops.
  std::int64_t features = 0;
  std::int64_t self_loops = 0;
  std::int64_t repeated_edges = 0;
  std::int64_t zero_weight_edges = 0;
  std::int64_t isolated_nodes = 0;
  std::int64_t repeated_feature_entries = 0;
  std::int64_t empty_feature_rows = 0;
};

using Facts = std::vector<std::pair<std::string, Value>>;

struct Marker {
  std::int64_t feature = 0;
  double lead = 0;  ///< The prepared feature's mean in the cluster less its mean elsewhere, in standard deviations.
};

/// Three ratios to what noise would give. Above 1 means structure.
struct Structure {
  double edges = 0;
  double features = 0;
  double shared = 0;  ///< Features that agree along edges.

  bool exists() const { return edges > 1 || features > 1 || shared > 1; }
};

enum class Decider : std::uint8_t { both, edges, columns };

/// The say that the edges and each column had.
struct Influence {
  struct Column {
    Block block;
    /// The correlation along the edges of its best direction; 1 if it counts in any case, and 0 if it was set aside.
    double say = 0;
  };

  Decider decided_by = Decider::both;
  double edges = 0;              ///< The share of their weight that the clusters keep inside, beyond chance.
  bool edges_set_aside = false;  ///< As noise.
  std::vector<Column> columns;
};

struct Model;

/// What the default method says about its clusters.
struct Diagnosis {
  std::vector<float> confidence;     ///< For each node, the probability of its cluster.
  std::vector<std::int32_t> second;  ///< The likeliest of its other clusters; -1 if there is only one.
  /// With Options::keep_memberships, nodes x clusters: the probabilities from 0.001 up.
  SparseMatrix memberships;
  std::vector<std::uint8_t> misfits;         ///< Only from `assign`: 1 for a new node that fits no cluster.
  std::shared_ptr<const Model> model;        ///< From a fit; `model_of` completes it.
  std::vector<std::vector<Marker>> markers;  ///< For each cluster, strongest first.
  Structure structure;
  std::vector<std::pair<int, double>> k_scores;  ///< If it chose the number of clusters.
  Tree tree;
  Influence influence;
  /// For each cluster, its mean Jaccard index with its best match in other partitions that were about as good.
  std::vector<float> stability;
  std::vector<std::int64_t> pieces;  ///< For each cluster, how many connected ones it has.
};

/// Two nodes, the lower first.
using Edge = std::pair<std::int32_t, std::int32_t>;

/// One round of rewiring. Edges are removed first, so one that is in both lists stays.
struct Round {
  std::vector<Edge> removed;  ///< Ascending.
  std::vector<Edge> added;
  std::int64_t edges = 0;  ///< Afterwards.
};

/// What became of some clusters since an earlier result. They are given by their lasting numbers.
struct Change {
  enum class Kind : std::uint8_t { born, ended, split, merged };
  Kind kind = Kind::born;
  std::vector<std::int32_t> from;  ///< None if it was born.
  std::vector<std::int32_t> to;    ///< None if it ended. A part that keeps its number comes first.
  std::int64_t nodes = 0;          ///< In `to` now, or in one that ended before.
};

/// How a result follows from an earlier one.
struct Lineage {
  bool is_assigned = false;  ///< By a saved model, with no fit. The diagnosis then has only what it says of each node.
  std::int64_t known_nodes = 0;
  std::int64_t moved_nodes = 0;    ///< Those of them whose number has changed.
  std::int64_t missing_nodes = 0;  ///< Of the earlier result.
  std::int32_t next_number = 0;    ///< No cluster has ever had this one, or a higher.
  std::vector<Change> changes;
};

/// One seed's outcome.
struct Run {
  std::uint64_t seed = 0;
  std::vector<std::int32_t> clusters;  ///< For each node; numbered from 0, largest cluster first.
  std::vector<std::int64_t> sizes;     ///< Fewer than were asked for if there are too few distinct points.
  std::vector<std::int32_t> orders;    ///< Each node's halting order, for methods that have one.
  std::vector<double> losses;          ///< One for each epoch.
  double modularity = 0;
  /// The label-free score by which runs are compared, if there are several; higher is better.
  std::optional<double> merit;
  double seconds_per_epoch = 0;
  Facts chosen;  ///< What the method worked out for itself, such as lambda_sep from the balance.
  std::optional<Diagnosis> diagnosis;
  std::vector<Round> rounds;
  std::optional<Lineage> lineage;
  /// With a lineage, each cluster's lasting number, which is what users are shown. `assign` leaves the clusters in
  /// the model's order, and some may have no nodes.
  std::vector<std::int32_t> numbers;

  std::int32_t number(std::int32_t cluster) const {
    return numbers.empty() || cluster < 0 ? cluster : numbers[cluster];
  }
  /// Such as `run.numbered(run.clusters)`.
  std::vector<std::int32_t> numbered(std::vector<std::int32_t> labels) const {
    for (std::int32_t& label : labels) label = number(label);
    return labels;
  }
  bool is_assigned() const { return lineage && lineage->is_assigned; }
};

/// An even sample of up to 2,048 nodes, with their rows of the best run's embedding.
struct Sample {
  std::vector<std::int32_t> nodes;  ///< Ascending.
  DenseMatrix points;
};

struct Result {
  std::vector<Run> runs;
  std::size_t best_run = 0;
  DenseMatrix embedding;              ///< Of the best run, with Options::keep_embedding.
  double silhouette = 0;              ///< The best run's mean, in its embedding.
  std::int64_t silhouette_nodes = 0;  ///< The nodes that it covers: all, or a sample.
  Sample sample;
  InputCounts input;
  LayoutAccount layout;
  /// For each stage that progress was reported under, in the order of their first reports.
  std::vector<std::pair<std::string, double>> stage_seconds;
  double fit_seconds = 0;  ///< From the arrays to the clusters, without the silhouette.
  std::int64_t peak_device_bytes = 0;

  const Run& best() const { return runs.at(best_run); }
};

/// Throws InputError if `cluster` would refuse these, without starting a device.
void validate(const Layout& layout, const FeatureView& features, const Options& options);
inline void validate(const SparseView& adjacency, const FeatureView& features, const Options& options) {
  validate(Layout{adjacency}, features, options);
}

/// Clusters the nodes. The adjacency may hold one direction of an edge or both. The same input, options, build
/// and device model give the same bytes; on the CPU that takes an equal thread count.
/// Throws the errors of errors.hpp.
Result cluster(Device& device, const Layout& layout, const FeatureView& features, const Options& options,
               const ProgressCallback& progress = {});
inline Result cluster(Device& device, const SparseView& adjacency, const FeatureView& features, const Options& options,
                      const ProgressCallback& progress = {}) {
  return cluster(device, Layout{adjacency}, features, options, progress);
}

}  // namespace smoothcut
