// A block's shared memory, with the last write and the last reads of each cell. Two accesses race if one writes and
// no barrier orders them: the block's, or their warp's if they share one. That does not depend on the order in
// which the warps happened to run.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace simulator {

enum class Access : uint8_t { read, write, atomic };

class SharedMemory {
 public:
  /// Starts a block, in which nothing has been written. A cell has `grain` bytes.
  void reset(int64_t bytes, int grain);
  void pass_block_barrier() { block_barrier_ = ++now_; }
  void pass_warp_barrier(int warp) { warp_barriers_[warp] = ++now_; }

  /// Notes an access, and returns what is wrong with it, or null.
  const char* note(Access access, int thread, uint64_t offset, int bytes);

  std::byte* data() { return data_.data(); }
  uint64_t size() const { return data_.size(); }

 private:
  static constexpr int16_t kSeveral = -1;
  struct Stamp {
    uint32_t time = 0;
    int16_t warp = 0;
    int16_t thread = 0;
  };
  struct Cell {
    Stamp write;
    Stamp reads;
    bool atomic = false;  // Whether the last write was.
  };

  bool precedes(Stamp earlier, Stamp later) const {
    return earlier.time < block_barrier_ || earlier.thread == later.thread ||
           (earlier.warp == later.warp && earlier.time < warp_barriers_[later.warp]);
  }

  std::vector<std::byte> data_;
  std::vector<Cell> cells_;
  int grain_shift_ = 0;
  uint32_t now_ = 0;  // It only grows, so stamps of earlier blocks need no clearing.
  uint32_t block_start_ = 0;
  uint32_t block_barrier_ = 0;
  std::array<uint32_t, 32> warp_barriers_{};
};

}  // namespace simulator
