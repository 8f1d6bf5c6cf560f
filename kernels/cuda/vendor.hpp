// Thin wrappers around the CUDA runtime, cuBLAS and CUB.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "kernels/backend.hpp"

namespace smoothcut::gpu {

struct DeviceProperties {
  std::string model;
  std::string driver;
  int64_t memory = 0;
  int64_t l2_bytes = 0;
  int64_t shared_bytes = 0;  ///< The most that a block can ask for.
  int32_t multiprocessors = 0;
  int32_t capability = 0;  ///< 90 for 9.0.
};

/// Throws DeviceError with the reason if CUDA cannot start.
int device_count();
DeviceProperties device_properties(int ordinal);

using HalfMatrix = MatrixOf<uint16_t>;

struct Grid {
  int64_t blocks = 0;
  int32_t threads = 0;
  int64_t shared_bytes = 0;
  int64_t layers = 1;  ///< The grid's y extent.
};

/// One device, and one stream on it.
class Runtime {
 public:
  explicit Runtime(int ordinal);
  Runtime(const Runtime&) = delete;
  Runtime& operator=(const Runtime&) = delete;
  ~Runtime();

  const DeviceProperties& properties() const { return properties_; }

  /// Returns null when the device has no room.
  void* allocate(int64_t bytes);
  void free(void* data) noexcept;
  /// What its pool holds, and what the device could add to that now.
  int64_t bytes_available() const;
  /// Gives what has been freed back to the device, but for a little.
  void trim() noexcept;
  void upload(void* device, const void* host, int64_t bytes);
  void download(void* host, const void* device, int64_t bytes);
  void copy(void* to, const void* from, int64_t bytes);
  void zero(void* device, int64_t bytes);
  void synchronize();
  std::uintptr_t stream() const;
  std::function<void()> capture(const std::function<void()>& work);

  /// Launches `entry` with one argument, which is copied.
  void launch(const void* entry, const Grid& grid, void* argument);

  void gemm(const Product& product);
  /// With factors in float16; the product is multiplied by `factor`.
  void gemm(const ProductOf<uint16_t>& product, float factor);
  int64_t select_workspace(int64_t rows);
  void select(int64_t rows, RowMask mask, int32_t* selected, int32_t* count, void* workspace, int64_t workspace_bytes);
  int64_t sort_workspace(int64_t count) const;
  /// As Backend::sort_keys. `spare` has room for one key more.
  int64_t sort_keys(uint64_t* keys, int64_t count, uint64_t* spare, void* workspace, int64_t workspace_bytes);

 private:
  struct State;
  DeviceProperties properties_;
  std::unique_ptr<State> state_;
};

}  // namespace smoothcut::gpu
