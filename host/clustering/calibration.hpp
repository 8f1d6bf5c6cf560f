#pragma once

#include <cmath>

#include "host/clustering/cuts.hpp"
#include "host/clustering/smoothings.hpp"

namespace smoothcut {

/// Keeps the best of the partitions of the panel that it is shown, by their merit; if the panel is the whole graph,
/// after two rounds of refinement. Having all the clusters comes before the merit.
class Contest {
 public:
  Contest(const Evidence& evidence, int32_t clusters, bool refines = true)
      : evidence_(evidence), clusters_(clusters), refines_(refines) {}

  struct Rated {
    std::pair<int64_t, double> rank{0, -INFINITY};
    std::vector<int32_t> labels;
  };

  /// Refines and ranks a partition without entering it.
  Rated rate(const Testimony& heard, std::span<const int32_t> labels) const;

  /// Both return whether the lead changed, which takes `margin` more merit. Plain labels cannot reach beyond the panel,
  /// so it must be the whole graph.
  bool enter(std::span<const int32_t> labels, double margin = 0);
  bool enter_cuts(ConstMatrix panel_embedding, bool by_direction, uint64_t seed, double margin = 0);

  double merit() const { return leader_.rank.second; }
  /// Whether a sample shows clusters so clearly that refinement can finish them, and the search may be cut short.
  bool is_clear_on_sample() const { return evidence_.is_sampled() && merit() > 0.4; }
  /// The leading partition of all nodes, given their rows of the embedding that it was cut from.
  std::vector<int32_t> leader(ConstMatrix embedding) const;
  /// The same with its rank on the whole graph, where leaders of different contests can be compared.
  Rated finalist(const Testimony& whole, std::span<const int32_t> labels) const;
  /// What a leader is still due.
  std::vector<int32_t> refine_further(const Testimony& whole, std::span<const int32_t> labels) const;

 private:
  const Evidence& evidence_;
  int32_t clusters_;
  bool refines_;
  Rated leader_;
  std::shared_ptr<const Cuts> cuts_;
  int kind_ = 0;
};

/// Enters the cuts of the mean of Y_0 ... Y_N for N = 1, 2, 4, ... 16, and goes on to 64 while the newest wins. Once
/// the clusters are clear on a sample, it stops at the first that adds little merit. Returns the last N that took the
/// lead, or zero.
int32_t calibrate(const Evidence& evidence, Smoothings& smoothings, Contest& contest, uint64_t seed);
/// The same for a method that wants only the order.
int32_t calibrated_order(const Evidence& evidence, int32_t clusters, uint64_t seed);

/// The halting bias at which an untrained sensor mixes about so many orders evenly.
double halt_bias_for(int32_t orders);

struct ClusterCount {
  std::vector<int32_t> labels;                 ///< Of the panel.
  std::vector<std::pair<int, double>> scores;  ///< By rising k.
  int32_t clusters = 0;
};

/// Cuts into twice the most clusters, joins them pair by pair, and returns the level that scores best.
ClusterCount choose_cluster_count(const Evidence& evidence, ConstMatrix panel_embedding, int32_t fewest, int32_t most,
                                  uint64_t seed);

}  // namespace smoothcut
