// Parts that bring in large libraries are modules, loaded on demand so that the program starts at once.
#pragma once

#include <dlfcn.h>
#include <fmt/format.h>
#include <link.h>

#include <filesystem>
#include "smoothcut/errors.hpp"

namespace smoothcut {

/// The folder of the program or shared library that holds this code.
inline std::filesystem::path own_folder() {
  Dl_info symbol{};
  link_map* object = nullptr;
  dladdr1(reinterpret_cast<void*>(&own_folder), &symbol, reinterpret_cast<void**>(&object), RTLD_DL_LINKMAP);
  const bool in_library = object != nullptr && object->l_name[0] != '\0';
  return std::filesystem::canonical(in_library ? object->l_name : "/proc/self/exe").parent_path();
}

/// Loads a module from that folder, or else from the library path, and it stays loaded. `symbol` is a function that
/// returns a Module, whose `version` must be this library's.
template <class Module, class Failure>
const Module& load_module(const char* file, const char* symbol, std::string_view what) {
  const std::filesystem::path beside = own_folder() / file;
  void* library = dlopen(std::filesystem::exists(beside) ? beside.c_str() : file, RTLD_NOW);
  void* entry = library != nullptr ? dlsym(library, symbol) : nullptr;
  if (entry == nullptr)
    throw Failure(fmt::format("{} could not be loaded: {}", what, dlerror()));  // NOLINT(concurrency-mt-unsafe)
  const Module& module = *reinterpret_cast<const Module* (*)()>(entry)();
  if (std::string_view(module.version) != SMOOTHCUT_VERSION)
    throw Failure(fmt::format("{} is of version {}, not {}", file, module.version, SMOOTHCUT_VERSION));
  return module;
}

}  // namespace smoothcut
