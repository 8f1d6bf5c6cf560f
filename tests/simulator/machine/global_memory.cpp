#include "tests/simulator/machine/global_memory.hpp"

#include <sys/mman.h>

#include <bit>
#include <cstring>

#include "tests/simulator/fault.hpp"

namespace simulator {
namespace {

constexpr uint64_t kGap = 4096;
constexpr size_t kFreedBeforeReuse = 8;
constexpr int64_t kReturnedToSystem = int64_t{4} << 20;

uint64_t room_for(int64_t bytes) { return std::bit_ceil(static_cast<uint64_t>(bytes) + kGap); }

}  // namespace

GlobalMemory::GlobalMemory()
    : mapping_(static_cast<std::byte*>(
          mmap(nullptr, 3 * kSpan, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0))),
      used_(kGap) {
  if (mapping_ == MAP_FAILED || mprotect(data(), 2 * kSpan, PROT_READ | PROT_WRITE) != 0)
    fault("the host has no address space for a device");
  madvise(mapping_, 3 * kSpan, MADV_DONTDUMP);
}

GlobalMemory::~GlobalMemory() { munmap(mapping_, 3 * kSpan); }

uint64_t GlobalMemory::allocate(int64_t bytes) {
  std::deque<uint64_t>& freed = freed_[room_for(bytes)];
  uint64_t offset = used_;
  if (freed.size() >= kFreedBeforeReuse) {
    offset = freed.front();
    freed.pop_front();
  } else {
    used_ += room_for(bytes);
    if (used_ > kSpan) fault("a device has run out of addresses");
  }
  std::memset(states() + offset, kAllocated, bytes);
  live_[first_address() + offset] = bytes;
  return first_address() + offset;
}

void GlobalMemory::free(uint64_t address) {
  const int64_t bytes = live_.extract(address).mapped();
  const uint64_t offset = address - first_address();
  if (bytes >= kReturnedToSystem) {
    madvise(data() + offset, bytes, MADV_DONTNEED);
    madvise(states() + offset, bytes, MADV_DONTNEED);
  } else {
    std::memset(states() + offset, 0, bytes);
  }
  freed_[room_for(bytes)].push_back(offset);
}

bool GlobalMemory::holds(uint64_t address, int64_t bytes) const {
  const auto after = live_.upper_bound(address);
  return after != live_.begin() && address + bytes <= std::prev(after)->first + std::prev(after)->second;
}

uint64_t GlobalMemory::checked_offset(uint64_t address, int64_t bytes, std::string_view who) const {
  if (!holds(address, bytes)) fault("an access outside device memory, in " + std::string(who));
  return address - first_address();
}

const std::byte* GlobalMemory::read(uint64_t address, int64_t bytes, std::string_view who) const {
  const uint64_t offset = checked_offset(address, bytes, who);
  if (std::memchr(states() + offset, kAllocated, bytes) != nullptr)
    fault("a read of device memory that nothing wrote, in " + std::string(who));
  return data() + offset;
}

std::byte* GlobalMemory::write(uint64_t address, int64_t bytes, std::string_view who) {
  const uint64_t offset = checked_offset(address, bytes, who);
  std::memset(states() + offset, kAllocated | kWritten, bytes);
  return data() + offset;
}

void GlobalMemory::copy(uint64_t to, uint64_t from, int64_t bytes) {
  const uint64_t target = checked_offset(to, bytes, "a copy");
  const uint64_t source = checked_offset(from, bytes, "a copy");
  if (target < source + bytes && source < target + bytes) fault("a copy overlaps itself");
  std::memcpy(data() + target, data() + source, bytes);
  std::memcpy(states() + target, states() + source, bytes);
}

}  // namespace simulator
