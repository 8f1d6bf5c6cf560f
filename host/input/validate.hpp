#pragma once

#include <cstdint>
#include <limits>

#include "smoothcut/data.hpp"

namespace smoothcut {

/// The most nodes, and the most features.
inline constexpr std::int64_t kMaxExtent = std::numeric_limits<std::int32_t>::max() - 1;

std::int64_t rows_of(const FeatureView& features);
std::int64_t cols_of(const FeatureView& features);

/// Throws InputError unless the arrays are well formed, finite, and agree with each other.
void validate(const SparseView& adjacency, const FeatureView& features);

}  // namespace smoothcut
