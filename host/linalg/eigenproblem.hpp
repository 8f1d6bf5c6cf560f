#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace smoothcut {

struct Eigensystem {
  std::vector<double> values;   ///< Falling.
  std::vector<double> vectors;  ///< Row-major; column j belongs to value j.
};

/// Solves a small symmetric problem on the host, in double. Throws DivergenceError if the matrix is not finite.
Eigensystem solve_symmetric(std::span<const float> matrix, std::int64_t side);

}  // namespace smoothcut
