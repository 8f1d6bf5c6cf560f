// Opens what a path names, through any archive, and finds the tables of formats that have typed columns.
#pragma once

#include "host/io/folder.hpp"

namespace smoothcut::io {

/// A file in memory, or a folder.
struct Source {
  std::filesystem::path path;
  std::optional<File> file;
  std::optional<Folder> folder;
  std::optional<File> nodes;          ///< The table of nodes, where `file` is only the table of edges.
  std::string format;                 ///< What typed columns came from.
  std::vector<std::string> left_out;  ///< Columns that did not become typed ones.

  /// The bytes, if they are lines of text. Typed columns have none.
  std::optional<std::string_view> text() const;
  /// That table of nodes as a source of its own, or else one without a path.
  Source own_features() const;
};

/// The path may go on inside an archive, as data.zip/edges.csv does.
Source open_source(const std::filesystem::path& path);

/// The same for bytes that are in memory.
Source source_of(File file);

}  // namespace smoothcut::io
