// The search among partitions with a given number of clusters.
#pragma once

#include <cmath>
#include <memory>

#include "host/clustering/block_model.hpp"
#include "host/clustering/cuts.hpp"
#include "host/clustering/smoothings.hpp"

namespace smoothcut {

struct SearchOptions {
  int64_t clusters = 0;
  BlockModelOptions model{};
  bool refines = true;
  double least_share = 0;  ///< Of the nodes, for a cluster to count.

  // These were chosen on the word graphs, and on generated ones of 45,000 nodes.
  int32_t trial_rounds = 2;  ///< Of refinement, for each candidate.
  int32_t final_rounds = 8;  ///< At most, for the winner.
  double settled = 0.005;    ///< On a large graph, a round that moves less than this share of the nodes is the last.
  int32_t always_tried = 16;
  int32_t deepest = 64;
  double tie = 1e-4;  ///< Refined cuts of several orders can be the same. A deeper one must add more merit than this.
  double clear_merit = 0.4;  ///< Above it on a sample, refinement can finish the clusters, and the search is cut short:
  double worth_doubling = 0.06;  ///< it ends at the first order that adds less merit than this.
};

/// Keeps the best of the partitions that it is shown, by their merit on the observed nodes; if those are all, after a
/// little refinement. Having all the clusters comes before the merit.
class Candidates {
 public:
  /// Cuts are fitted on the observed nodes that `core` lists. The observations must outlive this.
  Candidates(Backend& backend, const Observations& observed, bool are_all, Buffer<int32_t> core,
             const SearchOptions& options, const Monitor& monitor)
      : backend_(backend),
        observed_(observed),
        are_all_(are_all),
        core_(std::move(core)),
        options_(options),
        monitor_(monitor) {}

  struct Rated {
    std::pair<int64_t, double> rank{0, -INFINITY};
    Labels labels;
  };

  /// Refines and ranks a partition of all nodes, without entering it.
  Rated rate(const Observations& whole, Labels labels) const { return rate(whole, std::move(labels), true); }

  /// Of the nodes that the observations reach. Returns whether the lead changed, which takes `margin` more merit.
  bool enter_cuts(ConstMatrix embedding, bool by_direction, uint64_t seed, double margin = 0);
  /// The k-means cut of each embedding so far.
  const std::vector<Labels>& plain_cuts() const { return plain_cuts_; }

  const SearchOptions& options() const { return options_; }
  bool are_all() const { return are_all_; }
  double merit() const { return leader_.rank.second; }
  bool is_clear_on_sample() const { return !are_all_ && merit() > options_.clear_merit; }
  /// The leading partition of all nodes, given their rows of the embedding that it was cut from.
  Labels leader(ConstMatrix embedding) const;
  /// The same with its rank on the whole graph, where it can be compared with others.
  Rated finalist(const Observations& whole, Labels leader) const;
  /// What a winner is still due.
  Labels refine_further(const Observations& whole, Labels labels) const;

 private:
  Rated rate(const Observations& observed, Labels labels, bool are_all) const;

  Backend& backend_;
  const Observations& observed_;
  bool are_all_;
  Buffer<int32_t> core_;
  SearchOptions options_;
  const Monitor& monitor_;
  Rated leader_;
  std::shared_ptr<const Cuts> cuts_;
  Cuts::Kind kind_ = Cuts::plain;
  std::vector<Labels> plain_cuts_;
};

/// Enters the cuts of the mean of Y_0 ... Y_N for N = 1, 2, 4, ... up to the order that is always tried, and goes on
/// while the newest wins. Returns the last N that took the lead. Its mean is not forgotten if it is of all nodes.
int32_t calibrate(Smoothings& smoothings, Candidates& candidates, bool by_direction, uint64_t seed,
                  const Monitor& monitor);

}  // namespace smoothcut
