// The heavy operations that add up edge weights by the cluster at the far end. Sums are fixed-point, so their order
// does not matter.
#pragma once

#include "kernels/ops/random.hpp"

namespace smoothcut {

/// A weight of 1 in fixed point.
inline constexpr float kLinkUnit = 1024;

/// No edge rounds to nothing.
SMOOTHCUT_HD int64_t fixed_weight(float weight) {
  return weight > 0 ? greater<int64_t>(static_cast<int64_t>(weight * kLinkUnit), 1) : 0;
}

/// One row from each run of `turns` rows, which is a power of two. Over all turns, every row is taken once.
struct Turn {
  ops::Random random{0, ops::Purpose::moves};
  int32_t turn = 0;
  int32_t turns = 1;

  SMOOTHCUT_HD int64_t runs(int64_t rows) const { return ceil_div(rows, turns); }
  /// In the last run it may lie beyond the rows.
  SMOOTHCUT_HD int64_t row(int64_t run) const {
    return run * turns + static_cast<int64_t>((random.bits(run) + turn) & static_cast<uint64_t>(turns - 1));
  }
};

/// A cluster that a row could join.
struct Offer {
  double gain = -HUGE_VAL;
  float links = 0;       ///< The weight of the row's edges into it.
  int32_t cluster = -1;  ///< -1 for none.

  SMOOTHCUT_HD bool beats(const Offer& other) const {
    return gain > other.gain || (gain == other.gain && cluster < other.cluster);
  }
};

struct BestOffers {
  Offer first;
  Offer second;

  SMOOTHCUT_HD void consider(const Offer& offer) {
    if (!offer.beats(second)) return;
    const bool leads = offer.beats(first);
    second = leads ? first : offer;
    first = leads ? offer : first;
  }
};

/// The moves of a sweep, counted in device memory until they are enough to call for another.
struct Quorum {
  int64_t* count = nullptr;  ///< Null if it is always met.
  int64_t needed = 0;

  SMOOTHCUT_HD bool is_met() const { return count == nullptr || *count >= needed; }
};

/// Finds, for each row of a turn, the two clusters among its own and its neighbours' that add most to the modularity:
/// gain = links - price degree (the cluster's volume without the row). Its own wins a tie, and then the lower number.
struct LinkRanking {
  Csr graph;              ///< Its diagonal is passed over.
  const int32_t* labels;  ///< -1 for a row that is in no cluster.
  int64_t clusters;
  const int64_t* degrees;  ///< In fixed point, as are the volumes.
  const int64_t* volumes;
  double price;  ///< The resolution over the total volume.
  Turn turn;
  BestOffers* offers = nullptr;  ///< Out, for each run of the turn. Or else, and much faster:
  int32_t* choices = nullptr;    ///< only the first offer's cluster.
  bool only_unplaced = false;    ///< Whether rows that have a cluster get no offers.
  Quorum quorum{};               ///< Unless it is met, no row gets any.

  SMOOTHCUT_HD int32_t label(int64_t row) const { return labels[graph.node(row)]; }
  SMOOTHCUT_HD bool takes(int64_t row) const {
    return row < graph.rows && quorum.is_met() && (!only_unplaced || label(row) < 0);
  }
  /// The cluster that an entry links to, or -1.
  SMOOTHCUT_HD int32_t target(int64_t row, int64_t entry) const {
    const int32_t other = graph.indices[entry];
    return other == graph.node(row) ? -1 : labels[other];
  }
  SMOOTHCUT_HD void put(int64_t run, const BestOffers& best) const {
    if (offers != nullptr) offers[run] = best;
    if (choices != nullptr) choices[run] = best.first.cluster;
  }
  SMOOTHCUT_HD Offer offer(int64_t row, int32_t cluster, int64_t links) const {
    const bool own = cluster == label(row);
    const int64_t degree = degrees[graph.node(row)];
    const auto others = static_cast<double>(volumes[cluster] - (own ? degree : 0));
    const double gain = static_cast<double>(links) - price * static_cast<double>(degree) * others + (own ? 0.25 : 0);
    return {gain / kLinkUnit, static_cast<float>(links) / kLinkUnit, cluster};
  }
};

/// The matrix whose entry (a, b) is the sum of the entries from rows labelled a to columns labelled b. A label of -1
/// leaves its row or column out. The entries of a row come in an order that may differ between back ends.
struct Contraction {
  Csr matrix;
  const int32_t* row_labels;
  int64_t rows;
  const int32_t* col_labels;
  int64_t cols;
};

}  // namespace smoothcut
