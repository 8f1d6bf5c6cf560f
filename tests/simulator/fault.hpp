#pragma once

#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <string>

namespace simulator {

/// Ends the process for what a real GPU would get wrong in silence. No caller can catch it and go on.
[[noreturn]] inline void fault(const std::string& message) {
  static std::mutex first;
  first.lock();
  std::fprintf(stderr, "simulated GPU: %s\n", message.c_str());
  std::abort();
}

}  // namespace simulator
