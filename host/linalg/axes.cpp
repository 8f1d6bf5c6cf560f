#include "host/linalg/axes.hpp"

#include <algorithm>
#include <cmath>

#include "host/linalg/eigenproblem.hpp"
#include "host/nodes/rows.hpp"
#include "host/nodes/sparse.hpp"

namespace smoothcut {
namespace {

MatrixBuffer leading_vectors(Backend& backend, const Eigensystem& system, int64_t count) {
  const int64_t side = std::ssize(system.values);
  const MatrixBuffer all(backend, side, side, system.vectors.floats());
  return copy_of(backend, all.view().col_range(0, std::min(count, side)));
}

}  // namespace

PrincipalAxes::PrincipalAxes(Backend& backend, MatrixBuffer rows, bool by_direction, int64_t count)
    : backend_(backend), by_direction_(by_direction) {
  if (by_direction) normalise_rows(backend, rows);
  mean_ = centre_columns(backend, rows);
  const int64_t side = rows.view().cols;
  const Eigensystem system = solve_symmetric({side, side, download(backend, cross_product(backend, rows, rows))});
  directions_ = leading_vectors(backend, system, count);
  std::vector<double> factors;
  for (int64_t j = 0; j < directions_.view().cols; ++j) {
    const double squares = std::max(system.values[j], 1e-4 * system.values[0]);
    deviations_.push_back(std::sqrt(squares / static_cast<double>(rows.view().rows) + 1e-12));
    factors.push_back(1 / deviations_.back());
  }
  whitening_ = as_floats(backend, factors);
}

void PrincipalAxes::project(ConstMatrix rows, Matrix out) const {
  const MatrixBuffer centred = copy_of(backend_, rows);
  if (by_direction_) normalise_rows(backend_, centred);
  backend_.for_each(centred, ops::AddToRows{centred, mean_.data(), -1});
  backend_.multiply({.a = centred, .b = directions_.view().col_range(0, out.cols), .out = out});
}

MatrixBuffer PrincipalAxes::scores(ConstMatrix rows) const {
  MatrixBuffer out(backend_, rows.rows, count());
  project(rows, out);
  return out;
}

MatrixBuffer PrincipalAxes::scores(const Features& rows, int64_t count) const {
  MatrixBuffer out(backend_, rows.rows(), std::min(count, directions_.view().cols));
  rows.for_each_block(
      [&](int64_t first, ConstMatrix block) { project(block, out.view().row_range(first, block.rows)); });
  return out;
}

void PrincipalAxes::whiten(Matrix scores) const {
  backend_.for_each(scores, ops::ScaleColumns{scores, whitening_.data()});
}

MatrixBuffer reduce_columns(Backend& backend, const LinearMap& rows, const SvdPlan& plan, const Monitor& monitor) {
  Svd svd = truncated_svd(backend, rows, plan, monitor);
  backend.for_each(svd.left, ops::ScaleColumns{svd.left, as_floats(backend, svd.values).data()});
  return std::move(svd.left);
}

MatrixBuffer leading_directions(Backend& backend, const Features& features, int64_t rank, const Monitor& monitor) {
  constexpr int64_t kGramRows = 131'072;
  const int64_t cols = features.cols();
  if (features.is_sparse() || cols > kMostGramColumns || features.nodes() < 16 * cols)
    return truncated_svd(backend, as_map(features).transposed(), {.rank = rank, .max_iterations = 3}, monitor).left;
  const MatrixBuffer gram(backend, cols, cols);
  features.gram(gram, std::max<int64_t>(1, features.nodes() / kGramRows));
  monitor.poll();
  return leading_vectors(backend, solve_symmetric({cols, cols, download(backend, gram)}), rank);
}

MatrixBuffer reduce_columns(Backend& backend, const Features& features, int64_t rank, const Monitor& monitor) {
  const MatrixBuffer directions = leading_directions(backend, features, rank, monitor);
  MatrixBuffer reduced(backend, features.rows(), directions.view().cols);
  features.multiply(directions, reduced);
  return reduced;
}

}  // namespace smoothcut
