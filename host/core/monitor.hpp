#pragma once

#include <algorithm>
#include <chrono>
#include <utility>

#include "smoothcut/cluster.hpp"
#include "smoothcut/errors.hpp"

namespace smoothcut {

class Stopwatch {
 public:
  double seconds() const { return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count(); }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

/// Passes progress on, and throws Cancelled if the callback says so. Every long loop reports to one.
class Monitor {
 public:
  explicit Monitor(ProgressCallback callback = {}) : callback_(std::move(callback)) {}

  void report(std::string_view stage, std::int64_t done, std::int64_t total, std::optional<double> loss = {}) const {
    if (stage != last_.stage) {
      close_stage();
      if (std::ranges::find(seconds_, stage, &Timed::first) == seconds_.end()) seconds_.emplace_back(stage, 0);
    }
    last_ = {stage, done, total, loss};
    poll();
  }
  /// Repeats the last report, from inside a step that may take long.
  void poll() const {
    if (callback_ && !callback_(last_)) throw Cancelled();
  }

  using Timed = std::pair<std::string, double>;
  /// The time so far under each stage.
  const std::vector<Timed>& stage_seconds() const {
    close_stage();
    return seconds_;
  }

 private:
  void close_stage() const {
    const auto open = std::ranges::find(seconds_, last_.stage, &Timed::first);
    if (open != seconds_.end()) open->second += in_stage_.seconds();
    in_stage_ = {};
  }

  mutable std::vector<Timed> seconds_;
  mutable Stopwatch in_stage_;
  ProgressCallback callback_;
  mutable Progress last_;
};

}  // namespace smoothcut
