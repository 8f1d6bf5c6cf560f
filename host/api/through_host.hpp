#pragma once

#include <memory>

#include "kernels/backend.hpp"

namespace smoothcut {

/// A communicator for the back end's memory, which copies through host memory and `world`. Both must outlive it.
std::unique_ptr<Communicator> through_host(Backend& backend, Communicator& world);

}  // namespace smoothcut
