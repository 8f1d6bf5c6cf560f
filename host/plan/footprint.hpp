// Adds up the workspaces that the stages and the method state. tests/api/plan_test.cpp holds them to
// what fits really take.
#pragma once

#include "host/plan/strategy.hpp"

namespace smoothcut {

/// The most that the back end holds at once. It is a double because a refused job's can be any size.
double device_footprint(const Job& job);

/// What a rank receives in one step of smoothing.
double step_bytes(const Job& job);

/// What else counts against the limit: on the CPU, the input arrays, the host's lists of nodes, and the program.
std::int64_t host_footprint(const Backend& backend, const Survey& input, const Options& options);

}  // namespace smoothcut
