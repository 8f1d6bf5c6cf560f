#pragma once

#include <omp.h>

#include <cstdint>

namespace smoothcut {

/// Sets the number of threads for the host's own loops, for one scope. Zero is all that the process may use.
class ThreadLimit {
 public:
  explicit ThreadLimit(int threads);
  ThreadLimit(const ThreadLimit&) = delete;
  ThreadLimit& operator=(const ThreadLimit&) = delete;
  ~ThreadLimit() { omp_set_num_threads(before_); }

 private:
  int before_ = omp_get_max_threads();
};

/// Host loops over fewer items than this are not worth waking threads for.
inline constexpr std::int64_t kParallelItems = 100'000;

}  // namespace smoothcut
