// Files that belong together, on disk or in an archive.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "host/io/file.hpp"

namespace smoothcut::io {

struct Folder {
  std::filesystem::path path;
  std::string top;                 ///< In an archive, the folders that all names are in.
  std::vector<std::string> names;  ///< Of its files, ascending.
  std::function<File(const std::string& name)> open;

  /// The names that end so, before the suffix of any compression.
  std::vector<std::string> ending_in(std::string_view ending) const;
  /// The same for a whole name.
  std::optional<std::string> find(const std::string& name) const;
};

/// The files of a folder on disk, and those of the Open Graph Benchmark's `raw` in it.
Folder open_folder(const std::filesystem::path& path);

/// The first few names, for a message.
std::string first_few(const std::vector<std::string>& names);

/// Whether a system or a program put it there, such as __MACOSX/a.csv, .DS_Store or Spark's _SUCCESS.
bool is_hidden(const std::filesystem::path& name);

}  // namespace smoothcut::io
