// The oracle is plain loops in double precision, and shares no code with the product.
#pragma once

#include <cstdint>
#include <random>
#include <vector>

namespace oracle {

struct Matrix {
  std::int64_t rows = 0;
  std::int64_t cols = 0;
  std::vector<double> values;

  Matrix() = default;
  Matrix(std::int64_t height, std::int64_t width) : rows(height), cols(width), values(height * width) {}
  double& operator()(std::int64_t i, std::int64_t j) { return values[i * cols + j]; }
  double operator()(std::int64_t i, std::int64_t j) const { return values[i * cols + j]; }
};

/// Entries are uniform on (-1, 1) and exact in float32; the share `1 - density` of them is zero.
Matrix random_matrix(std::int64_t rows, std::int64_t cols, unsigned seed, double density = 1);
/// Symmetric, with weights. Node 0 is a hub, and the last node is isolated.
Matrix random_graph(std::int64_t nodes, double degree, unsigned seed);

Matrix product(const Matrix& a, const Matrix& b);
Matrix transposed(const Matrix& a);
double distance(const Matrix& a, std::int64_t i, const Matrix& b, std::int64_t j);

}  // namespace oracle
