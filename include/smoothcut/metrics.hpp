#pragma once

#include <cstdint>
#include <span>

namespace smoothcut {

/// Agreement with known classes, as fractions, by scikit-learn's definitions.
struct Metrics {
  double acc = 0;  ///< Under the best one-to-one matching of clusters to classes.
  double nmi = 0;  ///< Normalised by the arithmetic mean of the entropies.
  double f1 = 0;   ///< The mean over classes, under the same matching.
  double ari = 0;
  std::int64_t labelled = 0;
};

/// Nodes with a negative label are left out. The numbers of clusters and classes may differ.
/// Throws InputError if the lengths differ or no node is labelled.
Metrics score(std::span<const std::int32_t> labels, std::span<const std::int32_t> clusters);

}  // namespace smoothcut
