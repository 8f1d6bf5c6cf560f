// A file's bytes, and memory that views can share.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <span>
#include <string_view>

#include "smoothcut/table.hpp"

namespace smoothcut::io {

using Owner = std::shared_ptr<const void>;

struct File {
  std::filesystem::path path;
  std::string_view bytes;
  Owner owner;
  bool on_disk = false;  ///< Whether `path` can be opened again for these same bytes.
  /// Typed columns in place of `bytes`. The readers of edge lists, feature tables and label tables all take them.
  std::shared_ptr<const smoothcut::Table> table;
  /// The limit on what is unpacked from it, if the file that it was itself unpacked from has set one.
  size_t room = 0;

  /// In lower case, with its point, before the suffix of any compression.
  std::string extension() const;
};

/// In lower case, and without the suffix of any compression.
std::string plain_name(const std::string& name);

/// Maps a regular file or reads a pipe, and unwraps it.
File load_file(const std::filesystem::path& path);
/// Unpacks what is compressed, and turns UTF-16 into UTF-8.
File unwrapped(File file);

/// The most bytes that anything unpacked from a file may have.
size_t room_of(const File& file);
/// Replaces the bytes by a stream of unknown length, within that limit. `read` returns zero at its end.
void collect(File& file, const std::function<size_t(std::span<char>)>& read);

/// Whether what it owns is a read-only mapping of a file.
bool is_mapping(const Owner& owner);

/// For memory that is yet to be touched. On small pages, faults and address translation cost more than the reading.
void prefer_huge_pages(void* memory, size_t bytes);

template <class Container>
void reserve_huge(Container& items, size_t count) {
  items.reserve(count);
  prefer_huge_pages(items.data(), count * sizeof(*items.data()));
}

/// Memory that is not initialised, so that whoever fills it is the first to touch it.
std::shared_ptr<char> allocate_bytes(size_t count);

}  // namespace smoothcut::io
