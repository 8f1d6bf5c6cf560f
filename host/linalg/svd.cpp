#include "host/linalg/svd.hpp"

#include <algorithm>
#include <cmath>

#include "host/linalg/eigenproblem.hpp"
#include "host/nodes/bytes.hpp"
#include "host/nodes/rows.hpp"

namespace smoothcut {
namespace {

// Below this share of the largest squared singular value, float32 holds nothing but rounding error.
constexpr double kNoise = 1e-11;

// With block^T block = V L V^T, writes block V L^-1/2, whose columns are orthonormal and ordered, and returns L.
// Going through the Gram matrix squares the condition number, but once the columns lie near singular vectors that
// matrix is nearly diagonal, and each entry is accurate relative to its own columns.
std::vector<double> orthonormalise(const Share& share, ConstMatrix block, Matrix out) {
  Backend& backend = share.backend();
  const int64_t side = block.cols;
  const Eigensystem system = solve_symmetric({side, side, download(backend, cross_product(share, block, block))});

  const double floor = std::max(system.values.front() * kNoise / 10, 1e-60);
  std::vector<float> rotation(side * side);
  for (int64_t i = 0; i < side * side; ++i) {
    rotation[i] =
        static_cast<float>(system.vectors.values[i] / std::sqrt(std::max(std::abs(system.values[i % side]), floor)));
  }
  backend.multiply({.a = block, .b = MatrixBuffer(backend, side, side, rotation), .out = out});
  return system.values;
}

// The right singular vectors that A^T A can tell, which is far smaller than a tall A. They are only a start, since
// forming it squares the condition number.
void start_from_gram(Backend& backend, const LinearMap& map, const SvdPlan& plan, Matrix right,
                     const Monitor& monitor) {
  const MatrixBuffer gram(backend, map.cols, map.cols);
  map.gram(gram);
  const float largest = std::ranges::max(download(backend, gram));
  if (!std::isnormal(largest)) return;
  backend.for_each(gram, ops::Copy{gram, gram, 1 / largest});
  const Svd found = truncated_svd(backend, as_map(backend, gram), plan, monitor);
  backend.for_each(map.cols, std::ranges::count_if(found.values, [](double value) { return value > 0; }),
                   ops::Copy{found.left, right});
}

}  // namespace

LinearMap as_map(Backend& backend, ConstMatrix matrix) { return as_map(Share(backend, matrix.rows), matrix); }

LinearMap as_map(const Share& share, ConstMatrix matrix) {
  const auto transposed = [share, matrix](ConstMatrix in, Matrix out) {
    share.backend().multiply({.a = matrix, .b = in, .out = out, .transpose_a = true});
    share.sum(out);
  };
  return {matrix.rows,
          matrix.cols,
          [share, matrix](ConstMatrix in, Matrix out) { share.backend().multiply({.a = matrix, .b = in, .out = out}); },
          transposed,
          [=](Matrix out) { transposed(matrix, out); },
          share.blocks()};
}

LinearMap as_map(const Features& features) {
  LinearMap map{features.rows(), features.cols(), [&](ConstMatrix in, Matrix out) { features.multiply(in, out); },
                [&](ConstMatrix in, Matrix out) { features.multiply_transposed(in, out); }};
  map.row_blocks = features.share().blocks();
  if (!features.is_sparse()) map.gram = [&](Matrix out) { features.gram(out); };
  return map;
}

Svd truncated_svd(Backend& backend, const LinearMap& map, const SvdPlan& plan, const Monitor& monitor) {
  const Share rows(backend, map.rows, map.row_blocks);
  const Share cols(backend, map.cols, map.col_blocks);
  const int64_t side = std::min({rows.total(), cols.total(), svd_block_width(plan.rank)});
  const int64_t rank = std::min(plan.rank, side);
  const MatrixBuffer right(backend, map.cols, side);
  const MatrixBuffer raw_right(backend, map.cols, side);
  const MatrixBuffer left(backend, map.rows, side);
  const MatrixBuffer raw_left(backend, map.rows, side);
  backend.for_each(right, ops::FillUniform{right, {plan.seed, ops::Purpose::subspace}, 1, cols.first()});
  if (plan.start.cols > 0) backend.for_each(map.cols, std::min(side, plan.start.cols), ops::Copy{plan.start, right});
  if (map.gram && is_worth_a_gram(rows.total(), map.cols, plan)) start_from_gram(backend, map, plan, right, monitor);

  std::vector<double> squares(side);
  for (int32_t iteration = 0;; ++iteration) {
    monitor.poll();
    map.apply(right, raw_left);
    const std::vector<double> before = std::exchange(squares, orthonormalise(rows, raw_left, left));
    const bool settled =
        std::equal(squares.begin(), squares.begin() + rank, before.begin(), [&](double now, double then) {
          return std::abs(now - then) <= plan.tolerance * now + kNoise * squares.front() && plan.tolerance >= 0;
        });
    if (settled || iteration == plan.max_iterations) break;
    map.apply_transposed(left, raw_right);
    orthonormalise(cols, raw_right, right);
  }

  Svd result{MatrixBuffer(backend, map.rows, rank), {}};
  result.left.zero();
  for (int64_t j = 0; j < rank && squares[j] > kNoise * squares.front(); ++j)
    result.values.push_back(std::sqrt(squares[j]));
  backend.for_each(map.rows, std::ssize(result.values), ops::Copy{left, result.left});
  result.values.resize(rank);
  return result;
}

Svd leading_eigenvectors(Backend& backend, const Csr& filter, const SvdPlan& plan, const Monitor& monitor) {
  // A filter's leading eigenvalues lie close together, and its fifth power spreads them.
  const auto power = [&](ConstMatrix in, Matrix out) {
    const MatrixBuffer between(backend, in.rows, in.cols);
    backend.propagate({filter, in, out});
    for (int pair = 0; pair < 2; ++pair) {
      backend.propagate({filter, out, between});
      backend.propagate({filter, between, out});
    }
  };
  return truncated_svd(backend, {filter.rows, filter.cols, power, power}, plan, monitor);
}

double svd_bytes(const Backend& backend, double rows, double cols, double rank) {
  const double side = std::min({rows, cols, static_cast<double>(svd_block_width(whole(rank)))});
  const bool gram = is_worth_a_gram(whole(rows), whole(cols), {whole(rank)});
  return 2 * matrix_bytes(backend, rows + cols + side, side) +
         std::max(matrix_bytes(backend, rows, std::min(rank, side)),
                  gram ? matrix_bytes(backend, cols, 2 * cols + 5 * side) : 0);
}

}  // namespace smoothcut
