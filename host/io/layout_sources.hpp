// Tables and files of arrays as `read_layout` sees them.
#pragma once

#include "host/io/arrays/store.hpp"
#include "host/io/layout.hpp"
#include "host/io/text/table.hpp"

namespace smoothcut::io {

/// All columns start as open. The table must outlive the result.
LayoutSource layout_source(const Table& table);

/// Of the arrays beside features of so many rows, other than those that are `used`.
LayoutPart read_layout(const ArrayStore& store, std::span<const Item* const> used, int64_t rows, Reading& reading);

}  // namespace smoothcut::io
