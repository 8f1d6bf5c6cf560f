#include "host/api/cuda_module.hpp"

#include <dlfcn.h>
#include <link.h>

#include <filesystem>

#include "host/support.hpp"

namespace smoothcut {
namespace {

namespace fs = std::filesystem;

// The folder of the program or shared library that holds this code.
fs::path own_folder() {
  Dl_info symbol{};
  link_map* object = nullptr;
  dladdr1(reinterpret_cast<void*>(&own_folder), &symbol, reinterpret_cast<void**>(&object), RTLD_DL_LINKMAP);
  const bool in_library = object != nullptr && object->l_name[0] != '\0';
  return fs::canonical(in_library ? object->l_name : "/proc/self/exe").parent_path();
}

}  // namespace

const gpu::Module& load_cuda_module() {
  if (!SMOOTHCUT_HAS_CUDA) throw DeviceError("this build has no GPU support, because no CUDA toolkit was found");
  // Looking for the driver first spares a machine without one the cost of loading cuBLAS.
  if (dlopen("libcuda.so.1", RTLD_LAZY) == nullptr)
    throw DeviceError("no NVIDIA driver is installed (libcuda.so.1 was not found)");

  const fs::path beside = own_folder() / gpu::kModuleFile;
  void* library = dlopen(fs::exists(beside) ? beside.c_str() : gpu::kModuleFile, RTLD_NOW);
  void* entry = library != nullptr ? dlsym(library, gpu::kModuleSymbol) : nullptr;
  if (entry == nullptr)
    throw DeviceError(
        fmt::format("the CUDA back end could not be loaded: {}", dlerror()));  // NOLINT(concurrency-mt-unsafe)
  const gpu::Module& module = *reinterpret_cast<decltype(&smoothcut_cuda_module)>(entry)();
  if (std::string_view(module.version) != SMOOTHCUT_VERSION) {
    throw DeviceError(fmt::format("{} is of version {}, not {}", gpu::kModuleFile, module.version, SMOOTHCUT_VERSION));
  }
  return module;
}

}  // namespace smoothcut
