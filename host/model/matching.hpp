// What a model remembers of its input, so that `match_nodes` can tell which nodes it knows.
#pragma once

#include "kernels/backend.hpp"
#include "smoothcut/model.hpp"

namespace smoothcut {

std::vector<uint64_t> hash_ids(const Names& names, int64_t nodes);

/// Of a few of the first `nodes` rows, which the input must have. Columns count by their names, if there are any.
std::vector<uint64_t> hash_rows(Device* device, int64_t nodes, const Layout& layout, const FeatureView& features,
                                std::span<const std::string> names);

}  // namespace smoothcut
