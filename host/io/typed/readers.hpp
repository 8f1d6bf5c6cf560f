// Formats whose tables have typed columns. Each gives a Source that the readers of tables take like any other.
#pragma once

#include "host/io/source.hpp"

namespace smoothcut::io {

bool is_graphml(const File& file);
/// A table of edges, and one of nodes whose first column is their ids.
Source open_graphml(const File& file);

/// Whether it is Parquet, or Arrow's file or stream format.
bool is_columnar(const File& file);
Source open_columnar(const File& file);
/// These files, one below the other.
Source open_columnar_parts(const Folder& folder, const std::vector<std::string>& names);

}  // namespace smoothcut::io
