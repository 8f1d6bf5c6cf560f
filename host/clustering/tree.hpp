// From the rungs of a ladder to a partition with a given number of clusters, and to nested levels around any partition.
#pragma once

#include "host/clustering/ladder.hpp"
#include "host/clustering/mending.hpp"
#include "smoothcut/tree.hpp"

namespace smoothcut {

struct TreeCut {
  Labels labels;           ///< The nodes of stray components have -1.
  double persistence = 0;  ///< How well it agrees with the rungs beside the one that it came from.
  bool is_a_rung = false;  ///< Whether no clusters had to be joined.
};

/// Joins the clusters of the coarsest rung that has enough, by average linkage. It has fewer only if the least size
/// leaves no more.
TreeCut cut_ladder(Backend& backend, const Links& links, const Components& components, std::span<const Rung> rungs,
                   int64_t clusters, int64_t least_size, const Monitor& monitor);

struct TreeOptions {
  int64_t least_size = 1;
  uint64_t seed = 0;
  double least_ratio = 3;  ///< Between the numbers of clusters of two levels, as aimed for.
  int32_t most_finer = 4;
  int32_t most_coarser = 2;
};

/// `chosen` is numbered largest first, and places every node. The rungs give the finer levels, and linkage the coarser
/// ones. `plain` is the graph whose modularity is reported.
Tree build_tree(Backend& backend, const Links& links, const Csr& plain, std::span<const Rung> rungs,
                const Labels& chosen, const TreeOptions& options, const Monitor& monitor);

/// The most that any of these holds.
double tree_bytes(const Backend& backend, double nodes, double entries);

}  // namespace smoothcut
