// The share of the machine that this process may use. A container or a batch job has less than its host.
#pragma once

#include <cstdint>
#include <filesystem>
#include <limits>

namespace smoothcut::cpu {

struct Allowance {
  std::int64_t cores = std::numeric_limits<std::int64_t>::max();
  std::int64_t bytes = std::numeric_limits<std::int64_t>::max();
};

/// The tightest limits of this process's control groups, of version 1 or 2, and of the groups above them.
Allowance control_group_allowance(const std::filesystem::path& root = "/");

/// The least of the machine's memory, the control groups' limit, `ulimit -v` and `ulimit -d`.
std::int64_t usable_memory();

/// The calling thread's OpenMP count, which follows the affinity mask and OMP_NUM_THREADS, within the CPU quota.
int default_threads();

/// How many of the wanted threads may be started, under OMP_THREAD_LIMIT and a limit on the address space.
int startable_threads(int wanted);

/// The same for an OpenMP region. In a forked process that is one: OpenMP would wait for the parent's threads.
int openmp_threads(int wanted);

}  // namespace smoothcut::cpu
