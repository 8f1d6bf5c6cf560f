// Compressed streams, and archives of several files.
#pragma once

#include "host/io/folder.hpp"

namespace smoothcut::io {

/// Unpacks gzip, bzip2, xz, zstd and lz4, and leaves other bytes as they are.
void decompress(File& file);

/// Whether it is a zip or tar archive.
bool is_archive(std::string_view bytes);

/// Its members, without hidden ones and without the folders that all are in.
Folder open_archive(const File& file);

}  // namespace smoothcut::io
