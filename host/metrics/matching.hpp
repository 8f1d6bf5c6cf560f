#pragma once

#include <cstdint>
#include <functional>
#include <vector>

namespace smoothcut {

/// Gives each of `rows` rows a column of its own, out of `cols` >= rows, with the greatest total gain.
/// The Hungarian method, in time rows^2 cols.
std::vector<std::int64_t> best_matching(std::int64_t rows, std::int64_t cols,
                                        const std::function<double(std::int64_t, std::int64_t)>& gain);

}  // namespace smoothcut
