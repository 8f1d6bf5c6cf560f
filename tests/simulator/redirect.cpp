// An auditor for the dynamic linker (see rtld-audit(7)). Where a program asks for NVIDIA's driver, or has found the
// CUDA back end or the NCCL module, it gets their own objects linked against the simulated GPU.
#include <link.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>

#pragma GCC visibility push(default)
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
unsigned la_version(unsigned version) { return version; }

char* la_objsearch(const char* name, uintptr_t* /*cookie*/, unsigned /*stage*/) {
  const char* slash = std::strrchr(name, '/');
  const auto found = [&](const char* file) {
    return slash != nullptr && std::strcmp(slash + 1, file) == 0 && access(name, R_OK) == 0;
  };
  if (found("libsmoothcut_nccl.so")) return std::getenv("SIMULATED_GPU_NCCL");
  if (found("libsmoothcut_cuda.so") || std::strcmp(name, "libcuda.so.1") == 0)
    return std::getenv("SIMULATED_GPU_MODULE");
  return const_cast<char*>(name);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
#pragma GCC visibility pop
