// This file is compiled without instrumentation, so the sanitizers see the kernels alone. To ThreadSanitizer every
// fiber is a thread, ordered against the others only by barriers, atomics and the ends of blocks.
#include "tests/emulator/scheduler.hpp"

#include <sanitizer/common_interface_defs.h>
#include <sanitizer/tsan_interface.h>

#include <algorithm>
#include <array>
#include <bit>
#include <boost/context/detail/fcontext.hpp>
#include <boost/context/protected_fixedsize_stack.hpp>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <numeric>
#include <random>
#include <vector>

// Each is there only under its own sanitizer.
#pragma weak __sanitizer_start_switch_fiber
#pragma weak __sanitizer_finish_switch_fiber
#pragma weak __tsan_create_fiber
#pragma weak __tsan_get_current_fiber
#pragma weak __tsan_switch_to_fiber
#pragma weak __tsan_acquire
#pragma weak __tsan_release

namespace emulator {

Position position;

namespace {

namespace context = boost::context::detail;

constexpr unsigned kMostThreads = 1024;
constexpr unsigned kLanes = 32;
constexpr size_t kStackBytes = size_t{128} << 10;

struct Fiber {
  context::fcontext_t context = nullptr;
  const void* stack = nullptr;
  size_t stack_bytes = 0;
  void* sanitizer = nullptr;
};

// A group of threads that wait for each other. Rounds alternate between two sets of slots, since a thread can be at
// most one round ahead of the slowest.
struct Meeting {
  unsigned arrived = 0;
  unsigned round = 0;
  std::array<char, 2> clocks{};
};

struct Offer {
  std::uint64_t bits;
  float factors[12];
};

struct Warp {
  Meeting meeting;
  int kind = 0;
  Offer offers[2][kLanes];
};

struct Machine {  // NOLINT(bugprone-random-generator-seed): runs must repeat.
  std::array<Fiber, kMostThreads> fibers;
  Fiber scheduler;
  std::array<Warp, kMostThreads / kLanes> warps;
  Meeting barrier;
  std::array<unsigned, kMostThreads> ready{};
  unsigned ready_count = 0;
  unsigned finished = 0;
  char block_start = 0;
  char block_end = 0;
  Entry entry = nullptr;
  const void* argument = nullptr;
  std::minstd_rand random;
} machine;

void release(void* clock) {
  if (__tsan_release != nullptr) __tsan_release(clock);
}
void acquire(void* clock) {
  if (__tsan_acquire != nullptr) __tsan_acquire(clock);
}

// Control always comes back from the fiber that it went to.
void switch_to(Fiber& fiber) {
  void* fake_stack = nullptr;
  if (__tsan_switch_to_fiber != nullptr) __tsan_switch_to_fiber(fiber.sanitizer, __tsan_switch_to_fiber_no_sync);
  if (__sanitizer_start_switch_fiber != nullptr)
    __sanitizer_start_switch_fiber(&fake_stack, fiber.stack, fiber.stack_bytes);
  fiber.context = context::jump_fcontext(fiber.context, nullptr).fctx;
  if (__sanitizer_finish_switch_fiber != nullptr) __sanitizer_finish_switch_fiber(fake_stack, nullptr, nullptr);
}

[[noreturn]] void fiber_main(context::transfer_t caller) {
  Fiber& scheduler = machine.scheduler;
  if (__sanitizer_finish_switch_fiber != nullptr)
    __sanitizer_finish_switch_fiber(nullptr, &scheduler.stack, &scheduler.stack_bytes);
  scheduler.context = caller.fctx;
  for (;;) {
    acquire(&machine.block_start);
    machine.entry(machine.argument);
    release(&machine.block_end);
    ++machine.finished;
    switch_to(scheduler);
  }
}

void make_ready(unsigned first, unsigned count) {
  for (unsigned thread = first; thread < first + count; ++thread) machine.ready[machine.ready_count++] = thread;
}

// Returns the round in which the threads met.
unsigned meet(Meeting& meeting, unsigned first, unsigned count, bool orders_memory) {
  const unsigned round = meeting.round;
  if (orders_memory) release(&meeting.clocks[round]);
  if (++meeting.arrived == count) {
    meeting.arrived = 0;
    meeting.round = 1 - round;
    make_ready(first, count);
  }
  switch_to(machine.scheduler);
  if (orders_memory) acquire(&meeting.clocks[round]);
  return round;
}

enum Kind : std::uint8_t { kBarrier, kBallot, kShuffle, kProduct };

Warp& own_warp() { return machine.warps[position.thread.x / kLanes]; }
Offer& own_offer() { return own_warp().offers[own_warp().meeting.round][position.thread.x % kLanes]; }

// Returns what all lanes offered.
const Offer* meet_warp(Kind kind, unsigned mask) {
  Warp& warp = own_warp();
  if (mask != ~0U) fail("a warp collective with a partial mask");
  if (warp.meeting.arrived > 0 && warp.kind != kind) fail("lanes of one warp are in different collectives");
  warp.kind = kind;
  return warp.offers[meet(warp.meeting, position.thread.x / kLanes * kLanes, kLanes, kind == kBarrier)];
}

void run_block(unsigned threads) {
  machine.finished = 0;
  make_ready(0, threads);
  release(&machine.block_start);
  while (machine.ready_count > 0) {
    // Half the time the newest thread goes on, so that some warps run far ahead of the others.
    const unsigned draw = machine.random();
    const unsigned last = --machine.ready_count;
    if (draw % 2 == 0) std::swap(machine.ready[draw / 2 % (last + 1)], machine.ready[last]);
    position.thread.x = machine.ready[last];
    switch_to(machine.fibers[position.thread.x]);
  }
  acquire(&machine.block_end);
  if (machine.finished != threads) fail("deadlock: not all threads reach a barrier or a warp collective");
}

}  // namespace

void fail(const char* reason) {
  std::fprintf(stderr, "emulated device: %s (block %u,%u)\n", reason, position.block.x, position.block.y);
  std::abort();
}

void reshuffle(std::uint32_t seed) { machine.random.seed(seed); }

void run_grid(Entry entry, const smoothcut::gpu::Grid& grid, const void* argument) {
  const auto threads = static_cast<unsigned>(grid.threads);
  for (unsigned thread = 0; thread < threads; ++thread) {
    Fiber& fiber = machine.fibers[thread];
    if (fiber.context != nullptr) continue;
    char* top = static_cast<char*>(boost::context::protected_fixedsize_stack(kStackBytes).allocate().sp);
    const size_t stagger = size_t{64} * (thread % 64);  // Keeps the stacks out of one cache set.
    fiber = {context::make_fcontext(top - stagger, kStackBytes - stagger, fiber_main), top - kStackBytes, kStackBytes,
             __tsan_create_fiber != nullptr ? __tsan_create_fiber(0) : nullptr};
  }
  if (__tsan_get_current_fiber != nullptr) machine.scheduler.sanitizer = __tsan_get_current_fiber();
  machine.entry = entry;
  machine.argument = argument;

  std::vector<unsigned> blocks(grid.blocks * grid.layers);
  std::iota(blocks.begin(), blocks.end(), 0U);
  std::ranges::shuffle(blocks, machine.random);
  std::vector<unsigned char> shared(grid.shared_bytes);
  position = {.block_size = {threads, 1},
              .grid_size = {static_cast<unsigned>(grid.blocks), static_cast<unsigned>(grid.layers)},
              .shared_memory = shared.data()};
  for (const unsigned block : blocks) {
    std::ranges::fill(shared, 0xff);  // NaN in every format.
    position.block = {block % position.grid_size.x, block / position.grid_size.x};
    run_block(threads);
  }
}

void block_barrier() { meet(machine.barrier, 0, position.block_size.x, true); }

void warp_barrier() { meet_warp(kBarrier, ~0U); }

unsigned ballot(unsigned mask, bool vote) {
  own_offer().bits = vote ? 1 : 0;
  const Offer* offers = meet_warp(kBallot, mask);
  unsigned votes = 0;
  for (unsigned lane = 0; lane < kLanes; ++lane) votes |= static_cast<unsigned>(offers[lane].bits) << lane;
  return votes;
}

std::uint64_t shuffle(unsigned mask, std::uint64_t value, int lane) {
  own_offer().bits = value;
  return meet_warp(kShuffle, mask)[static_cast<unsigned>(lane) % kLanes].bits;
}

// The layout is that of the PTX manual, as kernels/cuda/intrinsics.cuh gives it.
Sums tensor_product(Fragments fragments, float (*widen)(std::uint16_t)) {
  for (unsigned i = 0; i < 12; ++i) own_offer().factors[i] = widen(fragments.words[i / 2] >> (i % 2 * 16) & 0xffffU);
  const Offer* offers = meet_warp(kProduct, ~0U);
  const unsigned lane = position.thread.x % kLanes;
  Sums sums{};
  for (unsigned i = 0; i < 4; ++i) {
    const unsigned row = lane / 4 + i / 2 * 8;
    const unsigned col = lane % 4 * 2 + i % 2;
    for (unsigned k = 0; k < 16; ++k) {
      sums.values[i] += offers[row % 8 * 4 + k % 8 / 2].factors[k / 8 * 4 + row / 8 * 2 + k % 2] *
                        offers[col * 4 + k % 8 / 2].factors[8 + k / 8 * 2 + k % 2];
    }
  }
  return sums;
}

float from_half(std::uint16_t bits) { return std::bit_cast<_Float16>(bits); }
std::uint16_t to_half(float value) { return std::bit_cast<std::uint16_t>(static_cast<_Float16>(value)); }
float from_bfloat(std::uint16_t bits) { return std::bit_cast<float>(std::uint32_t{bits} << 16U); }
std::uint16_t to_bfloat(float value) {
  const auto bits = std::bit_cast<std::uint32_t>(value);
  return value != value ? 0x7fff : (bits + 0x7fffU + (bits >> 16U & 1U)) >> 16U;  // To nearest, ties to even.
}

}  // namespace emulator
