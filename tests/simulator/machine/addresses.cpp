#include "tests/simulator/machine/addresses.hpp"

#include <algorithm>

namespace simulator {
namespace {

// One warp's access to one space.
class Request {
 public:
  Request(const Instruction& instruction, Warp& warp, Mask active, Access access, int bytes)
      : instruction_(instruction), warp_(warp), active_(active), access_(access), bytes_(bytes) {}

  // The addresses less `window` lie within `space`.
  void locate(Space space, uint64_t window, Places& places) {
    Block& block = warp_.block();
    const Launch& launch = *block.launch;
    if (space == Space::global) {
      set_offsets(launch.memory->first_address(), ~uint64_t{0}, GlobalMemory::kSpan, "device");
      check_states(launch.memory->states());
      if (block.counts_sectors) count_sectors(block.counts);
      point_into(launch.memory->data(), places);
    } else if (space == Space::shared) {
      set_offsets(window, 0xffffffff, block.shared.size(), "shared");
      check_order(block.shared);
      point_into(block.shared.data(), places);
    } else if (space == Space::parameter) {
      set_offsets(window, ~uint64_t{0}, access_ == Access::read ? launch.parameters.size() : 0, "parameter");
      point_into(const_cast<std::byte*>(launch.parameters.data()), places);
    } else {
      set_offsets(window, ~uint64_t{0}, launch.program->local_bytes, "local");
      for (int lane = 0; lane < kLanes; ++lane) places.of_lane[lane] = warp_.local(lane) + offsets_[lane];
      places.pattern = Places::scattered;
    }
  }

 private:
  template <class Test>
  [[noreturn]] void fault(const std::string& what, Test is_wrong) const {
    Mask lanes = active_;
    while (!is_wrong(offsets_[std::countr_zero(lanes)])) lanes &= lanes - 1;
    warp_.fault(instruction_, std::countr_zero(lanes), what);
  }

  void set_offsets(uint64_t origin, uint64_t kept_bits, uint64_t size, const char* space) {
    const auto* addresses = warp_.values<uint64_t>(instruction_.slots[0]);
    const uint64_t shift = instruction_.number - origin;
    const uint64_t first = (addresses[std::countr_zero(active_)] + shift) & kept_bits;
    const uint64_t active = active_;
    const uint64_t bytes = bytes_;
    uint64_t highest = 0;
    uint64_t differing = 0;
    uint64_t apart = 0;
#pragma GCC unroll 1
    for (uint64_t lane = 0; lane < kLanes; ++lane) {
      const uint64_t own = (addresses[lane] + shift) & kept_bits;
      const uint64_t offset = (active >> lane & 1U) != 0 ? own : first;
      offsets_[lane] = offset;
      highest = std::max(highest, offset);
      differing |= offset ^ first;
      apart |= offset ^ (first + lane * bytes);
    }
    pattern_ = differing == 0 ? Places::same : apart == 0 ? Places::adjacent : Places::scattered;
    const auto is_outside = [&](uint64_t offset) { return offset >= size || offset + bytes > size; };
    if (is_outside(highest)) fault(std::string("an access outside ") + space + " memory", is_outside);
    const auto is_misaligned = [&](uint64_t offset) { return (offset & (bytes - 1)) != 0; };
    if (is_misaligned(first | differing)) fault("a misaligned access", is_misaligned);
  }

  void point_into(std::byte* data, Places& places) const {
    for (int lane = 0; lane < kLanes; ++lane) places.of_lane[lane] = data + offsets_[lane];
    places.pattern = pattern_;
  }

  // Whether every byte that is accessed has these bits in its state.
  template <class Word, int Words = 1>
  bool all_have(const uint8_t* states, uint8_t bits) const {
    const auto wanted = static_cast<Word>(0x0101010101010101U * bits);
    const auto words_of = [&](int lane) { return reinterpret_cast<const Word*>(states + offsets_[lane]); };
    Word common = wanted;
    if (pattern_ == Places::same) {
      common &= words_of(0)[0] & words_of(0)[Words - 1];
    } else if (pattern_ == Places::adjacent) {
      for (int i = 0; i < kLanes * Words; ++i) common &= words_of(0)[i];
    } else {
      for (int lane = 0; lane < kLanes; ++lane) common &= words_of(lane)[0] & words_of(lane)[Words - 1];
    }
    return common == wanted;
  }

  template <class Word, int Words = 1>
  void check_states_as(uint8_t* states) const {
    if (all_have<Word, Words>(states, GlobalMemory::kWritten)) return;
    const auto lacking = [&](uint8_t bit) {
      return [=, this](uint64_t offset) {
        return std::any_of(states + offset, states + offset + bytes_,
                           [=](uint8_t state) { return (state & bit) == 0; });
      };
    };
    if (!all_have<Word, Words>(states, GlobalMemory::kAllocated))
      fault("an access outside device memory", lacking(GlobalMemory::kAllocated));
    if (access_ == Access::write) {
      for (const uint64_t offset : offsets_)
        std::memset(states + offset, GlobalMemory::kAllocated | GlobalMemory::kWritten, sizeof(Word) * Words);
    } else if (!instruction_.unchecked) {
      fault("a read of device memory that nothing wrote", lacking(GlobalMemory::kWritten));
    }
  }

  void check_states(uint8_t* states) const {
    if (bytes_ == 4) return check_states_as<uint32_t>(states);
    if (bytes_ == 8) return check_states_as<uint64_t>(states);
    if (bytes_ == 16) return check_states_as<uint64_t, 2>(states);
    return bytes_ == 2 ? check_states_as<uint16_t>(states) : check_states_as<uint8_t>(states);
  }

  void check_order(SharedMemory& shared) const {
    if (instruction_.unchecked && access_ == Access::read) return;
    for_lanes(active_, [&](int lane) {
      const char* problem = shared.note(access_, warp_.thread(lane), offsets_[lane], bytes_);
      if (problem != nullptr && !instruction_.unchecked) warp_.fault(instruction_, lane, problem);
    });
  }

  void count_sectors(KernelCounts& counts) const {
    // A lane counts if no earlier lane has its address, or its sector.
    Mask repeated_addresses = 0;
    Mask repeated_sectors = 0;
    std::array<uint32_t, kLanes> low{};
    std::ranges::copy(offsets_, low.begin());
    for (uint32_t earlier = 0; earlier + 1 < kLanes; ++earlier) {
      if (earlier > 0 && low[earlier] == low[earlier - 1]) continue;
      Mask addresses = 0;
      Mask sectors = 0;
#pragma GCC unroll 1
      for (uint32_t lane = 0; lane < kLanes; ++lane) {
        addresses |= (low[lane] == low[earlier] ? 1U : 0U) << lane;
        sectors |= ((low[lane] ^ low[earlier]) < 32 ? 1U : 0U) << lane;
      }
      repeated_addresses |= addresses & ~1U << earlier;
      repeated_sectors |= sectors & ~1U << earlier;
    }
    counts.bytes_used += int64_t{bytes_} * std::popcount(~repeated_addresses);
    counts.sectors += std::popcount(~repeated_sectors);
  }

  alignas(64) std::array<uint64_t, kLanes> offsets_;
  const Instruction& instruction_;
  Warp& warp_;
  Mask active_;
  Access access_;
  int bytes_;
  Places::Pattern pattern_ = Places::scattered;
};

// The lanes of a generic access may point into different spaces.
void locate_generic(const Instruction& instruction, Warp& warp, Mask active, Access access, int bytes, Places& places) {
  const auto space_in = [&](int lane) {
    return space_of(warp.values<uint64_t>(instruction.slots[0])[lane] + instruction.number);
  };
  for (Mask left = active; left != 0;) {
    const Space space = space_in(std::countr_zero(left));
    Mask lanes = 0;
    for_lanes(left, [&](int lane) { lanes |= (space_in(lane) == space ? 1U : 0U) << lane; });
    Places found;
    Request(instruction, warp, lanes, access, bytes).locate(space, window_of(space), left == active ? places : found);
    if (left != active) {
      for_lanes(lanes, [&](int lane) { places.of_lane[lane] = found.of_lane[lane]; });
      places.pattern = Places::scattered;
    }
    left &= ~lanes;
  }
}

}  // namespace

void locate(const Instruction& instruction, Warp& warp, Mask active, Access access, int bytes, Places& places) {
  if (instruction.space == Space::generic) return locate_generic(instruction, warp, active, access, bytes, places);
  Request(instruction, warp, active, access, bytes).locate(instruction.space, 0, places);
}

}  // namespace simulator
