#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include "smoothcut/data.hpp"

namespace smoothcut {

/// Gives up the pages of a mapped file. They stay in the system's file cache, but no longer count as ours.
inline void release_pages(std::span<const std::byte> bytes) {
  if (bytes.empty()) return;
  const auto page = static_cast<std::uintptr_t>(sysconf(_SC_PAGESIZE));
  const auto before = reinterpret_cast<std::uintptr_t>(bytes.data()) % page;
  madvise(const_cast<std::byte*>(bytes.data() - before), before + bytes.size(), MADV_DONTNEED);
}

/// The same if the matrix lies in one. Reading one row can bring in megabytes around it, so this covers all rows.
inline void release_pages(const DenseView& matrix) {
  if (matrix.mapped) release_pages(std::as_bytes(matrix.values));
}

inline void release_pages(const SparseView& matrix) {
  if (!matrix.mapped) return;
  release_pages(std::as_bytes(matrix.indices));
  release_pages(std::as_bytes(matrix.values));
}

}  // namespace smoothcut
