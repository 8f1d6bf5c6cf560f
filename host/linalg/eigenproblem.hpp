// Small dense matrices on the host, and their eigenproblems.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace smoothcut {

/// Row-major.
struct SmallMatrix {
  SmallMatrix() = default;
  SmallMatrix(std::int64_t height, std::int64_t width) : rows(height), cols(width), values(height * width) {}
  SmallMatrix(std::int64_t height, std::int64_t width, std::span<const float> floats)
      : rows(height), cols(width), values(floats.begin(), floats.end()) {}

  double& operator()(std::int64_t i, std::int64_t j) { return values[i * cols + j]; }
  double operator()(std::int64_t i, std::int64_t j) const { return values[i * cols + j]; }
  std::vector<float> floats() const { return {values.begin(), values.end()}; }

  std::int64_t rows = 0;
  std::int64_t cols = 0;
  std::vector<double> values;
};

SmallMatrix operator*(const SmallMatrix& a, const SmallMatrix& b);
SmallMatrix transpose(const SmallMatrix& matrix);
SmallMatrix columns_of(const SmallMatrix& matrix, std::span<const std::int64_t> columns);

struct Eigensystem {
  std::vector<double> values;  ///< Falling.
  SmallMatrix vectors;         ///< Column j belongs to value j.
};

/// Throws DivergenceError if the matrix is not finite.
Eigensystem solve_symmetric(const SmallMatrix& matrix);
/// a v = value b v, with v^T b v = 1. Directions in which b, with its diagonal scaled to 1, all but vanishes are left
/// out.
Eigensystem solve_generalised(const SmallMatrix& a, const SmallMatrix& b);
/// matrix^-1 right, for a positive definite matrix.
SmallMatrix solve(const SmallMatrix& matrix, const SmallMatrix& right);

}  // namespace smoothcut
