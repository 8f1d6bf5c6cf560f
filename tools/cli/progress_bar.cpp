#include "tools/cli/progress_bar.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

namespace smoothcut::cli {

using namespace std::chrono_literals;

ProgressBar::ProgressBar() : terminal_(isatty(STDERR_FILENO) != 0) {}

ProgressBar::~ProgressBar() {
  if (terminal_) std::fputs("\r\033[K", stderr);
}

void ProgressBar::show(const Progress& progress) {
  constexpr int64_t kWidth = 24;
  const auto now = std::chrono::steady_clock::now();
  if (now - shown_ < (terminal_ ? 100ms : 5000ms)) return;
  shown_ = now;
  std::string line = fmt::format("{:<12}", progress.stage);
  if (progress.total > 1) {
    const std::string filled(std::clamp<int64_t>(kWidth * progress.done / progress.total, 0, kWidth), '#');
    line += fmt::format(" [{:.<{}}] {}/{}", filled, kWidth, progress.done, progress.total);
  }
  if (progress.loss) line += fmt::format("  loss {:.5g}", *progress.loss);
  std::fputs((terminal_ ? "\r" + line + "\033[K" : line + "\n").c_str(), stderr);
}

}  // namespace smoothcut::cli
