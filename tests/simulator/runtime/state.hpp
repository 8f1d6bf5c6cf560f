// What the twins of the CUDA runtime and cuBLAS share. Work that is queued on a stream runs as late as CUDA's rules
// allow, so that a missing wait shows.
#pragma once

#pragma GCC visibility push(default)
#include <cuda_runtime_api.h>
#pragma GCC visibility pop

#include <deque>
#include <functional>
#include <memory>
#include <mutex>

#include "tests/simulator/machine/global_memory.hpp"
#include "tests/simulator/simulator.hpp"

namespace simulator {

inline constexpr int kCapability = 90;
using Work = std::function<void()>;

struct Device {
  int ordinal = 0;
  GlobalMemory memory;
  int64_t held = 0;  ///< By this process.

  int64_t bytes_free() const;
  /// Counts so many bytes as held, if they are free.
  bool take(int64_t bytes);
};

/// Every twin holds this while it runs.
std::unique_lock<std::recursive_mutex> enter();
/// Keeps an error for cudaGetLastError, and returns it.
cudaError_t fail(cudaError_t error);
/// The device of the thread's context. As the runtime does, it starts device 0 if the thread has none.
Device& current();
/// Whether this thread is recording a graph, and so may not allocate or wait.
bool is_recording();
/// Has the pools of a stream's device give back what they hold beyond their thresholds.
void release_freed_memory(cudaStream_t stream);
bool is_pinned(const void* host);

inline uint64_t address_of(const void* pointer) { return reinterpret_cast<uint64_t>(pointer); }

}  // namespace simulator

struct CUgraph_st {  // NOLINT(readability-identifier-naming)
  std::vector<simulator::Work> steps;
};

struct CUstream_st {  // NOLINT(readability-identifier-naming)
  simulator::Device& device;
  std::deque<simulator::Work> queue;
  int64_t finished = 0;
  std::unique_ptr<CUgraph_st> recording;
  std::shared_ptr<void> alive = std::make_shared<int>();  ///< Another stream's wait may outlive it.

  int64_t queued() const { return finished + std::ssize(queue); }
  void push(simulator::Work work);
  void run_until(int64_t count);
};

namespace simulator {

/// A stream that is given work, which must be of the current device. The default stream is not simulated.
CUstream_st& checked(cudaStream_t stream);

}  // namespace simulator
