#include "tests/support/backends.hpp"
#include "kernels/cuda/module.hpp"

namespace smoothcut::testing {

std::vector<std::string> backend_names() { return {"emulated"}; }

std::unique_ptr<Backend> open_backend(const std::string& /*name*/, int64_t memory_limit) {
  return smoothcut_cuda_module()->open(0, memory_limit);
}

}  // namespace smoothcut::testing
