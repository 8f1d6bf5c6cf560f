// Atomics on integers, for functors whose items meet in one place. What they leave does not depend on their order.
#pragma once

#include <atomic>

#include "kernels/views.hpp"

namespace smoothcut::ops {

SMOOTHCUT_HD void add_to(int64_t& total, int64_t amount) {
#ifdef __CUDA_ARCH__
  atomicAdd(reinterpret_cast<unsigned long long*>(&total), static_cast<unsigned long long>(amount));
#else
  std::atomic_ref(total).fetch_add(amount, std::memory_order_relaxed);
#endif
}

/// Of a value that other items may be changing.
template <class T>
SMOOTHCUT_HD T peek(T& value) {
#ifdef __CUDA_ARCH__
  return *static_cast<volatile T*>(&value);
#else
  return std::atomic_ref(value).load(std::memory_order_relaxed);
#endif
}

/// Returns the value that was there.
SMOOTHCUT_HD int32_t lower_to(int32_t& least, int32_t value) {
  int32_t held = peek(least);
#ifdef __CUDA_ARCH__
  return held <= value ? held : atomicMin(&least, value);
#else
  while (held > value && !std::atomic_ref(least).compare_exchange_weak(held, value, std::memory_order_relaxed))
    continue;
  return held;
#endif
}

}  // namespace smoothcut::ops
