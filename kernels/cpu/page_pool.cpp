#include "kernels/cpu/page_pool.hpp"

#include <sys/mman.h>

#include <limits>

#include "kernels/views.hpp"

namespace smoothcut::cpu {

void* PagePool::take(int64_t bytes) {
  const int64_t size = round_up(bytes, kPage);
  auto best = idle_.end();
  for (auto run = idle_.begin(); run != idle_.end(); ++run) {
    if (run->second >= size && (best == idle_.end() || run->second < best->second)) best = run;
  }
  if (best != idle_.end()) {
    const auto [start, length] = *best;
    idle_.erase(best);
    if (length > size) idle_[start + size] = length - size;
    taken_[start] = size;
    return start;
  }

  unmap_idle(size);
  void* mapped = mmap(nullptr, size + kPage, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) return nullptr;
  const auto lead = static_cast<int64_t>(-reinterpret_cast<std::uintptr_t>(mapped) % kPage);
  char* start = static_cast<char*>(mapped) + lead;
  if (lead > 0) munmap(mapped, lead);
  munmap(start + size, kPage - lead);
  madvise(start, bytes, MADV_HUGEPAGE);
  taken_[start] = size;
  return start;
}

bool PagePool::give_back(void* data) noexcept {
  auto returned = taken_.extract(static_cast<char*>(data));
  if (returned.empty()) return false;
  const auto join_next = [&](auto run) {
    const auto next = std::next(run);
    if (next == idle_.end() || run->first + run->second != next->first) return;
    run->second += next->second;
    idle_.erase(next);
  };
  const auto run = idle_.insert(std::move(returned)).position;
  join_next(run);
  if (run != idle_.begin()) join_next(std::prev(run));
  if (taken_.empty()) unmap_idle(std::numeric_limits<int64_t>::max());
  return true;
}

void PagePool::unmap_idle(int64_t bytes) noexcept {
  for (; bytes > 0 && !idle_.empty(); idle_.erase(idle_.begin())) {
    munmap(idle_.begin()->first, idle_.begin()->second);
    bytes -= idle_.begin()->second;
  }
}

}  // namespace smoothcut::cpu
