#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "smoothcut/data.hpp"
#include "smoothcut/options.hpp"

namespace smoothcut {

class Backend;

struct DeviceInfo {
  std::string name;  ///< "cpu", "cuda:N", or "cuda" when no GPU could be listed.
  std::string model;
  std::string driver;
  std::string precision;
  std::int64_t memory_bytes = 0;
  std::string problem;  ///< Why it cannot be used; empty if it can.
};

/// The CPU, then every GPU.
std::vector<DeviceInfo> list_devices();

/// The cores that this thread's settings and the process's limits allow.
int default_threads();

struct DeviceOptions {
  std::string name = "cpu";       ///< "cpu", "cuda" or "cuda:N".
  int threads = 0;                ///< Zero for all cores.
  std::int64_t memory_limit = 0;  ///< In bytes; zero for the device's memory, less 1 GiB on a GPU.
};

struct DeviceChoice {
  std::string name;
  std::string reason;
  std::string note;  ///< For the user, if there is a GPU that the job is worth but cannot have.
};

/// The first GPU that starts and has room for the job, if that is large enough to repay starting one; otherwise the
/// CPU. A small job never loads CUDA. `memory_limit` is the one that the device will be given.
DeviceChoice choose_device(const SparseView& adjacency, const FeatureView& features, const Options& options,
                           std::int64_t memory_limit = 0);

/// A started device. It serves any number of calls, one at a time; use one for each thread.
class Device {
 public:
  /// Throws InputError, with the reason, if the device cannot be used.
  explicit Device(const DeviceOptions& options = {});
  Device(std::unique_ptr<Backend> backend, int threads);
  Device(Device&& other) noexcept;
  Device& operator=(Device&& other) noexcept;
  ~Device();

  DeviceInfo info() const;
  int threads() const { return threads_; }
  /// The CUDA stream that does all its work; zero on the CPU. Arrays on the device must be ready in its order.
  std::uintptr_t stream() const;
  /// Gives the memory that it keeps for later calls back to other programs. `cluster` does so itself.
  void trim();
  Backend& backend() const { return *backend_; }

 private:
  std::unique_ptr<Backend> backend_;
  int threads_;
};

}  // namespace smoothcut
