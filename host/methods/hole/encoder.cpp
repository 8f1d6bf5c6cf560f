#include "host/methods/hole/encoder.hpp"

#include <cmath>

#include "host/nodes/rows.hpp"
#include "host/smoothing/walk.hpp"

namespace smoothcut {

SmoothedFeatures::SmoothedFeatures(const Signal& signal, int32_t steps, bool for_samples)
    : signal_(signal), steps_(steps) {
  Backend& backend = signal.backend;
  const double applied = backend.traits().gemm_advantage * static_cast<double>(steps * signal.filter.entries) +
                         signal.features.product_cost();
  const int64_t cells = signal.nodes() * signal.width();
  if (!for_samples && (steps == 0 || applied < static_cast<double>(cells) || 4 * cells > backend.memory_limit() / 4))
    return;
  MatrixBuffer smoothed(backend, signal.nodes(), signal.width());
  if (steps == 0) {
    signal.features.copy_columns(0, smoothed);
  } else if (for_samples && signal.packed) {
    Walk walk(signal);
    for (int32_t step = 0; step < steps; ++step) walk.step();
    walk.gather(nullptr, smoothed);
  } else {
    signal.walk_slices(signal.slice_width(2), steps, [&](int64_t first, int32_t order, Matrix slice, Matrix /*next*/) {
      if (order == steps) backend.for_each(slice, ops::Copy{slice, smoothed.view().col_range(first, slice.cols)});
      return false;
    });
  }
  store(std::move(smoothed));
}

SmoothedFeatures::SmoothedFeatures(const Signal& signal, MatrixBuffer rows) : signal_(signal) {
  store(std::move(rows));
}

void SmoothedFeatures::store(MatrixBuffer rows) {
  stored_rows_ = rows.view();
  stored_.emplace(signal_.backend, std::move(rows));
  steps_ = 0;
}

SmoothedFeatures SmoothedFeatures::of_nodes(const Buffer<int32_t>& nodes) const {
  return {signal_, gather_rows(signal_.backend, stored_rows_, nodes)};
}

Matrix SmoothedFeatures::smooth(Matrix current, Matrix spare) const {
  for (int32_t step = 0; step < steps_; ++step) {
    signal_.backend.propagate({signal_.filter, current, spare});
    std::swap(current, spare);
  }
  return current;
}

void SmoothedFeatures::multiply(ConstMatrix in, Matrix out, Matrix spare) const {
  if (steps_ % 2 == 1) std::swap(out, spare);  // So that the last step lands in the caller's `out`.
  factor().multiply(in, out, Precision::tensor);
  smooth(out, spare);
}

void SmoothedFeatures::multiply_transposed(Matrix in, Matrix out, Matrix spare) const {
  factor().multiply_transposed(smooth(in, spare), out, Precision::tensor);
}

Encoder::Encoder(Backend& backend, int64_t nodes, int64_t features, int64_t width)
    : backend_(backend),
      features_(features),
      encoded_(backend, nodes, width),
      spare_(backend, nodes, width),
      scales_(backend, nodes) {
  parameters = Buffer<float>::zeros(backend, (features + 1) * encoded_.view().stride);
  gradient = Buffer<float>::zeros(backend, parameters.size());
}

void Encoder::initialise(uint64_t seed) {
  const Matrix rows = as_rows(parameters);
  backend_.for_each(
      rows, ops::FillUniform{rows, {seed, ops::Purpose::weights}, 1 / std::sqrt(static_cast<float>(features_))});
}

ConstMatrix Encoder::forward(const SmoothedFeatures& input, const Buffer<float>& with) {
  const Matrix z = encoded_.view().row_range(0, input.nodes());
  input.multiply(as_rows(with).row_range(0, features_), z, spare_.view().row_range(0, z.rows));
  backend_.for_each(z, ops::AddToRows{z, as_rows(with).row(features_), 1});
  backend_.reduce(z.rows, z.cols, ops::FindRowMinimum{z, scales_.data()});
  backend_.reduce(z.rows, z.cols, ops::FindRowLength{z, scales_.data()});
  backend_.for_each(z, ops::ScaleEncoded{scales_.data(), z});
  return z;
}

void Encoder::backward(const SmoothedFeatures& input, Matrix encoded_gradient) {
  const Matrix d = encoded_gradient;
  backend_.reduce(3 * d.rows, d.cols, ops::SumEncodedGradient{encoded_, d, scales_.data()});
  backend_.for_each(d, ops::EncodedGradient{encoded_, scales_.data(), d});
  backend_.reduce(d.cols, d.rows, ops::ColumnSums{d, as_rows(gradient).row(features_)});
  input.multiply_transposed(d, as_rows(gradient).row_range(0, features_), spare_.view().row_range(0, d.rows));
}

}  // namespace smoothcut
