// The block model, as docs/default-method.md states it. Every node is really left out of what is fitted for it.
#pragma once

#include <cstdint>
#include <vector>

#include "tests/oracle/matrix.hpp"

namespace oracle {

struct Observed {
  Matrix adjacency;
  Matrix white;
  Matrix words;  ///< It may have no columns.
};

/// Nodes x clusters, the probability of each given the node's features and its neighbours' labels.
Matrix posterior(const Observed& observed, const std::vector<std::int32_t>& labels);
/// One round of mean-field EM.
std::vector<std::int32_t> refined(const Observed& observed, const std::vector<std::int32_t>& labels);
double merit(const Observed& observed, const std::vector<std::int32_t>& labels, double say);

}  // namespace oracle
