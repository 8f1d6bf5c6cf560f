// What a fit would take, found before any work.
#pragma once

#include <cstdint>

#include "smoothcut/cluster.hpp"

namespace smoothcut {

struct Plan {
  /// An estimate of the most that the fit can need on the device. On the CPU it includes the input arrays.
  std::int64_t peak_bytes = 0;
  std::int64_t limit_bytes = 0;
  Facts choices;  ///< How the fit would keep within the limit. `Run::chosen` repeats them.
};

/// Throws what `cluster` would throw before it starts: InputError, or MemoryError if no plan fits.
Plan plan(Device& device, const Layout& layout, const FeatureView& features, const Options& options);
inline Plan plan(Device& device, const SparseView& adjacency, const FeatureView& features, const Options& options) {
  return plan(device, Layout{adjacency}, features, options);
}

}  // namespace smoothcut
