// The folder that `smoothcut convert` writes: arrays in the types that a fit takes, so that they can be mapped.
#pragma once

#include "host/io/arrays/store.hpp"

namespace smoothcut::io {

bool is_converted(const ArrayStore& store);
Parts read_converted(const std::filesystem::path& folder, const ArrayStore& store, Role role, Reading& reading);

}  // namespace smoothcut::io
