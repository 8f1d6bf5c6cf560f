// The graph of an input that has no edges. Equal rows are searched for once, and linked as ops::ListCopies says.
#pragma once

#include "host/graph/neighbours.hpp"

namespace smoothcut {

/// Joins each row to its nearest.
Graph graph_of_points(Backend& backend, ConstMatrix points, const NeighbourPlan& plan, const Monitor& monitor,
                      InputCounts& counts);

/// Joins each place to its `count` nearest in its own batch, exactly, but not across a hole: no link is nearly twice
/// as long as the spacing at either end. `batches` may be null.
Graph graph_of_places(Backend& backend, MatrixOf<const double> coordinates, const int32_t* batches, int32_t count,
                      const Monitor& monitor, InputCounts& counts);

/// The most that either holds at a time, with its result. Places count as four columns.
int64_t graph_of_points_bytes(const BackendTraits& traits, int64_t rows, int64_t cols, int32_t count);

}  // namespace smoothcut
