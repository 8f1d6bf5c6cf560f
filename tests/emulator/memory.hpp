// The emulated device's memory. The host cannot touch it outside an operation, it starts as NaN, it is never
// reused, and AddressSanitizer guards both ends of every allocation.
#pragma once

#include <sanitizer/asan_interface.h>
#include <sys/mman.h>

#include <cstring>
#include <map>

#include "tests/emulator/scheduler.hpp"

namespace emulator {

class Memory {
 public:
  Memory()
      : base_(
            static_cast<char*>(mmap(nullptr, kSpace, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0))) {
    if (base_ == MAP_FAILED) fail("no address space");
  }
  Memory(const Memory&) = delete;
  Memory& operator=(const Memory&) = delete;
  ~Memory() {
    if (!live_.empty()) fail("memory was not freed");
    ASAN_UNPOISON_MEMORY_REGION(base_, used_);
    munmap(base_, kSpace);
  }

  /// Lets the device's side work on the memory for one scope.
  class Access {
   public:
    explicit Access(const Memory& memory) : memory_(memory) {
      mprotect(memory.base_, memory.used_, PROT_READ | PROT_WRITE);
    }
    Access(const Access&) = delete;
    Access& operator=(const Access&) = delete;
    ~Access() { mprotect(memory_.base_, memory_.used_, PROT_NONE); }

   private:
    const Memory& memory_;
  };

  void* allocate(int64_t bytes) {
    const int64_t span = kGuard + smoothcut::round_up(bytes, 256) + kGuard;
    if (used_ + span > kSpace) return nullptr;
    char* data = base_ + used_ + kGuard;
    ASAN_POISON_MEMORY_REGION(base_ + used_, span);
    ASAN_UNPOISON_MEMORY_REGION(data, bytes);
    used_ += span;
    const Access access(*this);
    std::memset(data, 0xff, bytes);
    live_[data] = bytes;
    return data;
  }

  void free(void* data) {
    const auto found = live_.find(static_cast<char*>(data));
    if (found == live_.end()) fail("freeing what was not allocated");
    ASAN_POISON_MEMORY_REGION(data, found->second);
    live_.erase(found);
  }

  bool holds(const void* data, int64_t bytes) const {
    const auto* first = static_cast<const char*>(data);
    const auto after = live_.upper_bound(first);
    return after != live_.begin() && first + bytes <= std::prev(after)->first + std::prev(after)->second;
  }

  /// Whether a word is the address of something in the host's memory.
  bool is_host_pointer(const char* word) const {
    constexpr uintptr_t kLowestMapping = uintptr_t{0x55} << 40U;
    const auto address = reinterpret_cast<uintptr_t>(word);
    if (address < kLowestMapping || (word >= base_ && word <= base_ + kSpace)) return false;
    return msync(const_cast<char*>(word - address % 4096), 1, MS_ASYNC) == 0;
  }

 private:
  static constexpr int64_t kSpace = int64_t{4} << 30;
  static constexpr int64_t kGuard = 1024;

  char* base_;
  int64_t used_ = 0;
  std::map<const char*, int64_t> live_;
};

}  // namespace emulator
