#include "tests/oracle/matrix.hpp"

#include <cmath>

namespace oracle {

Matrix random_matrix(int64_t rows, int64_t cols, unsigned seed, double density) {
  std::mt19937 engine(seed);
  std::uniform_real_distribution<float> uniform(-1, 1);
  std::bernoulli_distribution present(density);
  Matrix matrix(rows, cols);
  for (double& value : matrix.values) value = present(engine) ? uniform(engine) : 0;
  return matrix;
}

Matrix random_graph(int64_t nodes, double degree, unsigned seed) {
  const Matrix draws = random_matrix(nodes, nodes, seed, std::min(1.0, degree / static_cast<double>(nodes)));
  Matrix graph(nodes, nodes);
  for (int64_t i = 0; i < nodes - 1; ++i) {
    for (int64_t j = 0; j < i; ++j) graph(i, j) = graph(j, i) = j == 0 && i % 2 == 0 ? 1 : std::abs(draws(i, j));
  }
  return graph;
}

Matrix product(const Matrix& a, const Matrix& b) {
  Matrix out(a.rows, b.cols);
  for (int64_t i = 0; i < a.rows; ++i) {
    for (int64_t k = 0; k < a.cols; ++k) {
      for (int64_t j = 0; j < b.cols; ++j) out(i, j) += a(i, k) * b(k, j);
    }
  }
  return out;
}

Matrix transposed(const Matrix& a) {
  Matrix out(a.cols, a.rows);
  for (int64_t i = 0; i < a.rows; ++i) {
    for (int64_t j = 0; j < a.cols; ++j) out(j, i) = a(i, j);
  }
  return out;
}

double distance(const Matrix& a, int64_t i, const Matrix& b, int64_t j) {
  double square = 0;
  for (int64_t k = 0; k < a.cols; ++k) square += (a(i, k) - b(j, k)) * (a(i, k) - b(j, k));
  return std::sqrt(square);
}

}  // namespace oracle
