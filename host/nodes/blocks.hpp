// Sparse matrices whose rows move between ranks.
#pragma once

#include "host/nodes/share.hpp"

namespace smoothcut {

/// Makes this rank's rows a block of a square matrix.
CsrBuffer as_block(const Share& share, CsrBuffer rows);

/// This rank's rows of the transpose of a square matrix, from the transpose of its block. They are sorted.
CsrBuffer join_transposes(const Share& share, CsrBuffer transpose, bool with_values);

/// The sum of the ranks' square matrices, in the fixed point of kernels/links.hpp. They share it in blocks with about
/// equally many entries or, if it is so small that waiting would cost more than the work, each holds it whole.
CsrBuffer add_over_ranks(Backend& backend, CsrBuffer own);

/// Calls `take` in log2(ranks) rounds, with another rank's `values` in `received`. If it merges them into its own, and
/// merging twice does no harm, all ranks end with all merged.
void pass_around(const Share& share, const int32_t* values, int32_t* received, int64_t count,
                 const std::function<void()>& take);

/// The rows of all ranks, which have values, on every rank.
CsrBuffer joined_rows(const Share& share, CsrBuffer own);

}  // namespace smoothcut
