// Small values among the ranks of a communicator for host memory.
#pragma once

#include <type_traits>
#include <vector>

#include "kernels/communicator.hpp"

namespace smoothcut {

/// Each rank's value, in the ranks' order.
template <class T>
std::vector<T> from_every_rank(Communicator& world, const T& own) {
  static_assert(std::is_trivially_copyable_v<T>);
  std::vector<T> values(world.size(), own);
  std::vector<std::int64_t> parts(world.size() + 1);
  for (int rank = 0; rank <= world.size(); ++rank) parts[rank] = rank * std::int64_t{sizeof(T)};
  world.start_all_gather(values.data(), parts);
  world.finish_all_gather();
  return values;
}

}  // namespace smoothcut
