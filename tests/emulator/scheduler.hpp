// Runs a grid on the host: one block at a time, one fiber for each thread, both in a shuffled order.
#pragma once

#include <cstdint>

#include "kernels/cuda/vendor.hpp"

namespace emulator {

struct Index {
  unsigned x = 0;
  unsigned y = 0;
};

/// Where the running fiber is.
struct Position {
  Index thread;
  Index block;
  Index block_size;
  Index grid_size;
  void* shared_memory = nullptr;
};
extern Position position;

using Entry = void (*)(const void*);
void run_grid(Entry entry, const smoothcut::gpu::Grid& grid, const void* argument);
/// Starts another sequence of orders. No result may depend on it.
void reshuffle(std::uint32_t seed);
[[noreturn]] void fail(const char* reason);

// Collectives. Those of a warp need all its 32 lanes, which is stricter than the device.
void block_barrier();
void warp_barrier();
unsigned ballot(unsigned mask, bool vote);
std::uint64_t shuffle(unsigned mask, std::uint64_t value, int lane);

/// A lane's registers for mma.sync.m16n8k16: four of the left factor, then two of the right.
struct Fragments {
  std::uint32_t words[6];
};
struct Sums {
  float values[4];
};
Sums tensor_product(Fragments fragments, float (*widen)(std::uint16_t));

float from_half(std::uint16_t bits);
std::uint16_t to_half(float value);
float from_bfloat(std::uint16_t bits);
std::uint16_t to_bfloat(float value);

}  // namespace emulator
