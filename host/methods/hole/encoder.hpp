#pragma once

#include "host/smoothing/signal.hpp"

namespace smoothcut {

/// Y = filter^steps X, as a factor: stored, or applied to whatever it multiplies if that costs less.
class SmoothedFeatures {
 public:
  /// `for_samples` stores it in any case, by a Walk if the signal is packed.
  SmoothedFeatures(const Signal& signal, int32_t steps, bool for_samples = false);

  int64_t nodes() const { return factor().rows(); }
  bool can_be_recorded() const { return factor().is_resident(); }
  /// The listed rows of one that is for samples.
  SmoothedFeatures of_nodes(const Buffer<int32_t>& nodes) const;

  /// out = Y in. `spare` has the shape of `out`.
  void multiply(ConstMatrix in, Matrix out, Matrix spare) const;
  /// out = Y^T in, which may overwrite `in` and `spare`.
  void multiply_transposed(Matrix in, Matrix out, Matrix spare) const;

 private:
  SmoothedFeatures(const Signal& signal, MatrixBuffer rows);
  void store(MatrixBuffer rows);
  const Features& factor() const { return stored_ ? *stored_ : signal_.features; }
  Matrix smooth(Matrix current, Matrix spare) const;

  Signal signal_;
  int32_t steps_ = 0;  // Those that are left to apply.
  std::optional<Features> stored_;
  ConstMatrix stored_rows_;
};

/// HoLe's encoder: one affine layer, whose rows are then made non-negative unit vectors.
class Encoder {
 public:
  /// For inputs of at most so many nodes.
  Encoder(Backend& backend, int64_t nodes, int64_t features, int64_t width);

  /// Uniform within 1 / sqrt(features).
  void initialise(uint64_t seed);

  /// With `parameters` or a copy of them. The result lasts until the next call.
  ConstMatrix forward(const SmoothedFeatures& input, const Buffer<float>& with);
  /// From dL/dZ, which it overwrites, to `gradient`.
  void backward(const SmoothedFeatures& input, Matrix encoded_gradient);

  /// The weights' rows, then the bias, with the stride of the encoded rows.
  Buffer<float> parameters;
  Buffer<float> gradient;

 private:
  Matrix as_rows(const Buffer<float>& vector) const {
    return {vector.data(), features_ + 1, encoded_.view().cols, encoded_.view().stride};
  }

  Backend& backend_;
  int64_t features_;
  MatrixBuffer encoded_;
  MatrixBuffer spare_;
  Buffer<ops::RowScale> scales_;
};

}  // namespace smoothcut
