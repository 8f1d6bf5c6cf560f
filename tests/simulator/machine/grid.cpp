#include "tests/simulator/machine/grid.hpp"

#include <algorithm>
#include <numeric>
#include <random>

namespace simulator {
namespace {

// With fewer warps than this, waking the host's other threads costs more than it gains.
constexpr int64_t kWarpsWorthThreads = 256;

std::vector<int64_t> ascending(int64_t count) {
  std::vector<int64_t> order(count);
  std::iota(order.begin(), order.end(), 0);
  return order;
}

// Runs blocks one after another on one of the host's threads.
class Multiprocessor {
 public:
  void load(const Launch& launch, bool counts_sectors) {
    block_.launch = &launch;
    block_.counts = {};
    block_.counts_sectors = counts_sectors;
    warp_count_ = (launch.block.count() + kLanes - 1) / kLanes;
    // Without barriers each warp runs to its end, so one set of registers serves all and stays in the cache.
    for (int64_t i = 0; i < (launch.program->has_barriers ? warp_count_ : 1); ++i) warps_[i].load(block_);
  }

  void run(int64_t index, std::minstd_rand random) {
    const Launch& launch = *block_.launch;
    block_.index = {static_cast<uint32_t>(index % launch.grid.x),
                    static_cast<uint32_t>(index / launch.grid.x % launch.grid.y),
                    static_cast<uint32_t>(index / launch.grid.x / launch.grid.y)};
    block_.shared.reset(launch.program->shared_bytes + launch.shared_bytes, launch.program->shared_grain);
    const auto order = std::span(order_).first(warp_count_);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::shuffle(order, random);
    for (int64_t i = 0; i < warp_count_; ++i) {
      Warp& warp = warps_[launch.program->has_barriers ? i : 0];
      warp.start(order[i]);
      warp.run();
    }
    if (!launch.program->has_barriers) return;
    while (pass_barrier()) {
      std::ranges::shuffle(order, random);
      for (const int i : order) warps_[i].run();
    }
  }

  const KernelCounts& counts() const { return block_.counts; }

 private:
  // Returns false if every thread has exited. Otherwise every thread must stand at the same barrier.
  bool pass_barrier() {
    const auto warps = std::span(warps_).first(warp_count_);
    const auto waiting = std::ranges::find_if(warps, &Warp::barrier);
    if (waiting == warps.end()) return false;
    const Instruction& barrier = *waiting->barrier();
    block_.votes = 0;
    for (Warp& warp : warps) {
      if (warp.barrier() != &barrier || !warp.is_whole())
        warp.fault(barrier, std::countr_one(warp.alive()) % kLanes, "a divergent barrier");
      if (barrier.run != nullptr) block_.votes += std::popcount(warp.holding(barrier.slots[1]) & warp.alive());
    }
    for (Warp& warp : warps) warp.pass_barrier();
    block_.shared.pass_block_barrier();
    return true;
  }

  Block block_;
  int64_t warp_count_ = 0;
  std::array<Warp, 32> warps_;
  std::array<int, 32> order_{};
};

}  // namespace

KernelCounts run_grid(const Launch& launch, uint64_t seed, bool counts_sectors) {
  std::vector<int64_t> order = ascending(launch.grid.count());
  const bool in_order = launch.program->polls;
  if (!in_order) std::ranges::shuffle(order, std::minstd_rand(seed));
  KernelCounts total{.launches = 1};
#pragma omp parallel if (!in_order && launch.grid.count() * launch.block.count() >= kWarpsWorthThreads * kLanes)
  {
    // It is never destroyed, as a device may be closed after a thread's own variables are gone.
    thread_local Multiprocessor& multiprocessor = *new Multiprocessor;
    multiprocessor.load(launch, counts_sectors);
#pragma omp for schedule(guided) nowait
    for (const int64_t index : order) multiprocessor.run(index, std::minstd_rand(seed * 7919 + index));
#pragma omp critical
    total += multiprocessor.counts();
  }
  return total;
}

}  // namespace simulator
