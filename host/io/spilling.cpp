// Much of this runs inside operator new or a signal handler, and so allocates nothing itself.
#include "host/io/spilling.hpp"

#include <fcntl.h>
#include <malloc.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <charconv>
#include <csignal>
#include <cstring>
#include <mutex>
#include <span>
#include <thread>

#include "host/core/refuse.hpp"
#include "kernels/cpu/allowance.hpp"

namespace smoothcut {
namespace {

constexpr int64_t kMebibyte = int64_t{1} << 20;
constexpr int64_t kLeastLimit = 64 * kMebibyte;
constexpr int64_t kLimitForLargePages = 2048 * kMebibyte;
constexpr size_t kLeastPaged = size_t{128} << 10U;
// Faults bring in some megabytes in this time. It is a signal and not a thread, which a busy machine would delay.
constexpr suseconds_t kTickMicroseconds = 250;

struct Mapping {
  void* address;
  size_t bytes;
};

// A signal handler can try this lock, as it cannot a mutex.
class SpinLock {
 public:
  bool try_lock() { return !taken_.test_and_set(std::memory_order_acquire); }
  void lock() {
    while (!try_lock()) std::this_thread::yield();
  }
  void unlock() { taken_.clear(std::memory_order_release); }

 private:
  std::atomic_flag taken_;
};

struct State {
  std::atomic<int64_t> heap_share = 0;  // What large arrays may bring the heap to; zero without Spilling.
  int64_t limit = 0;
  std::array<char, 4096> pattern{};  // For mkstemp.
  std::array<char, 4608> reason{};
  int statm = 0;
  std::atomic<int64_t> program_bytes = 0;  // What stays of mapped files when all that are watched are given up.

  SpinLock lock;
  std::array<Mapping, 60'000> mappings{};  // Linux allows a process 65,530.
  std::atomic<size_t> count = 0;
};
constinit State state;

template <class... Args>
[[noreturn]] void give_up(fmt::format_string<Args...> reason, Args&&... args) {
  *fmt::format_to_n(state.reason.data(), state.reason.size() - 1, reason, std::forward<Args>(args)...).out = '\0';
  throw SpillError(state.reason.data());
}

struct Usage {
  int64_t resident = 0;
  int64_t of_files = 0;

  int64_t pinned() const { return resident - of_files + state.program_bytes; }
};

Usage usage() {
  std::array<char, 128> text{};
  std::array<int64_t, 3> pages{};
  if (pread(state.statm, text.data(), text.size() - 8, 0) <= 0) return {};
  const char* at = text.data();
  for (int64_t& number : pages) at = std::from_chars(at, text.data() + text.size(), number).ptr + 1;
  return {pages[1] * getpagesize(), pages[2] * getpagesize()};
}

void on_tick(int /*signal*/) {
  const int before = errno;
  if (const Usage now = usage(); now.resident > (now.pinned() + state.limit) / 2 && state.lock.try_lock()) {
    for (const Mapping& mapping : std::span(state.mappings).first(state.count))
      madvise(mapping.address, mapping.bytes, MADV_DONTNEED);
    state.lock.unlock();
    state.program_bytes = usage().of_files;
  }
  errno = before;
}

void set_timer(suseconds_t microseconds) {
  const itimerval period{{0, microseconds}, {0, microseconds}};
  setitimer(ITIMER_REAL, &period, nullptr);
}

// A quarter of the limit is kept for the pages that pass through.
void check_room(size_t bytes) {
  if (state.limit == 0 || usage().pinned() + static_cast<int64_t>(bytes) <= state.limit / 4 * 3) return;
  give_up(
      "the memory limit of {} MiB is too low: the nodes' ids and the distinct cells of text must fit in it, at about "
      "32 bytes for each number and 120 for each text, as must an array of a MATLAB file or a Parquet file's row group",
      state.limit / kMebibyte);
}

void* from_heap(void* before, size_t bytes) {
  void* memory = std::realloc(before, std::max<size_t>(bytes, 1));
  if (memory == nullptr) throw std::bad_alloc();
  return memory;
}

bool belongs_on_disk(size_t bytes) {
  if (bytes < kLeastPaged || state.heap_share == 0 || state.count == state.mappings.size()) return false;
  const struct mallinfo2 heap = mallinfo2();
  return std::cmp_greater(heap.uordblks + heap.hblkhd + bytes, state.heap_share.load());
}

// The room is taken now, since a disk that filled later would end the process with SIGBUS.
int reserve(int file, size_t bytes) {
  sigset_t tick;
  sigset_t before;
  sigemptyset(&tick);
  sigaddset(&tick, SIGALRM);
  pthread_sigmask(SIG_BLOCK, &tick, &before);
  const int error = posix_fallocate(file, 0, static_cast<off_t>(bytes));
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return error;
}

void* from_disk(size_t bytes) {
  std::array name = state.pattern;
  const int file = mkostemp(name.data(), O_CLOEXEC);
  int error = file < 0 || unlink(name.data()) != 0 ? errno : reserve(file, bytes);
  void* memory = error == 0 ? mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0) : MAP_FAILED;
  if (error == 0 && memory == MAP_FAILED) error = errno;
  if (file >= 0) close(file);
  if (error == ENOMEM) throw std::bad_alloc();
  if (error != 0) {
    give_up("an array of {} MiB does not fit in memory, nor in a file at {}: {}", bytes / kMebibyte, name.data(),
            std::strerror(error));  // NOLINT(concurrency-mt-unsafe)
  }
  io::watch_mapping(memory, bytes);
  // It may be one column of many.
  if (std::cmp_less(bytes, state.limit / 2)) io::keep_pages_small(memory);
  return memory;
}

// The size of the watched mapping that starts there, or zero.
size_t find_mapping(void* address, bool forget) noexcept {
  if (state.count == 0 || reinterpret_cast<uintptr_t>(address) % 4096 != 0) return 0;
  const std::lock_guard held(state.lock);
  const std::span mappings = std::span(state.mappings).first(state.count);
  const auto found = std::ranges::find(mappings, address, &Mapping::address);
  if (found == mappings.end()) return 0;
  return forget ? std::exchange(*found, state.mappings[--state.count]).bytes : found->bytes;
}

}  // namespace

Spilling::Spilling(const std::filesystem::path& folder, int64_t limit) : limit_(limit) {
  if (limit != 0 && limit < kLeastLimit) refuse("reading takes a memory limit of at least {} MiB", kLeastLimit >> 20);
  state.pattern = {};
  (folder / ".smoothcut-XXXXXX").native().copy(state.pattern.data(), state.pattern.size() - 1);
  if (limit > 0) {
    state.statm = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
    if (state.statm < 0) throw Error("the memory limit cannot be kept, as /proc/self/statm cannot be read");
    state.program_bytes = usage().of_files;
    state.limit = std::min(limit, cpu::usable_memory());
    // The heap would otherwise keep freed blocks of up to 32 MiB.
    mallopt(M_MMAP_THRESHOLD, kLeastPaged);  // NOLINT(concurrency-mt-unsafe)
    std::signal(SIGALRM, on_tick);
    set_timer(kTickMicroseconds);
  }
  state.heap_share = limit > 0 ? state.limit / 8 : cpu::usable_memory() / 2;
}

Spilling::~Spilling() {
  state.heap_share = 0;
  if (limit_ == 0) return;
  set_timer(0);
  std::signal(SIGALRM, SIG_IGN);
  state.limit = 0;
  close(state.statm);
}

int Spilling::threads(int wanted) const {
  if (limit_ == 0) return wanted;
  return static_cast<int>(
      std::clamp<int64_t>(limit_ / (1024 * kMebibyte), 1, wanted > 0 ? wanted : cpu::default_threads()));
}

void* allocate_pageable(size_t bytes) {
  if (state.heap_share == 0) return from_heap(nullptr, bytes);
  const bool on_disk = belongs_on_disk(bytes);
  // Small blocks add up too.
  thread_local size_t unchecked = 0;
  unchecked += bytes;
  if (unchecked >= kMebibyte) {
    unchecked = 0;
    check_room(on_disk ? 0 : bytes);
  }
  return on_disk ? from_disk(bytes) : from_heap(nullptr, bytes);
}

void release_pageable(void* memory) noexcept {
  if (const size_t bytes = find_mapping(memory, true); bytes > 0) {
    munmap(memory, bytes);
  } else {
    std::free(memory);
  }
}

bool io::is_memory_limited() { return state.limit > 0; }

int64_t io::spilling_window() {
  return state.heap_share == 0 ? std::numeric_limits<int64_t>::max() : state.heap_share / 2;
}

void* io::resize_pageable(void* memory, size_t used, size_t bytes) {
  // realloc moves a large block's pages, where we must copy them.
  if (find_mapping(memory, false) == 0 && !belongs_on_disk(bytes)) return from_heap(memory, bytes);
  void* grown = allocate_pageable(bytes);
  if (used > 0) std::memcpy(grown, memory, used);
  release_pageable(memory);
  return grown;
}

void io::watch_mapping(void* address, size_t bytes) {
  if (state.heap_share == 0) return;
  const std::lock_guard held(state.lock);
  if (state.count == state.mappings.size()) throw std::bad_alloc();
  state.mappings[state.count++] = {address, bytes};
}

void io::keep_pages_small(void* memory) {
  if (state.limit > 0 && state.limit < kLimitForLargePages) madvise(memory, find_mapping(memory, false), MADV_RANDOM);
}

void io::unmap(void* address, size_t bytes) noexcept {
  find_mapping(address, true);
  munmap(address, bytes);
}

void* io::allocate_resident(size_t bytes) {
  if (bytes >= kLeastPaged) check_room(bytes);
  return from_heap(nullptr, bytes);
}

}  // namespace smoothcut
