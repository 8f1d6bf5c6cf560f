// The twin of kernels/cuda/intrinsics.cuh, and the part of CUDA C++ that the kernels use, for the host compiler.
// It needs no CUDA toolkit.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>

#include "tests/emulator/scheduler.hpp"

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): these are CUDA's names.
#define __device__
#define __forceinline__ inline

// Aligned as on the device, so that the sanitizer catches a misaligned vector access.
struct [[gnu::may_alias]] alignas(8) float2 {
  float x, y;
};
struct [[gnu::may_alias]] alignas(16) float4 {
  float x, y, z, w;
};
struct [[gnu::may_alias]] alignas(8) uint2 {
  std::uint32_t x, y;
};
struct [[gnu::may_alias]] alignas(16) uint4 {
  std::uint32_t x, y, z, w;
};

inline const emulator::Index& threadIdx = emulator::position.thread;
inline const emulator::Index& blockIdx = emulator::position.block;
inline const emulator::Index& blockDim = emulator::position.block_size;
inline const emulator::Index& gridDim = emulator::position.grid_size;

inline void __syncthreads() { emulator::block_barrier(); }
inline void __syncwarp() { emulator::warp_barrier(); }
inline void __threadfence() {}
inline unsigned __ballot_sync(unsigned mask, bool vote) { return emulator::ballot(mask, vote); }
inline int __popc(unsigned bits) { return std::popcount(bits); }
inline int __ffs(int bits) { return __builtin_ffs(bits); }

template <class T>
T __shfl_sync(unsigned mask, T value, int lane) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, &value, sizeof(T));
  bits = emulator::shuffle(mask, bits, lane);
  std::memcpy(&value, &bits, sizeof(T));
  return value;
}
template <class T>
T __shfl_xor_sync(unsigned mask, T value, unsigned lanes) {
  return __shfl_sync(mask, value, static_cast<int>(threadIdx.x % 32 ^ lanes));
}

template <class T>
T __ldcg(const T* from) {
  return *from;
}
// Only for integers: a floating-point atomic would make results depend on timing.
template <class T>
T atomicAdd(T* to, std::type_identity_t<T> value) {
  return __atomic_fetch_add(to, value, __ATOMIC_ACQ_REL);
}
template <class T>
T atomicOr(T* to, std::type_identity_t<T> value) {
  return __atomic_fetch_or(to, value, __ATOMIC_RELAXED);
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

namespace smoothcut::gpu {

template <class Kernel>
void run_kernel(const void* kernel) {
  if (blockDim.x > Kernel::kThreads) emulator::fail("more threads than the kernel's launch bounds allow");
  (*static_cast<const Kernel*>(kernel))();
}

/// Lets the launch look for host pointers among the arguments without tripping over stale bytes.
template <class Kernel>
void clear_padding([[maybe_unused]] Kernel& kernel) {
#if __has_builtin(__builtin_clear_padding)
  __builtin_clear_padding(&kernel);
#endif
}

template <class T>
T* shared_memory() {
  return static_cast<T*>(emulator::position.shared_memory);
}

template <float (*Widen)(std::uint16_t), std::uint16_t (*Narrow)(float)>
struct Format {
  static std::uint32_t pack(float first, float second) { return std::uint32_t{Narrow(second)} << 16U | Narrow(first); }
  static float2 unpack(std::uint32_t pair) { return {Widen(pair & 0xffffU), Widen(pair >> 16U)}; }
  static void multiply_add(float* c, uint4 a, uint2 b) {
    const emulator::Sums sums = emulator::tensor_product({a.x, a.y, a.z, a.w, b.x, b.y}, Widen);
    for (int i = 0; i < 4; ++i) c[i] += sums.values[i];
  }
};
using Half = Format<emulator::from_half, emulator::to_half>;
using Bfloat = Format<emulator::from_bfloat, emulator::to_bfloat>;

}  // namespace smoothcut::gpu
