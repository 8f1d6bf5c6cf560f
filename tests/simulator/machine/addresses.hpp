// From a warp's addresses to the bytes behind them, with every check on the way.
#pragma once

#include "tests/simulator/machine/warp.hpp"

namespace simulator {

/// A generic address is an address within a space, plus this.
constexpr uint64_t window_of(Space space) {
  return space == Space::global || space == Space::generic ? 0 : static_cast<uint64_t>(space) << 56U;
}
constexpr Space space_of(uint64_t generic_address) {
  const auto space = static_cast<Space>(generic_address >> 56U);
  return space >= Space::shared && space <= Space::parameter ? space : Space::global;
}

struct Places {
  enum Pattern : uint8_t { scattered, same, adjacent };
  alignas(64) std::array<std::byte*, kLanes> of_lane;  ///< An idle lane has some active lane's.
  Pattern pattern;
};

/// The address is the instruction's first slot plus its number, in its space.
void locate(const Instruction& instruction, Warp& warp, Mask active, Access access, int bytes, Places& places);

}  // namespace simulator
