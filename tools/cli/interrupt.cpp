#include "tools/cli/interrupt.hpp"

#include <unistd.h>

#include <atomic>
#include <csignal>
#include <string_view>

namespace smoothcut::cli {
namespace {

std::atomic<bool> deferring = false;
std::atomic<int> pending = 0;
std::atomic<Announce> announced = Announce::all;

[[noreturn]] void leave(int signal) {
  if (announced == Announce::none || (announced == Announce::ctrl_c && signal != SIGINT)) _exit(128 + signal);
  std::string_view message = "\nsmoothcut: interrupted\n";
  if (isatty(STDERR_FILENO) == 0) message.remove_prefix(1);
  [[maybe_unused]] const auto written = write(STDERR_FILENO, message.data(), message.size());
  _exit(128 + signal);
}

void on_signal(int signal) {
  pending = signal;
  if (!deferring) leave(signal);
}

}  // namespace

void exit_on_interrupt() {
  std::signal(SIGINT, on_signal);
  std::signal(SIGTERM, on_signal);
}

void announce_interrupts(Announce which) { announced = which; }

DeferInterrupt::DeferInterrupt() { deferring = true; }

DeferInterrupt::~DeferInterrupt() {
  deferring = false;
  if (pending != 0) leave(pending);
}

bool DeferInterrupt::is_pending() { return pending != 0; }

}  // namespace smoothcut::cli
