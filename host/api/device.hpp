#pragma once

#include <string>

namespace smoothcut {

/// The ordinal of "cuda" or "cuda:N". Throws InputError, with the reason, for another name or a GPU that cannot be
/// used.
int usable_gpu(const std::string& name);

}  // namespace smoothcut
