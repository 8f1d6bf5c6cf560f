// What readers need to know of smoothcut/spilling.hpp. Their arrays are paged without their knowing, so a loop over all
// edges or cells must keep to a few places at a time.
#pragma once

#include <cstdlib>
#include <vector>

#include "smoothcut/spilling.hpp"

namespace smoothcut::io {

/// Whether a limit is in force.
bool is_memory_limited();
/// The bytes over which a loop may jump about. Without Spilling there is no bound.
int64_t spilling_window();

/// As realloc, for what `allocate_pageable` gave, of which so many bytes are used. It throws in place of failing.
void* resize_pageable(void* memory, size_t used, size_t bytes);

/// For a new array whose columns will be read side by side. Reading ahead makes pages of up to 2 MiB, and a small limit
/// cannot hold one for each column.
void keep_pages_small(void* memory);

/// A mapping of a file, whose pages Spilling may give up until `unmap`.
void watch_mapping(void* address, size_t bytes);
void unmap(void* address, size_t bytes) noexcept;

/// Throws SpillError unless so many more bytes can stay in memory.
void* allocate_resident(size_t bytes);

/// For tables that are read at random, which would be a thousand times as slow if they were paged.
template <class T>
struct Resident {
  using value_type = T;  // NOLINT(readability-identifier-naming)

  T* allocate(size_t count) { return static_cast<T*>(allocate_resident(count * sizeof(T))); }
  void deallocate(T* items, size_t /*count*/) { std::free(items); }
  bool operator==(const Resident&) const = default;
};

template <class T>
using ResidentVector = std::vector<T, Resident<T>>;

}  // namespace smoothcut::io
