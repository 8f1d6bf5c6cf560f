// How a fit keeps within its memory, and its time in step with the graph.
#pragma once

#include "host/methods/description.hpp"

namespace smoothcut {

/// The arrays must be valid.
Survey survey(Backend& device, const SparseView& adjacency, const FeatureView& features);

/// The same input, cut evenly among so many ranks.
Survey on_ranks(Survey input, std::int64_t ranks);

/// Takes the fastest and most exact strategy that fits. Throws MemoryError, with the bytes, if none does.
Strategy choose_strategy(const Backend& backend, const Survey& input, const Options& options);
Facts describe(const Strategy& strategy, const Options& options);

}  // namespace smoothcut
