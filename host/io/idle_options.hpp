#pragma once

#include "host/io/parts.hpp"

namespace smoothcut::io {

/// Adds a note for each option that applied to no file.
void note_idle_options(Reading& reading);

}  // namespace smoothcut::io
