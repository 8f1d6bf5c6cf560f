// All that kernels need from nvcc beyond plain CUDA C++.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_runtime.h>

#include "kernels/views.hpp"

namespace smoothcut::gpu {

/// The entry of every kernel. It may start while the kernel before it still runs, so it first waits for that
/// one's results, and then lets the next be set up. Loads must not be hoisted above the wait, which is why no
/// kernel uses __restrict__ or __ldg.
template <class Kernel>
__global__ void __launch_bounds__(Kernel::kThreads, Kernel::kResidentBlocks)
    run_kernel(const __grid_constant__ Kernel kernel) {
#if __CUDA_ARCH__ >= 900
  cudaGridDependencySynchronize();
  cudaTriggerProgrammaticLaunchCompletion();
#endif
  kernel();
}

template <class T>
__device__ __forceinline__ T* shared_memory() {
  extern __shared__ uint4 storage[];
  return reinterpret_cast<T*>(storage);
}

/// Two 16-bit formats. A pair is packed with its first value in the low half. `multiply_add` is the tensor cores'
/// c (16 x 8) += a (16 x 16) b (16 x 8). With g = lane / 4 and q = lane % 4, a lane holds
///   a.x: (g, 2q..)   a.y: (g + 8, 2q..)   a.z: (g, 2q + 8..)   a.w: (g + 8, 2q + 8..)
///   b.x: (2q.., g)   b.y: (2q + 8.., g)
///   c[0], c[1]: (g, 2q..)   c[2], c[3]: (g + 8, 2q..)
struct Half {
  __device__ __forceinline__ static uint32_t pack(float first, float second) {
    const __half2_raw pair = __floats2half2_rn(first, second);
    return uint32_t{pair.y} << 16U | pair.x;
  }
  __device__ __forceinline__ static float2 unpack(uint32_t pair) {
    return __half22float2(__half2_raw{static_cast<uint16_t>(pair), static_cast<uint16_t>(pair >> 16U)});
  }
  __device__ __forceinline__ static void multiply_add(float* c, uint4 a, uint2 b) {
    asm volatile(
        "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
        : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
        : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(b.x), "r"(b.y));
  }
};

struct Bfloat {
  __device__ __forceinline__ static uint32_t pack(float first, float second) {
    const __nv_bfloat162_raw pair = __floats2bfloat162_rn(first, second);
    return uint32_t{pair.y} << 16U | pair.x;
  }
  __device__ __forceinline__ static void multiply_add(float* c, uint4 a, uint2 b) {
    asm volatile(
        "mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
        : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
        : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(b.x), "r"(b.y));
  }
};

}  // namespace smoothcut::gpu
