// The simulated GPU as its tests see it: the machine that it presents, and what it has counted.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#pragma GCC visibility push(default)
namespace simulator {

inline constexpr int64_t kMebibyte = int64_t{1} << 20;
/// What a device gives to its context, and to each cuBLAS handle.
inline constexpr int64_t kContextBytes = 500 * kMebibyte;
inline constexpr int64_t kBlasBytes = 8 * kMebibyte;

/// The defaults are an H100's. tools/simulate-gpu sets them through the environment.
struct Settings {
  int64_t devices = 1;
  int64_t memory = 81'079 * kMebibyte;
  std::vector<int64_t> taken;  ///< The bytes that another program holds on each device.
  int64_t multiprocessors = 132;
  int64_t l2_bytes = 50 * kMebibyte;
  uint64_t seed = 1;  ///< Of the order of blocks, warps and streams.
  bool counts_sectors = false;
};
Settings& settings();

/// A request is one warp's load, store or atomic operation in global memory.
struct KernelCounts {
  int64_t launches = 0;
  int64_t instructions = 0;  ///< The interpreter's steps, each for one warp.
  int64_t sectors = 0;       ///< The distinct 32-byte sectors of each request, summed.
  int64_t bytes_used = 0;    ///< The distinct bytes of each request, summed.

  KernelCounts& operator+=(const KernelCounts& other);
};

struct Counts {
  int64_t launches = 0;  ///< Kernels and products that the host queued one by one.
  int64_t replays = 0;   ///< Of graphs.
  int64_t waits = 0;     ///< For a stream, or for an event that has not happened.
  int64_t bytes_to_device = 0;
  int64_t bytes_to_host = 0;
  std::map<std::string, KernelCounts> kernels;  ///< Every run, in a graph or not.

  KernelCounts all_kernels() const;
};
Counts& counts();

/// What this process holds on a device, its context included; zero if it has not started that device.
int64_t bytes_held(int device);
/// The device of the calling thread's context, or -1.
int current_device();
/// Translates every registered kernel that has this in its name, whether or not it ever runs. Returns their number.
int64_t translate_kernels(std::string_view part);

}  // namespace simulator
#pragma GCC visibility pop
