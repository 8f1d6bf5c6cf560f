#pragma once

#include "host/graph/moves.hpp"
#include "smoothcut/model.hpp"

namespace smoothcut {

/// Gives a tree that ends at `labels` the finer levels of the earlier one, divided where the clusters now are. A new
/// node, or one of a few that have moved, joins a neighbour's leaf. A cluster of new nodes is one leaf.
void regrow_finer_levels(const Links& links, const Previous& previous, const Labels& labels, int64_t least_size,
                         Tree& tree, const Monitor& monitor);

}  // namespace smoothcut
