// Labels as sets of nodes: those that have a cluster.
#pragma once

#include "host/nodes/labels.hpp"

namespace smoothcut {

inline Labels unplaced(Backend& backend, int64_t nodes) {
  Labels labels{{backend, nodes}};
  backend.for_each(nodes, ops::Fill<int32_t>{labels.data(), -1});
  return labels;
}

inline int64_t count_placed(Backend& backend, const Labels& labels) {
  return count_changes(backend, labels, unplaced(backend, labels.size()));
}

/// The labels of the nodes that have none in `others`.
inline Labels outside(Backend& backend, const Labels& labels, const Labels& others) {
  Labels rest = copy_of(backend, labels);
  backend.for_each(rest.size(), ops::DropPlaced{others.data(), rest.data()});
  return rest;
}

/// The labels of the nodes that have one in `others` too.
inline Labels inside(Backend& backend, const Labels& labels, const Labels& others) {
  return outside(backend, labels, outside(backend, labels, others));
}

/// The first labels, and where there is none the second, which name the same clusters.
inline Labels filled(Backend& backend, const Labels& first, const Labels& second) {
  Labels both = copy_of(backend, first);
  backend.for_each(both.size(), ops::PlaceRest{second.data(), 0, both.data()});
  both.count = std::max(first.count, second.count);
  return both;
}

/// With new numbers from the table, which has `count` of them and may hold -1.
inline Labels renumbered(Backend& backend, const Labels& labels, std::span<const int32_t> table, int64_t count) {
  return table.empty() ? unplaced(backend, labels.size()) : look_up(backend, labels.values, {{backend, table}, count});
}

/// `added` takes its nodes out of the clusters of `labels`, and its own come after those.
inline Labels with_added(Backend& backend, const Labels& labels, const Labels& added) {
  std::vector<int32_t> table(added.count);
  std::iota(table.begin(), table.end(), labels.count);
  return filled(backend, renumbered(backend, added, table, labels.count + added.count), labels);
}

/// Takes out the nodes of the share whose value is not above the bound, or without `above` whose value is.
inline Labels by_value(const Share& share, const Labels& labels, const float* values, float bound, bool above) {
  Labels kept = copy_of(share.backend(), labels);
  share.backend().for_each(share.count(), ops::KeepByValue{values, bound, above, kept.data() + share.first()});
  share.spread(kept.data());
  return kept;
}

}  // namespace smoothcut
