// How the library reaches the CUDA back end, which is a module that it loads on demand.
#pragma once

#include <array>
#include <memory>

#include "kernels/backend.hpp"

namespace smoothcut::gpu {

/// Where a GPU sits on its host, whichever ordinal a process knows it by.
using BusAddress = std::array<char, 32>;
BusAddress bus_address(int ordinal);

struct Module {
  const char* version;  ///< Must be the library's own.
  int (*device_count)();
  /// Throws DeviceError if the device is too old.
  BackendTraits (*describe)(int ordinal);
  std::unique_ptr<Backend> (*open)(int ordinal, int64_t memory_limit);
  BusAddress (*bus_address)(int ordinal);
};

inline constexpr const char* kModuleFile = "libsmoothcut_cuda.so";
inline constexpr const char* kModuleSymbol = "smoothcut_cuda_module";

}  // namespace smoothcut::gpu

extern "C" [[gnu::visibility("default")]] const smoothcut::gpu::Module* smoothcut_cuda_module();
