// Sizes of arrays, for the stages' statements of their workspaces. They are doubles, so that products cannot overflow.
#pragma once

#include <algorithm>

#include "host/nodes/resident.hpp"

namespace smoothcut {

inline int64_t whole(double count) { return static_cast<int64_t>(count); }

inline double matrix_bytes(const Backend& backend, double rows, double cols) {
  return 4 * rows * static_cast<double>(round_up(whole(cols), backend.traits().row_alignment));
}
inline double packed_bytes(const Backend& backend, double rows, double cols) {
  return 4 * rows * static_cast<double>(packed_words(backend, whole(cols)));
}
/// Of one block of such a matrix.
inline double block_bytes(const Backend& backend, double rows, double cols) {
  return matrix_bytes(backend, std::min(rows, static_cast<double>(block_rows(backend, whole(std::max(cols, 1.0))))),
                      cols);
}

}  // namespace smoothcut
