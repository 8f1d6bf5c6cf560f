// Clusters and the edges between them: components, local moves, and the planted-partition model.
#pragma once

#include "kernels/links.hpp"
#include "kernels/ops/atomics.hpp"
#include "kernels/ops/math.hpp"

namespace smoothcut::ops {

/// Asks a processor for what a later item will read. A GPU hides such waits by itself.
SMOOTHCUT_HD void prefetch([[maybe_unused]] const void* address) {
#ifndef __CUDA_ARCH__
  __builtin_prefetch(address);
#endif
}

/// The column of an entry a little further on.
SMOOTHCUT_HD int32_t coming_column(const Csr& matrix, int64_t entry, int64_t ahead) {
  return matrix.indices[lesser(entry + ahead, matrix.entries - 1)];
}

/// A matrix's entries in runs of equal length, so that no item is left alone with a hub.
struct EntryRuns {
  Csr matrix;
  int64_t length = 32;

  SMOOTHCUT_HD int64_t count() const { return ceil_div(matrix.entries, length); }
  /// Calls `visit(row, begin, end)` for each row's part of the run.
  template <class Visit>
  SMOOTHCUT_HD void for_each_part(int64_t run, const Visit& visit) const {
    const int64_t last = lesser(matrix.entries, (run + 1) * length);
    int64_t begin = run * length;
    for (int64_t row = count_below(matrix.offsets, matrix.rows + 1, begin + 1) - 1; begin < last; ++row) {
      const int64_t end = lesser(last, matrix.offsets[row + 1]);
      visit(row, begin, end);
      begin = end;
    }
  }
};

/// Adds up, for each row, its weights in fixed point; with labels, only those that stay in the row's cluster. The sums
/// start at zero.
struct AddLinks {
  EntryRuns runs;
  const int32_t* labels;
  int64_t* out;
  SMOOTHCUT_HD void operator()(int64_t run) const {
    runs.for_each_part(run, [&](int64_t row, int64_t begin, int64_t end) {
      int64_t total = 0;
      for (int64_t e = begin; e < end; ++e) {
        if (labels != nullptr) prefetch(labels + coming_column(runs.matrix, e, 32));
        const bool counts = labels == nullptr || labels[runs.matrix.indices[e]] == labels[runs.matrix.node(row)];
        total += fixed_weight(runs.matrix.value(e)) * (counts ? 1 : 0);
      }
      if (end - begin == runs.matrix.offsets[row + 1] - runs.matrix.offsets[row]) {
        out[row] = total;
      } else {
        add_to(out[row], total);
      }
    });
  }
};

/// A source for BuildRows: the entries whose ends share a cluster.
struct InsideEdges {
  Csr graph;
  const int32_t* labels;
  template <class Emit>
  SMOOTHCUT_HD void operator()(int64_t row, const Emit& emit) const {
    const int32_t own = labels[graph.node(row)];
    for (int64_t e = graph.offsets[row], end = graph.offsets[row + 1]; e < end; ++e) {
      prefetch(labels + coming_column(graph, e, 32));
      if (labels[graph.indices[e]] == own) emit(graph.indices[e], graph.value(e));
    }
  }
};

/// For each listed row, or each row, the sums of its weights and of their squares. With `described`, only entries
/// between such nodes count, and `present` takes the row's own flag.
struct DescribedLinks {
  Csr matrix;
  const int32_t* rows;
  const float* described;
  float* present;
  float* sums;
  float* squares;
  SMOOTHCUT_HD void operator()(int64_t i) const {
    const int64_t row = rows == nullptr ? i : rows[i];
    const float own = described == nullptr ? 1 : described[matrix.node(row)];
    double total = 0;
    double square = 0;
    for (int64_t e = matrix.offsets[row]; e < matrix.offsets[row + 1]; ++e) {
      const double weight = matrix.value(e) * (described == nullptr ? 1 : own * described[matrix.indices[e]]);
      total += weight;
      square += weight * weight;
    }
    if (described != nullptr) present[i] = own;
    sums[i] = bounded(total);
    squares[i] = bounded(square);
  }
};

/// A forest in which each node's parent is lower than it, or itself. So a tree's root is its lowest node, in whatever
/// order the trees were joined.
struct Forest {
  int32_t* parents;

  SMOOTHCUT_HD int32_t root(int32_t node) const {
    for (int32_t parent = peek(parents[node]); parent != node; parent = peek(parents[node])) {
      const int32_t above = peek(parents[parent]);
      lower_to(parents[node], above);
      node = above;
    }
    return node;
  }
  /// If another item has hung the higher root elsewhere meanwhile, that tree is joined as well.
  SMOOTHCUT_HD void join(int32_t a, int32_t b) const {
    for (a = root(a), b = root(b); a != b; a = root(a), b = root(b)) {
      const int32_t high = greater(a, b);
      b = lesser(a, b);
      a = lower_to(parents[high], b);
    }
  }
};

/// Joins the ends of each edge; with labels, only of those inside a cluster.
struct JoinEnds {
  EntryRuns runs;
  const int32_t* labels;
  Forest forest;
  SMOOTHCUT_HD void operator()(int64_t run) const {
    runs.for_each_part(run, [&](int64_t row, int64_t begin, int64_t end) {
      const auto node = static_cast<int32_t>(runs.matrix.node(row));
      for (int64_t e = begin; e < end; ++e) {
        const int32_t other = runs.matrix.indices[e];
        if (other < node && (labels == nullptr || labels[other] == labels[node])) forest.join(node, other);
      }
    });
  }
};

/// Joins what another forest joins.
struct JoinRoots {
  const int32_t* parents;
  Forest forest;
  SMOOTHCUT_HD void operator()(int64_t i) const {
    if (parents[i] != i) forest.join(static_cast<int32_t>(i), parents[i]);
  }
};

struct FindRoots {
  Forest forest;
  int32_t* out;
  SMOOTHCUT_HD void operator()(int64_t i) const { out[i] = forest.root(static_cast<int32_t>(i)); }
};

/// The squared distance between the ends of each entry.
struct EdgeDistances {
  EntryRuns runs;
  ConstMatrix points;
  float* out;
  bool adds;  ///< To the distance in earlier columns.
  SMOOTHCUT_HD void operator()(int64_t run) const {
    runs.for_each_part(run, [&](int64_t row, int64_t begin, int64_t end) {
      const float* own = points.row(runs.matrix.node(row));
      for (int64_t e = begin; e < end; ++e) {
        const float* coming = points.row(coming_column(runs.matrix, e, 16));
        prefetch(coming);
        prefetch(coming + points.cols - 1);
        const float* other = points.row(runs.matrix.indices[e]);
        float total = 0;
        SMOOTHCUT_SIMD_SUM(total)
        for (int64_t j = 0; j < points.cols; ++j) total += (own[j] - other[j]) * (own[j] - other[j]);
        out[e] = adds ? out[e] + total : total;
      }
    });
  }
};

/// Turns distances into weight (floor + exp(-distance / scale)).
struct WeighByLikeness {
  Csr graph;
  float per_scale;
  float floor;
  float* values;
  SMOOTHCUT_HD void operator()(int64_t e) const {
    values[e] = graph.value(e) * (floor + exponential(-values[e] * per_scale));
  }
};

/// Clusters that nodes move between, with their volumes.
struct Moves {
  int32_t* labels;
  const int64_t* degrees;
  int64_t* volumes;
  Quorum made{};

  /// The same, indexed by the rows of a block.
  Moves from(int64_t first) const { return {labels + first, degrees + first, volumes, made}; }
  SMOOTHCUT_HD void move(int64_t row, int32_t to) const {
    if (to < 0 || to == labels[row]) return;
    if (labels[row] >= 0) add_to(volumes[labels[row]], -degrees[row]);
    add_to(volumes[to], degrees[row]);
    labels[row] = to;
    if (made.count != nullptr && peek(*made.count) < made.needed) add_to(*made.count, 1);
  }
};

/// Makes the moves that lead to other labels.
struct FollowMoves {
  const int32_t* to;
  Moves moves;
  SMOOTHCUT_HD void operator()(int64_t node) const { moves.move(node, to[node]); }
};

struct TakeBestOffers {
  Turn turn;
  const int32_t* choices;
  Moves moves;
  SMOOTHCUT_HD void operator()(int64_t run) const { moves.move(turn.row(run), choices[run]); }
};

/// The posterior of the planted-partition model with Gaussian features, between a node's two best offers and all the
/// other clusters together. Their centres are spread as the whitened features are.
struct WeighOffers {
  Turn turn;
  const BestOffers* offers;
  Moves moves;
  ConstMatrix white;
  ConstMatrix sums;  ///< Of each cluster's rows, as the next two were before any move.
  const int64_t* sizes;
  const int32_t* fitted;
  float precision;     ///< One over the variance within a cluster.
  float link_logit;    ///< log(the rate of edges inside clusters / that between)
  float typical_cost;  ///< For each unit of degree, what the volume of a typical cluster takes from the gain.
  int64_t nodes;
  Matrix logits;  ///< If given, it takes those of the two offers and of the rest, and no node moves.
  int32_t* listed;

  /// log(size N(x; centre, 1 / precision) / N(x; 0, 1)) + link_logit gain, without the node in its cluster.
  SMOOTHCUT_HD float logit(int64_t row, const Offer& offer) const {
    if (offer.cluster < 0) return -1e30F;
    const float own = fitted[row] == offer.cluster ? 1 : 0;
    const float others = static_cast<float>(sizes[offer.cluster]) - own;
    const float sharpness = precision / (1 + (precision - 1) / (1 + others * (precision - 1)));
    const float shrinking = (precision - 1) / (1 + others * (precision - 1));
    float square = 0;
    float distance = 0;
    for (int64_t j = 0; j < white.cols; ++j) {
      const float x = white(row, j);
      const float gap = x - shrinking * (sums(offer.cluster, j) - own * x);
      square += x * x;
      distance += gap * gap;
    }
    const float by_features = square - sharpness * distance + static_cast<float>(white.cols) * logarithm(sharpness);
    return logarithm(others + 1) + link_logit * static_cast<float>(offer.gain) + (square > 0 ? by_features / 2 : 0);
  }

  SMOOTHCUT_HD void operator()(int64_t run) const {
    const int64_t row = turn.row(run);
    const BestOffers& best = offers[run];
    if (logits.data == nullptr && best.first.cluster < 0) return;
    const float first = logit(row, best.first);
    const float second = logit(row, best.second);
    if (logits.data == nullptr) {
      moves.move(row, second > first ? best.second.cluster : best.first.cluster);
      return;
    }
    const int64_t others = nodes - (best.first.cluster < 0 ? 0 : sizes[best.first.cluster]) -
                           (best.second.cluster < 0 ? 0 : sizes[best.second.cluster]);
    logits(row, 0) = first;
    logits(row, 1) = second;
    // Each edge that leads to neither offer favours some other cluster, which is taken to be of the second's size.
    const float degree = static_cast<float>(moves.degrees[row]) / kLinkUnit;
    const float favoured = best.second.cluster < 0 ? 0
                                                   : greater(degree - best.first.links - best.second.links, 0.0F) *
                                                         static_cast<float>(sizes[best.second.cluster]);
    logits(row, 2) = logarithm(static_cast<float>(others) + favoured * exponential(link_logit) + 1e-6F) -
                     link_logit * typical_cost * degree;
    listed[3 * row] = best.first.cluster;
    listed[3 * row + 1] = best.second.cluster;
    listed[3 * row + 2] = -1;
  }
};

struct GatherAmounts {
  const int64_t* amounts;
  const int32_t* rows;
  int64_t* out;
  SMOOTHCUT_HD void operator()(int64_t i) const { out[i] = amounts[rows[i]]; }
};

/// The weight inside clusters, from rows of which only some edges were seen: each is scaled up to its whole degree.
struct ScaleLinks {
  const int32_t* labels;
  const int64_t* inside;
  const int64_t* seen;
  const int64_t* degrees;
  double* out;
  SMOOTHCUT_HD double term(int64_t /*segment*/, int64_t i) const {
    return static_cast<double>(labels[i] < 0 ? 0 : degrees[i]) * static_cast<double>(inside[i]) /
           static_cast<double>(greater<int64_t>(seen[i], 1));
  }
  SMOOTHCUT_HD void finish(int64_t /*segment*/, double total) const { *out = total; }
};

}  // namespace smoothcut::ops
