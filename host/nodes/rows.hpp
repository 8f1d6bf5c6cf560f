// Small whole-matrix steps that several stages share.
#pragma once

#include "kernels/buffer.hpp"

namespace smoothcut {

MatrixBuffer copy_of(Backend& backend, ConstMatrix rows, float factor = 1);
MatrixBuffer one_hot(Backend& backend, const Buffer<int32_t>& labels, int64_t clusters);
/// left^T right, which is a sum over the nodes. With one-hot rows on the left, it is each cluster's sum.
MatrixBuffer cross_product(Backend& backend, ConstMatrix left, ConstMatrix right);
MatrixBuffer gather_rows(Backend& backend, ConstMatrix rows, const Buffer<int32_t>& chosen);
/// One row from each of `count` equal runs of `total` rows, ascending.
Buffer<int32_t> sample_rows(Backend& backend, int64_t total, int64_t count, ops::Random random);
inline constexpr int64_t kMostScoredRows = 4096;
/// The nodes on which an embedding is scored: all, or an even sample.
inline Buffer<int32_t> scored_rows(Backend& backend, int64_t nodes) {
  return sample_rows(backend, nodes, lesser(nodes, kMostScoredRows), {0, ops::Purpose::pair_sample});
}

Buffer<float> squared_norms(Backend& backend, ConstMatrix rows);
/// These two wait for the device.
double sum_of(Backend& backend, const float* values, int64_t count);
double sum_of_squares(Backend& backend, ConstMatrix rows);
/// From squared norms. Throws DivergenceError if one is not finite.
float longest_length(Backend& backend, const Buffer<float>& squares);
/// Scales rows to unit length; zero rows stay zero.
void normalise_rows(Backend& backend, Matrix rows);
/// Subtracts the mean row, and returns it.
Buffer<float> centre_columns(Backend& backend, Matrix rows);

}  // namespace smoothcut
