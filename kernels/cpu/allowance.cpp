#include "kernels/cpu/allowance.hpp"

#include <omp.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <vector>

namespace smoothcut::cpu {
namespace {

namespace fs = std::filesystem;
using std::int64_t;

const pid_t loaded_by = getpid();

// The numbers with which a file starts. Where there is no limit, it says "max" or -1, or is not there.
std::vector<int64_t> limits_in(const fs::path& path) {
  std::ifstream file(path);
  std::vector<int64_t> numbers;
  for (int64_t number = 0; file >> number && number > 0;) numbers.push_back(number);
  return numbers;
}

void tighten(Allowance& allowance, const fs::path& group) {
  for (const char* name : {"memory.max", "memory.high", "memory.limit_in_bytes"}) {
    for (const int64_t bytes : limits_in(group / name)) allowance.bytes = std::min(allowance.bytes, bytes);
  }
  std::vector<int64_t> quota;  // So much CPU time in each period of so long.
  for (const char* name : {"cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us"})
    std::ranges::copy(limits_in(group / name), std::back_inserter(quota));
  if (quota.size() == 2) allowance.cores = std::min(allowance.cores, (quota[0] - 1) / quota[1] + 1);
}

const Allowance& own_allowance() {
  static const Allowance allowance = control_group_allowance();
  return allowance;
}

int64_t address_space() {
  rlim_t least = std::numeric_limits<int64_t>::max();
  for (const auto resource : {RLIMIT_AS, RLIMIT_DATA}) {
    if (rlimit limit{}; getrlimit(resource, &limit) == 0) least = std::min(least, limit.rlim_cur);
  }
  return static_cast<int64_t>(least);
}

}  // namespace

Allowance control_group_allowance(const fs::path& root) {
  Allowance allowance;
  std::ifstream groups(root / "proc/self/cgroup");
  // A line is number:controllers:path, and version 2 names no controllers.
  for (std::string number, controllers, path;
       std::getline(groups, number, ':') && std::getline(groups, controllers, ':') && std::getline(groups, path);) {
    // A container may see its own group as the top, and none of the path.
    fs::path group = root / "sys/fs/cgroup" / controllers;
    tighten(allowance, group);
    for (const fs::path& name : fs::path(path).relative_path()) tighten(allowance, group /= name);
  }
  return allowance;
}

int64_t usable_memory() {
  return std::min({int64_t{sysconf(_SC_PHYS_PAGES)} * sysconf(_SC_PAGESIZE), own_allowance().bytes, address_space()});
}

int default_threads() {
  return static_cast<int>(std::min<int64_t>({omp_get_max_threads(), omp_get_thread_limit(), own_allowance().cores}));
}

int startable_threads(int wanted) {
  // A thread's stack and its heap reserve 72 MiB, and the host's loops have threads of their own.
  constexpr int64_t kSpaceForThread = int64_t{512} << 20;
  return static_cast<int>(std::min<int64_t>({wanted, omp_get_thread_limit(), 1 + address_space() / kSpaceForThread}));
}

int openmp_threads(int wanted) { return getpid() == loaded_by ? startable_threads(wanted) : 1; }

}  // namespace smoothcut::cpu
