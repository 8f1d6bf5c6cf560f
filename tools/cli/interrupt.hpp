#pragma once

#include <cstdint>

namespace smoothcut::cli {

/// From now on Ctrl-C ends the process at once, with status 130. Nothing is on disk until results are written.
void exit_on_interrupt();

/// Which signals get a message, as they end the process. At first all do.
enum class Announce : std::uint8_t { all, ctrl_c, none };
void announce_interrupts(Announce which);

/// While one exists, Ctrl-C and SIGTERM wait, so that files are finished or removed first.
class DeferInterrupt {
 public:
  DeferInterrupt();
  DeferInterrupt(const DeferInterrupt&) = delete;
  DeferInterrupt& operator=(const DeferInterrupt&) = delete;
  ~DeferInterrupt();

  static bool is_pending();
};

}  // namespace smoothcut::cli
