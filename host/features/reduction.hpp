// Wide blocks of features, brought down to their leading singular directions.
#pragma once

#include "host/core/monitor.hpp"
#include "host/nodes/features.hpp"

namespace smoothcut {

/// Neighbouring columns of the reduced features, and the blocks that they come from.
struct Part {
  std::vector<int32_t> blocks;
  int64_t first = 0;
  int64_t width = 0;
};

struct Reduction {
  MatrixBuffer projection;  ///< Features x reduced columns; empty if the features serve as they are.
  std::vector<Part> parts;
};

struct ReductionOptions {
  int64_t width = 128;  ///< The most columns of one part.
  /// Beside other blocks, one of more columns is reduced by itself, to `width` or for a category to this.
  int64_t narrow = 32;
  int64_t most_columns = 384;  ///< If the parts would have more, all blocks are reduced as one.
};

Reduction fit_reduction(Backend& backend, const Features& features, std::span<const Block> blocks,
                        const ReductionOptions& options, const Monitor& monitor);
/// features x projection
Features project(Backend& backend, const Features& features, ConstMatrix projection);

/// The most that fitting and applying hold, with the result. Several blocks may take more columns than one.
double reduction_bytes(const Backend& backend, double rows, double cols, double columns, bool sparse);

}  // namespace smoothcut
