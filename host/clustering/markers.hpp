#pragma once

#include "host/features/prepare.hpp"
#include "host/nodes/labels.hpp"

namespace smoothcut {

/// For each cluster, the features whose mean there lies furthest above their mean elsewhere. The clusters are numbered
/// largest first; those beyond the first 64, and beyond a table of 2^24 means, get none.
std::vector<std::vector<Marker>> markers(Backend& backend, const Features& features,
                                         const FeatureStatistics& statistics, const Labels& clusters);

}  // namespace smoothcut
