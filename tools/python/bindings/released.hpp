// Runs the library without the GIL, and keeps Python's signals and progress bar alive meanwhile.
#pragma once

#include <chrono>
#include <exception>

#include "tools/python/bindings/bindings.hpp"

namespace smoothcut::python {

/// Calls `work` with a progress callback, which passes reports on to `show` unless that is None. What a signal handler
/// or `show` raises cancels the work, and is raised from here.
template <class Work>
void run_released(nb::handle show, const Work& work) {
  using Clock = std::chrono::steady_clock;
  // Taking the GIL from a busy thread costs 5 ms, so it is not taken for every report.
  constexpr std::chrono::milliseconds kInterval(100);
  Clock::time_point next = show.is_none() ? Clock::now() + kInterval : Clock::now();
  std::exception_ptr raised;
  const ProgressCallback callback = [&](const Progress& progress) {
    if (Clock::now() < next) return true;
    const nb::gil_scoped_acquire acquired;
    try {
      if (PyErr_CheckSignals() != 0) throw nb::python_error();
      if (!show.is_none()) show(progress.stage, progress.done, progress.total, progress.loss);
    } catch (const nb::python_error&) {
      raised = std::current_exception();
    }
    next = Clock::now() + kInterval;
    return !raised;
  };
  try {
    const nb::gil_scoped_release released;
    work(callback);
  } catch (const Cancelled&) {
    std::rethrow_exception(raised);
  }
}

}  // namespace smoothcut::python
