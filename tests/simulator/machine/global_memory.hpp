// One device's memory. Its addresses are a range that the host cannot touch; the bytes lie elsewhere, and each has
// a state. Allocations are kept apart, and an address is not used again soon.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <string_view>

namespace simulator {

class GlobalMemory {
 public:
  static constexpr uint64_t kSpan = uint64_t{1} << 39U;
  // The bits of a byte's state.
  static constexpr uint8_t kAllocated = 1;
  static constexpr uint8_t kWritten = 2;

  GlobalMemory();
  GlobalMemory(const GlobalMemory&) = delete;
  GlobalMemory& operator=(const GlobalMemory&) = delete;
  ~GlobalMemory();

  uint64_t allocate(int64_t bytes);
  void free(uint64_t address);
  /// Whether the range lies within one allocation.
  bool holds(uint64_t address, int64_t bytes) const;

  /// The bytes of a range, which must have been written. `who` is named in the fault.
  const std::byte* read(uint64_t address, int64_t bytes, std::string_view who) const;
  /// The bytes of a range, which then count as written.
  std::byte* write(uint64_t address, int64_t bytes, std::string_view who);
  /// What was not written stays so in the copy.
  void copy(uint64_t to, uint64_t from, int64_t bytes);

  /// For the interpreter, which checks a warp's accesses together. All three go by the same offsets.
  uint64_t first_address() const { return reinterpret_cast<uint64_t>(mapping_); }
  std::byte* data() const { return mapping_ + kSpan; }
  uint8_t* states() const { return reinterpret_cast<uint8_t*>(mapping_ + 2 * kSpan); }

 private:
  uint64_t checked_offset(uint64_t address, int64_t bytes, std::string_view who) const;

  std::byte* mapping_;
  uint64_t used_;
  std::map<uint64_t, int64_t> live_;
  std::map<uint64_t, std::deque<uint64_t>> freed_;  // By the room that each takes, oldest first.
};

}  // namespace simulator
