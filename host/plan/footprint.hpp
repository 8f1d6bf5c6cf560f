// Estimates of memory, in bytes. Each follows the allocations of one stage; tests/api/plan_test.cpp holds them to
// what fits really take.
#pragma once

#include "host/plan/strategy.hpp"

namespace smoothcut {

/// What a sensor's training takes for each node that it trains on.
std::int64_t training_bytes_per_node(const SensorOptions& sensor, std::int64_t width, std::int64_t clusters,
                                     bool cached);

/// The most that the back end holds at once. It is a double because a refused job's can be any size.
double device_footprint(const Backend& backend, const Survey& input, const Options& options, const Strategy& strategy);

/// What else counts against the limit: on the CPU, the input arrays, the host's lists of nodes, and the program.
std::int64_t host_footprint(const Backend& backend, const Survey& input, const Options& options);

}  // namespace smoothcut
