// 32 threads that run an instruction together. Lanes that branch apart become paths. The path that is furthest behind
// in the code runs first, so they meet again.
#pragma once

#include <bit>
#include <cstring>

#include "tests/simulator/machine/global_memory.hpp"
#include "tests/simulator/machine/program.hpp"
#include "tests/simulator/machine/shared_memory.hpp"
#include "tests/simulator/simulator.hpp"

namespace simulator {

struct Extent {
  uint32_t x = 1;
  uint32_t y = 1;
  uint32_t z = 1;

  int64_t count() const { return int64_t{x} * y * z; }
};

struct Launch {
  const Program* program;
  GlobalMemory* memory;
  Extent grid;
  Extent block;
  int64_t shared_bytes;  ///< Beyond the program's own.
  std::vector<std::byte> parameters;
};

/// What the warps of a running block share.
struct Block {
  const Launch* launch = nullptr;
  Extent index;
  SharedMemory shared;
  KernelCounts counts;
  bool counts_sectors = false;
  int64_t votes = 0;  ///< The threads that brought a true predicate to the barrier.
};

/// Calls `visit` with the number of each lane in the mask.
template <class Visit>
void for_lanes(Mask mask, Visit visit) {
  for (; mask != 0; mask &= mask - 1) visit(std::countr_zero(mask));
}

class Warp {
 public:
  /// Makes room for a launch's registers, and sets its constants.
  void load(Block& block);
  /// Becomes the warp with this index in the block, at the kernel's start.
  void start(int index);
  /// Runs until every lane has exited or stands at a barrier.
  void run();
  /// Where lanes stand after `run`; null if all have exited.
  const Instruction* barrier() const { return paths_.empty() ? nullptr : paths_.front().at; }
  bool is_whole() const { return alive_ == started_; }
  Mask alive() const { return alive_; }
  void pass_barrier();

  Block& block() const { return *block_; }
  int index() const { return index_; }
  int thread(int lane) const { return index_ * kLanes + lane; }
  std::byte* local(int lane) { return local_.data() + lane * block_->launch->program->local_bytes; }

  template <class T>
  T* values(Slot slot) {
    return static_cast<T*>(__builtin_assume_aligned(reinterpret_cast<std::byte*>(registers_.data()) + slot, 64));
  }
  /// The lanes in which a predicate holds.
  Mask holding(Slot predicate) {
    const auto* flags = values<uint32_t>(predicate);
    Mask mask = 0;
#pragma GCC unroll 1
    for (uint32_t lane = 0; lane < kLanes; ++lane) mask |= (flags[lane] & 1U) << lane;
    return mask;
  }

  /// Ends the process with the kernel's name, the thread and the source lines.
  [[noreturn]] void fault(const Instruction& instruction, int lane, const std::string& what) const;

 private:
  enum class State : uint8_t { ready, waiting_for_lanes, at_barrier };
  struct Path {
    const Instruction* at;
    Mask lanes;
    State state;
  };
  struct alignas(64) Line {
    std::byte bytes[64];
  };

  void add_path(const Instruction* at, Mask lanes, State state = State::ready);
  void follow(const Instruction* at, Mask lanes, const Instruction* meeting);
  bool have_arrived(const Instruction& instruction, Mask active, Mask lanes);

  Block* block_ = nullptr;
  int index_ = 0;
  Mask started_ = 0;
  Mask alive_ = 0;
  std::vector<Path> paths_;  // In the order of the code.
  std::vector<Line> registers_;
  std::vector<std::byte> local_;
};

}  // namespace simulator
