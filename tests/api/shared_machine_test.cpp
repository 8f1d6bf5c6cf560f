// The CPU's threads, and the limits that a container or a job sets.
#include <gtest/gtest.h>
#include <unistd.h>

#include <atomic>
#include <fstream>
#include <map>

#include "kernels/cpu/allowance.hpp"
#include "kernels/cpu/team.hpp"

namespace smoothcut::cpu {
namespace {

namespace fs = std::filesystem;

Allowance allowance_of(const std::string& groups, const std::map<std::string, std::string>& files) {
  const fs::path root = fs::path(::testing::TempDir()) / ("smoothcut-groups-" + std::to_string(getpid()));
  const auto write = [&](const fs::path& path, const std::string& text) {
    fs::create_directories((root / path).parent_path());
    std::ofstream(root / path) << text << '\n';
  };
  write("proc/self/cgroup", groups);
  for (const auto& [name, text] : files) write("sys/fs/cgroup/" + name, text);
  const Allowance allowance = control_group_allowance(root);
  fs::remove_all(root);
  return allowance;
}

TEST(ControlGroups, AJobsLimitBindsItsSteps) {
  const Allowance allowance = allowance_of("0::/job/step", {{"job/memory.max", "4096"},
                                                            {"job/cpu.max", "max 100000"},
                                                            {"job/step/memory.max", "max"},
                                                            {"job/step/cpu.max", "250000 100000"},
                                                            {"other/memory.max", "1"}});
  EXPECT_EQ(allowance.bytes, 4096);
  EXPECT_EQ(allowance.cores, 3);
}

TEST(ControlGroups, AContainerOfVersionOneSeesItsGroupAtTheTop) {
  const Allowance allowance =
      allowance_of("4:memory:/docker/ab\n3:cpu,cpuacct:/docker/ab", {{"memory/memory.limit_in_bytes", "8192"},
                                                                     {"cpu,cpuacct/cpu.cfs_quota_us", "200000"},
                                                                     {"cpu,cpuacct/cpu.cfs_period_us", "100000"}});
  EXPECT_EQ(allowance.bytes, 8192);
  EXPECT_EQ(allowance.cores, 2);
}

TEST(ControlGroups, MinusOneIsNoQuota) {
  EXPECT_EQ(allowance_of("1:cpu:/", {{"cpu/cpu.cfs_quota_us", "-1"}, {"cpu/cpu.cfs_period_us", "100000"}}).cores,
            Allowance().cores);
}

TEST(Team, RunsEveryTaskOnceAlsoInsideATask) {
  const Team team(5, InstructionSet::baseline);
  for (int64_t step = 0; step < 2000; ++step) {
    std::vector<int> runs(step % 11 * 3);
    team.run(step % 11, [&](auto /*simd*/, int64_t outer) {
      team.run(3, [&](auto /*simd*/, int64_t inner) { ++runs[3 * outer + inner]; });
    });
    ASSERT_EQ(runs, std::vector(runs.size(), 1));
  }
}

TEST(Team, PassesOnWhatATaskThrowsAndGoesOn) {
  const Team team(3, InstructionSet::baseline);
  EXPECT_THROW(team.run(50, [](auto /*simd*/, int64_t /*task*/) { throw std::bad_alloc(); }), std::bad_alloc);
  std::atomic<int64_t> sum = 0;
  team.run(50, [&](auto /*simd*/, int64_t task) { sum += task; });
  EXPECT_EQ(sum, 1225);
}

}  // namespace
}  // namespace smoothcut::cpu
