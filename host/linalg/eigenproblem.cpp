// The only file that includes Eigen, which is slow to compile.
#include "host/linalg/eigenproblem.hpp"

#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>

#include "smoothcut/errors.hpp"

namespace smoothcut {
namespace {

using RowMajor = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

Eigen::MatrixXd wide(const SmallMatrix& matrix) {
  return Eigen::Map<const RowMajor>(matrix.values.data(), matrix.rows, matrix.cols);
}

SmallMatrix plain(const Eigen::MatrixXd& matrix) {
  SmallMatrix out(matrix.rows(), matrix.cols());
  Eigen::Map<RowMajor>(out.values.data(), out.rows, out.cols) = matrix;
  return out;
}

}  // namespace

SmallMatrix operator*(const SmallMatrix& a, const SmallMatrix& b) { return plain(wide(a) * wide(b)); }

SmallMatrix transpose(const SmallMatrix& matrix) { return plain(wide(matrix).transpose()); }

SmallMatrix columns_of(const SmallMatrix& matrix, std::span<const std::int64_t> columns) {
  SmallMatrix chosen(matrix.rows, std::ssize(columns));
  for (std::int64_t i = 0; i < chosen.rows; ++i) {
    for (std::int64_t j = 0; j < chosen.cols; ++j) chosen(i, j) = matrix(i, columns[j]);
  }
  return chosen;
}

Eigensystem solve_symmetric(const SmallMatrix& matrix) {
  if (matrix.rows == 0) return {};
  if (!wide(matrix).allFinite())
    throw DivergenceError("the embedding is not finite; the features may be too large for float32");
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(wide(matrix));
  const Eigen::VectorXd values = solver.eigenvalues().reverse();
  return {{values.begin(), values.end()}, plain(solver.eigenvectors().rowwise().reverse())};
}

Eigensystem solve_generalised(const SmallMatrix& a, const SmallMatrix& b) {
  // Sums of float32 products hold nothing below these shares of their largest.
  constexpr double kLeastVariance = 1e-9;
  constexpr double kLeastValue = 1e-4;
  const Eigen::ArrayXd variances = wide(b).diagonal();
  const Eigen::VectorXd scales =
      (variances > kLeastVariance * std::max(variances.maxCoeff(), 0.1)).select(variances.rsqrt(), 0);
  const Eigensystem spread = solve_symmetric(plain(scales.asDiagonal() * wide(b) * scales.asDiagonal()));
  const Eigen::Map<const Eigen::ArrayXd> values(spread.values.data(), b.rows);
  const Eigen::Index rank = (values > kLeastValue).count();
  const SmallMatrix whitening = plain(scales.asDiagonal() * wide(spread.vectors).leftCols(rank) *
                                      values.head(rank).rsqrt().matrix().asDiagonal());
  Eigensystem system = solve_symmetric(transpose(whitening) * a * whitening);
  system.vectors = whitening * system.vectors;
  return system;
}

SmallMatrix solve(const SmallMatrix& matrix, const SmallMatrix& right) {
  return plain(wide(matrix).llt().solve(wide(right)));
}

}  // namespace smoothcut
