#include <cuda_runtime_api.h>

#include "kernels/cuda/module.hpp"
#include "smoothcut/errors.hpp"

namespace smoothcut::gpu {

BusAddress bus_address(int ordinal) {
  BusAddress address{};
  if (const cudaError_t status = cudaDeviceGetPCIBusId(address.data(), address.size(), ordinal); status != cudaSuccess)
    throw DeviceError(std::string("CUDA could not locate the device: ") + cudaGetErrorString(status));
  return address;
}

}  // namespace smoothcut::gpu
