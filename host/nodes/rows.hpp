// Small whole-matrix steps that several stages share.
#pragma once

#include "host/nodes/share.hpp"

namespace smoothcut {

MatrixBuffer copy_of(Backend& backend, ConstMatrix rows, float factor = 1);
MatrixBuffer one_hot(Backend& backend, const Buffer<int32_t>& labels, int64_t clusters);
/// The share's rows, from the labels of all nodes.
MatrixBuffer one_hot(const Share& share, const int32_t* labels, int64_t clusters);
/// left^T right, which is a sum over the nodes. With one-hot rows on the left, it is each cluster's sum.
MatrixBuffer cross_product(Backend& backend, ConstMatrix left, ConstMatrix right);
MatrixBuffer cross_product(const Share& share, ConstMatrix left, ConstMatrix right);
MatrixBuffer gather_rows(Backend& backend, ConstMatrix rows, const Buffer<int32_t>& chosen);
/// One row from each of `count` equal runs of `total` rows, ascending.
Buffer<int32_t> sample_rows(Backend& backend, int64_t total, int64_t count, ops::Random random);
inline constexpr int64_t kMostScoredRows = 4096;
/// The nodes on which an embedding is scored: all, or an even sample.
inline Buffer<int32_t> scored_rows(Backend& backend, int64_t nodes) {
  return sample_rows(backend, nodes, lesser(nodes, kMostScoredRows), {0, ops::Purpose::pair_sample});
}
/// The share's rows among them.
inline Buffer<int32_t> own_scored_rows(const Share& share) {
  return {share.backend(), share.own_rows(scored_rows(share.backend(), share.total()).download())};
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
Buffer<float> centre_columns(const Share& share, Matrix rows);
inline Buffer<float> centre_columns(Backend& backend, Matrix rows) {
  return centre_columns(Share(backend, rows.rows), rows);
}

}  // namespace smoothcut
