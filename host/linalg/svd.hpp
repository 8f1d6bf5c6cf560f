#pragma once

#include <functional>

#include "host/core/monitor.hpp"
#include "host/nodes/features.hpp"

namespace smoothcut {

/// A matrix that is known only by its products.
struct LinearMap {
  int64_t rows = 0;
  int64_t cols = 0;
  std::function<void(ConstMatrix, Matrix)> apply;
  std::function<void(ConstMatrix, Matrix)> apply_transposed;
  std::function<void(Matrix)> gram{};  ///< Optional: writes A^T A.
  /// As in Csr, where ranks share the rows or the columns. `rows` and `cols` are then this rank's.
  const int64_t* row_blocks = nullptr;
  const int64_t* col_blocks = nullptr;

  LinearMap transposed() const { return {cols, rows, apply_transposed, apply, {}, col_blocks, row_blocks}; }
};

LinearMap as_map(Backend& backend, ConstMatrix matrix);
/// The share must outlive it.
LinearMap as_map(const Share& share, ConstMatrix matrix);
LinearMap as_map(const Features& features);

struct SvdPlan {
  int64_t rank = 0;
  uint64_t seed = 0;
  int32_t max_iterations = 60;
  double tolerance = 1e-5;  ///< On the relative change of the squared singular values; negative to never stop early.
  ConstMatrix start{};      ///< Optional: the first columns of the block that the iteration starts from.
};

struct Svd {
  /// Orthonormal columns, as many as the rank and the shape allow. Those beyond the numerical rank are zero.
  MatrixBuffer left;
  std::vector<double> values;  ///< Falling.
};

/// The rank, and some columns more.
inline int64_t svd_block_width(int64_t rank) {
  return round_up(rank + lesser<int64_t>(greater<int64_t>(rank, 8), 16), 16);
}

/// Whether the iteration should run on A^T A first. Forming that costs as much as cols / (2 block widths) iterations.
inline bool is_worth_a_gram(int64_t rows, int64_t cols, const SvdPlan& plan) {
  return plan.tolerance >= 0 && rows >= 16 * cols &&
         cols <= svd_block_width(plan.rank) * lesser(plan.max_iterations / 2, 32);
}

/// Subspace iteration from a random block with extra columns.
Svd truncated_svd(Backend& backend, const LinearMap& map, const SvdPlan& plan, const Monitor& monitor);

/// Of a filter, whose eigenvalues lie in [0, 1]. The values are those of a power of it.
Svd leading_eigenvectors(Backend& backend, const Csr& filter, const SvdPlan& plan, const Monitor& monitor);

/// The most that `truncated_svd` holds, with its result.
double svd_bytes(const Backend& backend, double rows, double cols, double rank);

}  // namespace smoothcut
