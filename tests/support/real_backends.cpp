#include "host/api/cuda_module.hpp"
#include "kernels/cpu/cpu_backend.hpp"
#include "smoothcut/device.hpp"
#include "tests/support/backends.hpp"

namespace smoothcut::testing {

using cpu::InstructionSet;

std::vector<std::string> backend_names() {
  std::vector<std::string> names{"cpu_baseline"};
  if (cpu::best_instruction_set() >= InstructionSet::avx2) names.emplace_back("cpu_avx2");
  if (cpu::best_instruction_set() >= InstructionSet::avx512) names.emplace_back("cpu_avx512");
  if (const DeviceInfo gpu = list_devices().at(1); gpu.problem.empty())
    names.emplace_back(gpu.model == "simulated GPU" ? "emulated" : "cuda");
  return names;
}

std::unique_ptr<Backend> open_backend(const std::string& name, int64_t memory_limit) {
  if (!name.starts_with("cpu")) return load_cuda_module().open(0, memory_limit);
  if (name == "cpu_baseline") return cpu::make_backend(1, memory_limit, InstructionSet::baseline);
  if (name == "cpu_bfloat16") return cpu::make_backend(2, memory_limit, InstructionSet::avx512_bf16);
  return cpu::make_backend(2, memory_limit, name == "cpu_avx2" ? InstructionSet::avx2 : InstructionSet::avx512);
}

}  // namespace smoothcut::testing
