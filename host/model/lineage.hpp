// Which cluster of a new partition is which of an earlier one.
#pragma once

#include "host/nodes/labels.hpp"
#include "smoothcut/model.hpp"

namespace smoothcut {

/// Throws InputError unless the model is valid, and each of so many nodes has a row of its own there, or -1.
void validate(const Previous& previous, int64_t nodes);

/// Each node's leaf in the model's tree, or -1.
Labels earlier_leaves(Backend& backend, const Previous& previous);
/// Each node's cluster there, or -1.
Labels earlier_clusters(Backend& backend, const Previous& previous);

/// Fills in the run's numbers and lineage. A cluster takes the number of the earlier one that most of its known nodes
/// come from, if it has more of that one's than any other has.
void trace_lineage(Backend& backend, const Previous& previous, const Labels& labels, Run& run);

}  // namespace smoothcut
