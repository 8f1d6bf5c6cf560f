#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include "smoothcut/data.hpp"

namespace smoothcut {

/// If the matrix lies in a mapped file, gives up its pages. They stay in the system's file cache, but no longer count
/// as ours. Reading one row can bring in megabytes around it, so this covers all rows.
inline void release_pages(const DenseView& matrix) {
  if (!matrix.mapped) return;
  const auto page = static_cast<std::uintptr_t>(sysconf(_SC_PAGESIZE));
  const auto before = reinterpret_cast<std::uintptr_t>(matrix.values.data()) % page;
  const char* first = reinterpret_cast<const char*>(matrix.values.data()) - before;
  madvise(const_cast<char*>(first), before + matrix.values.size_bytes(), MADV_DONTNEED);
}

}  // namespace smoothcut
