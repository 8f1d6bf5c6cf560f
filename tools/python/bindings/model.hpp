// What a fit and an assignment share.
#pragma once

#include "tools/python/bindings/arrays.hpp"

namespace smoothcut::python {

/// `match_nodes`, for "auto", "rows" or "none". Throws InputError where the input leaves it open.
std::vector<int32_t> known_rows(const Model& model, const Input& input, std::string_view known, Device& device);

/// Moves the run's clusters, and what its diagnosis says of each node, into `found`, under their lasting numbers.
void take_nodes(Run& run, nb::dict& found);

/// Each node's leaf, each level's clusters of the leaves, and the joins.
nb::object tree_arrays(Tree tree, std::span<const int32_t> numbers);

}  // namespace smoothcut::python
