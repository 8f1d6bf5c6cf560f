// Principal components, and other ways to fewer columns.
#pragma once

#include "host/linalg/svd.hpp"

namespace smoothcut {

/// The leading principal axes of some rows, along which any rows can then be measured.
class PrincipalAxes {
 public:
  /// With `by_direction`, rows count at unit length.
  PrincipalAxes(Backend& backend, MatrixBuffer rows, bool by_direction, int64_t count);

  int64_t count() const { return directions_.view().cols; }
  /// Largest first, and each at least a hundredth of the first.
  const std::vector<double>& deviations() const { return deviations_; }

  MatrixBuffer scores(ConstMatrix rows) const;
  /// Along the first `count` axes, or all there are.
  MatrixBuffer scores(const Features& rows, int64_t count) const;
  /// Brings scores to unit variance.
  void whiten(Matrix scores) const;

 private:
  void project(ConstMatrix rows, Matrix out) const;

  Backend& backend_;
  bool by_direction_;
  Buffer<float> mean_;
  MatrixBuffer directions_;
  std::vector<double> deviations_;
  Buffer<float> whitening_;
};

/// The rows' coordinates along their leading singular directions.
MatrixBuffer reduce_columns(Backend& backend, const LinearMap& rows, const SvdPlan& plan, const Monitor& monitor);

/// Dense features of up to so many columns are reduced exactly, in two passes, through their Gram matrix.
inline constexpr int64_t kMostGramColumns = 1024;
/// The leading right singular vectors, as columns.
MatrixBuffer leading_directions(Backend& backend, const Features& features, int64_t rank, const Monitor& monitor);
MatrixBuffer reduce_columns(Backend& backend, const Features& features, int64_t rank, const Monitor& monitor);

}  // namespace smoothcut
