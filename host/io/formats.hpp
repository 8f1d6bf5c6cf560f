// Tells a file's format, by its first bytes where it has a signature, and calls its reader.
#pragma once

#include "host/io/parts.hpp"
#include "host/io/source.hpp"

namespace smoothcut::io {

/// What a file supplies in this role, which includes the part of the same name. It is added to `reading.files`.
Parts read_source(const Source& source, Role role, const LabelOptions& labels, Reading& reading);

}  // namespace smoothcut::io
