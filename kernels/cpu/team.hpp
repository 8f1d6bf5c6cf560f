// Threads and vector instructions. A task is written once, as a generic lambda over its vector width, and is
// compiled into one function for each instruction set, with everything that it calls inlined.
#pragma once

#include <omp.h>

#include <cstring>
#include <type_traits>

#include "kernels/cpu/cpu_backend.hpp"

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

namespace smoothcut::cpu {

template <int Lanes>
struct Simd {
  static constexpr int64_t kLanes = Lanes;
  // NOLINTNEXTLINE(modernize-use-using): GCC drops the attribute from a dependent alias.
  typedef float Vector __attribute__((vector_size(4 * Lanes), aligned(4), may_alias));
  // NOLINTNEXTLINE(modernize-use-using)
  typedef std::uint32_t Bits __attribute__((vector_size(4 * Lanes), aligned(4), may_alias));

  static const Vector& at(const float* data) { return *reinterpret_cast<const Vector*>(data); }
  static Vector& at(float* data) { return *reinterpret_cast<Vector*>(data); }
};

/// Calls `body(std::integral_constant<int, count>)`, for a count from 1 to Most.
template <int Most, class Body>
inline void with_constant(int64_t count, const Body& body) {
  if constexpr (Most > 1) {
    if (count < Most) {
      with_constant<Most - 1>(count, body);
      return;
    }
  }
  body(std::integral_constant<int, Most>{});
}

class Team {
 public:
  Team(int threads, InstructionSet instructions) : threads_(threads), instructions_(instructions) {}

  int threads() const { return threads_; }

  /// Calls `body(simd, task)` for every task, as threads become free.
  template <class Body>
  void run(int64_t tasks, const Body& body) const {
#pragma omp parallel num_threads(threads_) if (tasks > 1)
    {
      const FlushDenormals flush;
#pragma omp for schedule(dynamic) nowait
      for (int64_t task = 0; task < tasks; ++task) dispatch(body, task);
    }
  }

  /// Calls `body(simd, share, task)`, dealing the tasks in turn to as many shares as there are threads. What is
  /// summed for each share is therefore the same in every run.
  template <class Body>
  void deal(int64_t tasks, const Body& body) const {
    run(lesser<int64_t>(threads_, tasks), [&](auto simd, int64_t share) {
      for (int64_t task = share; task < tasks; task += threads_) body(simd, share, task);
    });
  }

 private:
#ifdef __x86_64__
  // Vanishing gradients would otherwise take the processor's slow path.
  struct FlushDenormals {
    unsigned saved = _mm_getcsr();
    FlushDenormals() { _mm_setcsr(saved | 0x8040U); }
    ~FlushDenormals() { _mm_setcsr(saved); }
  };

  template <class Body>
  [[gnu::target("avx512f,avx512vl,avx512dq,avx512bw,fma"), gnu::flatten]] static void with_avx512(const Body& body,
                                                                                                  int64_t task) {
    body(Simd<16>{}, task);
  }
  template <class Body>
  [[gnu::target("avx2,fma"), gnu::flatten]] static void with_avx2(const Body& body, int64_t task) {
    body(Simd<8>{}, task);
  }
#else
  struct [[maybe_unused]] FlushDenormals {};
#endif

  template <class Body>
  [[gnu::flatten, gnu::noinline]] static void with_baseline(const Body& body, int64_t task) {
    body(Simd<4>{}, task);
  }

  template <class Body>
  void dispatch(const Body& body, int64_t task) const {
#ifdef __x86_64__
    if (instructions_ == InstructionSet::avx512) return with_avx512(body, task);
    if (instructions_ == InstructionSet::avx2) return with_avx2(body, task);
#endif
    with_baseline(body, task);
  }

  int threads_;
  InstructionSet instructions_;
};

}  // namespace smoothcut::cpu
