// Tells a file's format, by its first bytes where it has a signature, and calls its reader.
#pragma once

#include "host/io/parts.hpp"

namespace smoothcut::io {

/// A file in memory, or a folder.
struct Source {
  std::filesystem::path path;
  std::optional<File> file;

  /// The bytes, if they are lines of text.
  std::optional<std::string_view> text() const;
};

Source open_source(const std::filesystem::path& path);

/// A folder with one `.cites` and one `.content` file stands for those two.
Sources resolve_linqs_folder(Sources sources);

/// What a file supplies in this role, which includes the part of the same name. It is added to `reading.files`.
Parts read_source(const Source& source, Role role, const LabelOptions& labels, Reading& reading);

}  // namespace smoothcut::io
