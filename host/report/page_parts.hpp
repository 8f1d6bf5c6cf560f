// The parts of the page's data. The scripts in page/ draw them. A cluster's place counts from the largest, and its
// number is the one that users see.
#pragma once

#include "host/report/describer.hpp"
#include "host/report/summary.hpp"

namespace smoothcut {

/// The most clusters that have a card and a colour. The others share the place after them.
inline constexpr int32_t kMostCards = 1000;

/// What was found, in a few plain sentences.
std::vector<std::string> findings(const Outcome& outcome, const Profiles& profiles);

/// For each level from coarse to fine, its largest clusters, each named by what sets it apart from its siblings.
Json tree_json(const Run& run, Describer& describer);

/// A sample of the embedding. `classes` are the labels that the page lists.
Json map_json(const Result& result, const Input& input, std::span<const int32_t> classes);
/// A sample of the nodes of each batch, at their coordinates.
Json slides_json(const Run& run, const Input& input);
/// Every node's id, caption and cluster, unless they are too many.
Json search_json(const Run& run, const Names& names);

}  // namespace smoothcut
