#pragma once

#include "kernels/cuda/module.hpp"

namespace smoothcut {

/// Loads the CUDA back end, which then stays loaded. Throws DeviceError with the reason if it cannot be used.
const gpu::Module& load_cuda_module();

}  // namespace smoothcut
