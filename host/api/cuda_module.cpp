#include "host/api/cuda_module.hpp"

#include "host/core/module.hpp"

namespace smoothcut {

const gpu::Module& load_cuda_module() {
  if (!SMOOTHCUT_HAS_CUDA) throw DeviceError("this build has no GPU support, because no CUDA toolkit was found");
  // Looking for the driver first spares a machine without one the cost of loading cuBLAS.
  if (dlopen("libcuda.so.1", RTLD_LAZY) == nullptr)
    throw DeviceError("no NVIDIA driver is installed (libcuda.so.1 was not found)");
  return load_module<gpu::Module, DeviceError>(gpu::kModuleFile, gpu::kModuleSymbol, "the CUDA back end");
}

}  // namespace smoothcut
