// A kernel is a struct that holds its arguments, with a device call operator and two constants for its launch
// bounds: kThreads and kResidentBlocks.
#pragma once

#include "kernels/cuda/intrinsics.cuh"
#include "kernels/cuda/kernels.hpp"

#define SMOOTHCUT_DEVICE __device__ __forceinline__

namespace smoothcut::gpu {

inline constexpr int kWarp = 32;
inline constexpr unsigned kAllLanes = 0xffffffffU;

/// An empty grid is no error.
template <class Kernel>
void launch(Context& context, const Grid& grid, Kernel kernel) {
  if (grid.blocks == 0 || grid.layers == 0) return;
  context.runtime().launch(reinterpret_cast<const void*>(&run_kernel<Kernel>), grid, &kernel);
}

/// Launches at least one thread for each item.
template <class Kernel>
void launch_items(Context& context, int64_t items, const Kernel& kernel, int64_t layers = 1) {
  launch(context, {.blocks = ceil_div(items, Kernel::kThreads), .threads = Kernel::kThreads, .layers = layers}, kernel);
}

SMOOTHCUT_DEVICE int64_t item_index() { return int64_t{blockIdx.x} * blockDim.x + threadIdx.x; }
SMOOTHCUT_DEVICE int lane_index() { return static_cast<int>(threadIdx.x % kWarp); }
SMOOTHCUT_DEVICE int warp_index() { return static_cast<int>(threadIdx.x / kWarp); }

/// 64-bit division is a long subroutine, and seldom needed.
SMOOTHCUT_DEVICE int64_t quotient(int64_t value, int64_t divisor) {
  const bool narrow = static_cast<uint64_t>(value | divisor) >> 32U == 0;
  return narrow ? static_cast<uint32_t>(value) / static_cast<uint32_t>(divisor) : value / divisor;
}

/// Gives every lane the terms of all lanes, combined.
template <class Term>
SMOOTHCUT_DEVICE Term across_warp(Term value) {
  for (int step = kWarp / 2; step > 0; step /= 2) value = ops::combine(value, __shfl_xor_sync(kAllLanes, value, step));
  return value;
}

/// Lets the last of `expected` threads, in any blocks, go on with what all of them wrote before the call; it must
/// read that past L1. The counter is zero before and after, and no floating-point atomic is needed.
SMOOTHCUT_DEVICE bool arrives_last(int32_t* counter, int64_t expected) {
  __threadfence();
  if (atomicAdd(counter, 1) != expected - 1) return false;
  *counter = 0;
  __threadfence();
  return true;
}

SMOOTHCUT_DEVICE void add_scaled(float4& sum, float weight, float4 value) {
  sum.x += weight * value.x;
  sum.y += weight * value.y;
  sum.z += weight * value.z;
  sum.w += weight * value.w;
}

template <class Vector>
SMOOTHCUT_DEVICE Vector load(const void* from) {
  return *static_cast<const Vector*>(from);
}
template <class Vector>
SMOOTHCUT_DEVICE void store(void* to, Vector value) {
  *static_cast<Vector*>(to) = value;
}

}  // namespace smoothcut::gpu
