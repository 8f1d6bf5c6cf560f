// What the default method reports beside its clusters.
#pragma once

#include "host/clustering/evidence.hpp"

namespace smoothcut {

/// The graph's own embedding, for features that say little. Adding the mean degree mutes stray components.
struct Spectrum {
  std::optional<MatrixBuffer> embedding;
  Structure structure;
};

/// The tests for structure come from the same matrix. They use no partition, so they cannot overfit.
///
/// A `rank` of zero asks for no embedding. The test of the edges then starts from `smoothed` features, and is brief.
Spectrum graph_spectrum(const Evidence& evidence, int32_t rank, ConstMatrix smoothed, uint64_t seed);

/// For each cluster, the features whose mean there lies furthest above their mean elsewhere.
std::vector<std::vector<Marker>> markers(const Evidence& evidence, std::span<const int32_t> clusters);

}  // namespace smoothcut
