// Reading input that is larger than memory. These are in the target smoothcut::io; docs/ranks.md describes it.
#pragma once

#include <cstdint>
#include <filesystem>
#include <new>

namespace smoothcut {

/// While one exists, large arrays lie in nameless files in `folder` once memory runs short. It acts on the whole
/// process, so there can be only one, and the program's `operator new` and `operator delete` must be the two functions
/// below.
///
/// With a limit above zero it also keeps the resident memory within that. A timer, which takes SIGALRM, then gives up
/// the pages of those files and of the input whenever they come near it.
class Spilling {
 public:
  Spilling(const std::filesystem::path& folder, std::int64_t limit);
  Spilling(const Spilling&) = delete;
  Spilling& operator=(const Spilling&) = delete;
  ~Spilling();

  /// How many of the wanted threads may read, where zero is all. Each can run ahead of the timer by a little.
  int threads(int wanted) const;

 private:
  std::int64_t limit_;
};

/// Why Spilling could not give memory.
struct SpillError : std::bad_alloc {
  explicit SpillError(const char* reason) : reason_(reason) {}
  const char* what() const noexcept override { return reason_; }

 private:
  const char* reason_;
};

/// Without Spilling they are malloc, which throws, and free.
void* allocate_pageable(std::size_t bytes);
void release_pageable(void* memory) noexcept;

}  // namespace smoothcut
