// Small things that all host code uses.
#pragma once

#include <fmt/format.h>
#include <omp.h>

#include <chrono>
#include <utility>

#include "smoothcut/cluster.hpp"
#include "smoothcut/errors.hpp"

namespace smoothcut {

template <class... Args>
[[noreturn]] void refuse(fmt::format_string<Args...> message, Args&&... args) {
  throw InputError(fmt::format(message, std::forward<Args>(args)...));
}

template <class... Cases>
struct Overloaded : Cases... {
  using Cases::operator()...;
};

class Stopwatch {
 public:
  double seconds() const { return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count(); }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

/// Passes progress on, and throws Cancelled if the callback says so. Every long loop reports to one.
class Monitor {
 public:
  explicit Monitor(ProgressCallback callback = {}) : callback_(std::move(callback)) {}

  void report(std::string_view stage, std::int64_t done, std::int64_t total, std::optional<double> loss = {}) const {
    last_ = {stage, done, total, loss};
    poll();
  }
  /// Repeats the last report, from inside a step that may take long.
  void poll() const {
    if (callback_ && !callback_(last_)) throw Cancelled();
  }

 private:
  ProgressCallback callback_;
  mutable Progress last_;
};

/// Sets the number of threads for the host's own loops, for one scope.
class ThreadLimit {
 public:
  explicit ThreadLimit(int threads) {
    if (threads > 0) omp_set_num_threads(threads);
  }
  ThreadLimit(const ThreadLimit&) = delete;
  ThreadLimit& operator=(const ThreadLimit&) = delete;
  ~ThreadLimit() { omp_set_num_threads(before_); }

 private:
  int before_ = omp_get_max_threads();
};

/// Host loops over fewer items than this are not worth waking threads for.
inline constexpr std::int64_t kParallelItems = 100'000;

}  // namespace smoothcut
