// How the clusters are linked, and which classes they hold.
#pragma once

#include <map>

#include "smoothcut/cluster.hpp"

namespace smoothcut {

using Counts = std::map<int32_t, int64_t>;
/// For each cluster, how often each of some other things goes with it.
using Tally = std::vector<Counts>;

double share_of(const Counts& counts, int32_t key);
/// The keys with the greatest counts, in that order.
std::vector<int32_t> largest_of(const Counts& counts, int64_t most);

struct Links {
  Tally ends;  ///< As in Profiles.
  std::vector<std::vector<int32_t>> best_connected;
  int64_t edges = 0;
  bool sampled = false;
};

/// Counts distinct edges, whatever their weights, among a bounded sample of the entries.
Links links_between(const Run& run, const SparseView& adjacency, int64_t most_members);

/// By class, in one pass over the labels. Empty if no node has one.
Tally classes_in(const Run& run, std::span<const int32_t> labels);

}  // namespace smoothcut
