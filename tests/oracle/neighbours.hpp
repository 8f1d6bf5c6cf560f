#pragma once

#include "tests/oracle/matrix.hpp"

namespace oracle {

/// The `count` other rows nearest to one row, nearest first and the lower on ties; -1 where there are no more.
std::vector<std::int32_t> nearest_rows(const Matrix& points, std::int64_t row, std::int64_t count);

}  // namespace oracle
