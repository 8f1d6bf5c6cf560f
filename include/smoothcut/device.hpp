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

struct DeviceOptions {
  std::string name = "cpu";       ///< "cpu", "cuda" or "cuda:N".
  int threads = 0;                ///< Zero for all cores.
  std::int64_t memory_limit = 0;  ///< In bytes; zero for all the device's memory.
};

struct DeviceChoice {
  std::string name;
  std::string reason;
};

/// A GPU if there is one and the job is large enough to repay starting it. A small job never loads CUDA.
DeviceChoice choose_device(const SparseView& adjacency, const FeatureView& features, const Options& options);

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
  Backend& backend() const { return *backend_; }

 private:
  std::unique_ptr<Backend> backend_;
  int threads_;
};

}  // namespace smoothcut
