// Threads and vector instructions. A task is written once, as a generic lambda over its vector width, and is
// compiled into one function for each instruction set, with everything that it calls inlined.
#pragma once

#include <cstring>
#include <type_traits>

#include "kernels/cpu/cpu_backend.hpp"
#include "kernels/cpu/workers.hpp"

namespace smoothcut::cpu {

template <int Lanes>
struct Simd {
  static constexpr int64_t kLanes = Lanes;
  // NOLINTNEXTLINE(modernize-use-using): GCC drops the attribute from a dependent alias.
  typedef float Vector __attribute__((vector_size(4 * Lanes), aligned(4), may_alias));
  // NOLINTNEXTLINE(modernize-use-using)
  typedef std::uint32_t Bits __attribute__((vector_size(4 * Lanes), aligned(4), may_alias));
  // NOLINTNEXTLINE(modernize-use-using)
  typedef std::int32_t Whole __attribute__((vector_size(4 * Lanes), aligned(4), may_alias));

  static const Whole& at(const int32_t* data) { return *reinterpret_cast<const Whole*>(data); }
  static Whole& at(int32_t* data) { return *reinterpret_cast<Whole*>(data); }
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
  Team(int threads, InstructionSet instructions) : threads_(threads), instructions_(instructions), workers_(threads) {}

  int threads() const { return threads_; }
  InstructionSet instructions() const { return instructions_; }

  /// Calls `body(simd, task)` for every task, as threads become free.
  template <class Body>
  void run(int64_t tasks, const Body& body) const {
    run_on_threads(tasks, [&](auto simd, int /*thread*/, int64_t task) { body(simd, task); });
  }

  /// The same as `body(simd, thread, task)`, for tasks that use a thread's scratch memory.
  template <class Body>
  void run_on_threads(int64_t tasks, const Body& body) const {
    workers_.run(tasks, compiled<Body>(), &body);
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
  template <class Body>
  [[gnu::target("avx512f,avx512vl,avx512dq,avx512bw,fma"),
    gnu::flatten]] static void with_avx512(const void* body, int64_t task, int thread) {
    (*static_cast<const Body*>(body))(Simd<16>{}, thread, task);
  }
  template <class Body>
  [[gnu::target("avx2,fma"), gnu::flatten]] static void with_avx2(const void* body, int64_t task, int thread) {
    (*static_cast<const Body*>(body))(Simd<8>{}, thread, task);
  }
#endif

  template <class Body>
  [[gnu::flatten]] static void with_baseline(const void* body, int64_t task, int thread) {
    (*static_cast<const Body*>(body))(Simd<4>{}, thread, task);
  }

  template <class Body>
  Workers::Task compiled() const {
#ifdef __x86_64__
    if (instructions_ >= InstructionSet::avx512) return with_avx512<Body>;
    if (instructions_ == InstructionSet::avx2) return with_avx2<Body>;
#endif
    return with_baseline<Body>;
  }

  int threads_;
  InstructionSet instructions_;
  mutable Workers workers_;
};

}  // namespace smoothcut::cpu
