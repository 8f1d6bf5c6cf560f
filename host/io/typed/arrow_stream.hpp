// Arrow's C stream interface, by which its own library, polars, DuckDB and pandas hand over a table.
// The layouts are those of https://arrow.apache.org/docs/format/CDataInterface.html.
#pragma once

#include <limits>

#include "host/io/file.hpp"

namespace smoothcut::io {

struct ArrowSchema {
  const char* format;
  const char* name;
  const char* metadata;
  int64_t flags;
  int64_t child_count;
  ArrowSchema** children;
  ArrowSchema* dictionary;
  void (*release)(ArrowSchema*);
  void* producer;
};

struct ArrowArray {
  int64_t length;
  int64_t null_count;
  int64_t offset;
  int64_t buffer_count;
  int64_t child_count;
  const void** buffers;
  ArrowArray** children;
  ArrowArray* dictionary;
  void (*release)(ArrowArray*);
  void* producer;
};

struct ArrowStream {
  int (*get_schema)(ArrowStream*, ArrowSchema*);
  int (*get_next)(ArrowStream*, ArrowArray*);
  const char* (*get_last_error)(ArrowStream*);
  void (*release)(ArrowStream*);
  void* producer;
};

struct StreamedTable {
  smoothcut::Table table;
  std::vector<std::string> left_out;  ///< Columns of structs, maps, and lists that are not vectors of one length.
};

/// Reads a stream of tables, or of one column, to its end, and releases it. Numbers in one piece and without gaps are
/// not copied; they keep their piece and `memory` alive. Throws InputError for columns that need over `most_bytes`.
StreamedTable read_arrow_stream(ArrowStream& stream, const Owner& memory = {},
                                size_t most_bytes = std::numeric_limits<size_t>::max());

}  // namespace smoothcut::io
