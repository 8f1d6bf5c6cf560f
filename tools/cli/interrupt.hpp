#pragma once

namespace smoothcut::cli {

/// From now on Ctrl-C ends the process at once, with status 130. Nothing is on disk until results are written.
void exit_on_interrupt();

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
