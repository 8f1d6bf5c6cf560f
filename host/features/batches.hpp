// What each batch, such as a slide, adds to all its rows.
#pragma once

#include "host/core/monitor.hpp"
#include "host/graph/graph.hpp"
#include "host/nodes/features.hpp"

namespace smoothcut {

/// The most columns in which rows are compared, for their neighbours or for their batches' offsets.
inline constexpr int64_t kComparedColumns = 64;

/// Returns a row for each batch, which Features::subtract_offsets applies. Each row is given a batch below the
/// count, or -1. Batches are compared only in the domains that they share, so a domain that only one has stays where it
/// is. With a graph, rows are first averaged along it, which lets domains stand out from the noise of single rows.
DenseMatrix fit_batch_offsets(Backend& backend, const Features& features, const int32_t* given, int64_t given_count,
                              const Graph* graph, const Monitor& monitor);

/// The most that it holds at a time, apart from the reduction of wide features.
int64_t batch_offsets_bytes(const BackendTraits& traits, int64_t rows, int64_t cols, int64_t count);

}  // namespace smoothcut
