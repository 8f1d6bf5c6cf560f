// Which device a rank takes, and how much of its host.
#pragma once

#include "kernels/ranks/modules.hpp"
#include "smoothcut/device.hpp"

namespace smoothcut {

struct Placement {
  DeviceOptions device;
  int gpu = -1;              ///< Its ordinal; -1 on the CPU.
  bool shared_card = false;  ///< Whether any two ranks have the same GPU.
};

/// Settles what the options leave open, as Ranks::open says. All ranks call it.
Placement place_rank(mpi::World& world, const DeviceOptions& options);

}  // namespace smoothcut
