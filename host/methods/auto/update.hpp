#pragma once

#include "host/methods/auto/search.hpp"
#include "host/model/membership.hpp"

namespace smoothcut {

/// The block model that suits the number of clusters. The arguments must outlive it.
Weigher weigher_of(const Problem& problem, const Observations& whole, const Links& links,
                   const BlockModelOptions& model);

/// An earlier partition, brought up to date.
struct Updated {
  Found found;
  bool keeps_tree = false;                    ///< Whether the earlier tree gives the finer levels.
  std::shared_ptr<const Observations> whole;  ///< If they are at hand.
  /// What still holds of the earlier Statistics. The others' doubts are the highest, and their witnesses -1.
  std::vector<uint8_t> doubts;
  Labels witnesses;
};

/// The earlier fit's verdict on the edges, if it can stand in for the ladder's.
const Structure* known_structure(const Problem& problem);

/// Places the new nodes, looks for clusters that were born, have split or have merged, and moves the nodes whose
/// evidence has changed. Nothing if too little is left of the earlier partition, or the options ask for another number
/// of clusters.
std::optional<Updated> update(const Problem& problem, const Ground& ground, const Auto& options);

}  // namespace smoothcut
