#pragma once

#include <string>

namespace simulator {

/// The newest PTX that a device of this capability can run, from what nvcc's object hands to the runtime.
std::string extract_ptx(const void* wrapper, int capability);

}  // namespace simulator
