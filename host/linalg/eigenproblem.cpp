// The only file that includes Eigen, which is slow to compile.
#include "host/linalg/eigenproblem.hpp"

#include <Eigen/Eigenvalues>

#include "smoothcut/errors.hpp"

namespace smoothcut {

Eigensystem solve_symmetric(std::span<const float> matrix, std::int64_t side) {
  const Eigen::MatrixXd wide = Eigen::Map<const Eigen::MatrixXf>(matrix.data(), side, side).cast<double>();
  if (!wide.allFinite())
    throw DivergenceError("the embedding is not finite; the features may be too large for float32");
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(wide);
  Eigensystem system{std::vector<double>(side), std::vector<double>(side * side)};
  for (std::int64_t j = 0; j < side; ++j) {
    system.values[j] = solver.eigenvalues()(side - 1 - j);
    for (std::int64_t i = 0; i < side; ++i) system.vectors[i * side + j] = solver.eigenvectors()(i, side - 1 - j);
  }
  return system;
}

}  // namespace smoothcut
