#pragma once

#include <cstdint>
#include <map>

namespace smoothcut::cpu {

/// Large arrays, on huge pages, since gathers miss the TLB on small ones. The system clears every page that it hands
/// out, which costs as much as a pass over it, so freed pages are used again. The pool never holds more than was once
/// in use, and nothing when nothing is.
class PagePool {
 public:
  static constexpr std::int64_t kPage = std::int64_t{2} << 20;

  PagePool() = default;
  PagePool(const PagePool&) = delete;
  PagePool& operator=(const PagePool&) = delete;
  ~PagePool() = default;

  /// Returns null when the system has no room.
  void* take(std::int64_t bytes);
  /// Returns false if it did not come from here.
  bool give_back(void* data) noexcept;

 private:
  void unmap_idle(std::int64_t bytes) noexcept;

  std::map<char*, std::int64_t> taken_;
  std::map<char*, std::int64_t> idle_;
};

}  // namespace smoothcut::cpu
