// Twins of the calls by which nvcc's objects register their kernels, and of those that launch them.
#include <algorithm>

#include "tests/simulator/fault.hpp"
#include "tests/simulator/machine/grid.hpp"
#include "tests/simulator/ptx/fat_binary.hpp"
#include "tests/simulator/ptx/translator.hpp"
#include "tests/simulator/runtime/state.hpp"

namespace simulator {
namespace {

constexpr int64_t kMostSharedBytes = 48 << 10;
constexpr int64_t kMostSharedBytesOnRequest = 227 << 10;

// An object's PTX is read, and a kernel is translated, when a device first needs it.
struct Object {
  const void* fat_binary;
  std::map<const Device*, Module> modules;
};

struct Kernel {
  Object* object;
  std::string symbol;
  std::map<const Device*, Program> programs;
  int64_t requested_shared_bytes = 0;

  const Program& program() {
    Device& device = current();
    if (const auto found = programs.find(&device); found != programs.end()) return found->second;
    if (!object->modules.contains(&device))
      object->modules.try_emplace(&device, extract_ptx(object->fat_binary, kCapability), device.memory);
    return programs[&device] = translate(object->modules.at(&device), symbol);
  }
};

// By the address of the function that stands for each on the host.
std::map<const void*, Kernel>& kernels() {
  static auto& all = *new std::map<const void*, Kernel>;
  return all;
}

thread_local std::vector<cudaLaunchConfig_t> pushed_configurations;

bool is_possible(const Launch& launch, int64_t requested_shared_bytes) {
  const Program& program = *launch.program;
  return launch.grid.count() > 0 && launch.grid.x <= 0x7fffffff && std::max(launch.grid.y, launch.grid.z) <= 65'535 &&
         launch.block.count() > 0 && launch.block.count() <= program.most_threads && launch.block.z <= 64 &&
         launch.shared_bytes <= std::max(kMostSharedBytes - program.shared_bytes, requested_shared_bytes);
}

bool may_overlap(const cudaLaunchConfig_t& config) {
  return std::ranges::any_of(std::span(config.attrs, config.numAttrs), [](const cudaLaunchAttribute& attribute) {
    return attribute.id == cudaLaunchAttributeProgrammaticStreamSerialization &&
           attribute.val.programmaticStreamSerializationAllowed != 0;
  });
}

Extent extent_of(dim3 shape) { return {shape.x, shape.y, shape.z}; }

}  // namespace

int64_t translate_kernels(std::string_view part) {
  const auto lock = enter();
  int64_t count = 0;
  for (auto& [function, kernel] : kernels()) {
    if (kernel.symbol.find(part) == std::string::npos) continue;
    kernel.program();
    ++count;
  }
  return count;
}

}  // namespace simulator

using namespace simulator;

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name,readability-identifier-naming)
cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* config, const void* function, void** arguments) {
  const auto lock = enter();
  CUstream_st& stream = checked(config->stream);
  Kernel& kernel = kernels().at(function);
  const Program& program = kernel.program();
  // The compiler may load a parameter's last bytes as part of a wider word.
  Launch launch{&program,
                &stream.device.memory,
                extent_of(config->gridDim),
                extent_of(config->blockDim),
                static_cast<int64_t>(config->dynamicSmemBytes),
                std::vector<std::byte>((program.parameter_bytes + 15) / 16 * 16)};
  if (!is_possible(launch, kernel.requested_shared_bytes)) return fail(cudaErrorInvalidValue);
  if (may_overlap(*config) && !program.waits_for_earlier_kernel)
    fault("a dependent launch of a kernel that does not wait for the one before it: " + program.name);
  for (const auto& [offset, bytes] : program.parameters) std::memcpy(&launch.parameters[offset], *arguments++, bytes);
  if (!stream.recording) ++counts().launches;
  stream.push([launch = std::move(launch)] {
    KernelCounts& total = counts().kernels[launch.program->name];
    total += run_grid(launch, settings().seed * 1'000'003 + total.launches, settings().counts_sectors);
  });
  return cudaSuccess;
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void* function) {
  const auto lock = enter();
  const Program& program = kernels().at(function).program();
  *attributes = {};
  attributes->sharedSizeBytes = program.shared_bytes;
  attributes->maxThreadsPerBlock = static_cast<int>(program.most_threads);
  attributes->ptxVersion = program.architecture;
  attributes->binaryVersion = kCapability;
  return cudaSuccess;
}

cudaError_t cudaFuncSetAttribute(const void* function, cudaFuncAttribute attribute, int value) {
  const auto lock = enter();
  if (attribute != cudaFuncAttributeMaxDynamicSharedMemorySize) return cudaSuccess;
  Kernel& kernel = kernels().at(function);
  if (value + kernel.program().shared_bytes > kMostSharedBytesOnRequest) return fail(cudaErrorInvalidValue);
  kernel.requested_shared_bytes = value;
  return cudaSuccess;
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks, const void* /*function*/, int threads,
                                                                   size_t /*shared_bytes*/, unsigned /*flags*/) {
  *blocks = 2048 / threads;
  return cudaSuccess;
}

#pragma GCC visibility push(default)
extern "C" {

void** __cudaRegisterFatBinary(void* fat_binary) { return reinterpret_cast<void**>(new Object{fat_binary}); }
void __cudaRegisterFatBinaryEnd(void** /*object*/) {}
void __cudaUnregisterFatBinary(void** /*object*/) {}
void __cudaRegisterVar() {}
char __cudaInitModule(void** /*object*/) { return 1; }

void __cudaRegisterFunction(void** object, const char* function, char* /*device_function*/, const char* symbol) {
  const auto lock = enter();
  kernels()[function] = {reinterpret_cast<Object*>(object), symbol};
}

// These four are what <<<...>>> turns into.
unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared_bytes, cudaStream_t stream) {
  pushed_configurations.push_back({grid, block, shared_bytes, stream});
  return 0;
}

cudaError_t __cudaPopCallConfiguration(dim3* grid, dim3* block, size_t* shared_bytes, cudaStream_t* stream) {
  const cudaLaunchConfig_t& config = pushed_configurations.back();
  std::tie(*grid, *block, *shared_bytes, *stream) =
      std::tie(config.gridDim, config.blockDim, config.dynamicSmemBytes, config.stream);
  pushed_configurations.pop_back();
  return cudaSuccess;
}

cudaError_t __cudaGetKernel(const void** kernel, const void* function) {
  *kernel = function;
  return cudaSuccess;
}

cudaError_t __cudaLaunchKernel(const void* kernel, dim3 grid, dim3 block, void** arguments, size_t shared_bytes,
                               cudaStream_t stream) {
  const cudaLaunchConfig_t config{grid, block, shared_bytes, stream};
  return cudaLaunchKernelExC(&config, kernel, arguments);
}

}  // extern "C"
#pragma GCC visibility pop
// NOLINTEND(readability-inconsistent-declaration-parameter-name,readability-identifier-naming)
