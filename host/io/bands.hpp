// Entries in any order would make the sorting into rows jump all over arrays that lie on disk.
#pragma once

#include "host/io/file.hpp"

namespace smoothcut::io {

/// As `from_entries` takes them.
struct Entries {
  std::span<const int32_t> places;
  std::span<const float> values;
  Owner owner;
};

/// The same entries, in bands of neighbouring rows that each fit so many bytes. Those of a row keep their order.
Entries in_bands(int64_t rows, const Entries& entries, int64_t bytes);

}  // namespace smoothcut::io
