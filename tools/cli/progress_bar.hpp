#pragma once

#include <chrono>
#include <string>

#include "smoothcut/cluster.hpp"

namespace smoothcut::cli {

/// Draws on standard error: one line that is redrawn on a terminal, and elsewhere a new line every few seconds.
class ProgressBar {
 public:
  ProgressBar();
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  void show(const Progress& progress);

 private:
  bool terminal_;
  std::chrono::steady_clock::time_point shown_ = std::chrono::steady_clock::now();
};

}  // namespace smoothcut::cli
