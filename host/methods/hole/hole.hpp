#pragma once

#include "host/methods/description.hpp"

namespace smoothcut {

Fit fit_hole(const Problem& problem, const Hole& options);

}  // namespace smoothcut
