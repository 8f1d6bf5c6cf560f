#include "host/nodes/rows.hpp"

#include <cmath>

#include "smoothcut/errors.hpp"

namespace smoothcut {

MatrixBuffer copy_of(Backend& backend, ConstMatrix rows, float factor) {
  MatrixBuffer copy(backend, rows.rows, rows.cols);
  backend.for_each(rows, ops::Copy{rows, copy, factor});
  return copy;
}

MatrixBuffer one_hot(Backend& backend, const Buffer<int32_t>& labels, int64_t clusters) {
  return one_hot(Share(backend, labels.size()), labels.data(), clusters);
}

MatrixBuffer cross_product(Backend& backend, ConstMatrix left, ConstMatrix right) {
  MatrixBuffer sums(backend, left.cols, right.cols);
  if (left.rows == 0) {
    sums.zero();
  } else {
    backend.multiply({.a = left, .b = right, .out = sums, .transpose_a = true});
  }
  return sums;
}

MatrixBuffer cross_product(const Share& share, ConstMatrix left, ConstMatrix right) {
  MatrixBuffer sums = cross_product(share.backend(), left, right);
  share.sum(sums);
  return sums;
}

MatrixBuffer one_hot(const Share& share, const int32_t* labels, int64_t clusters) {
  MatrixBuffer members(share.backend(), share.count(), clusters);
  share.backend().for_each(members, ops::OneHot{labels + share.first(), members});
  return members;
}

MatrixBuffer gather_rows(Backend& backend, ConstMatrix rows, const Buffer<int32_t>& chosen) {
  MatrixBuffer gathered(backend, chosen.size(), rows.cols);
  backend.for_each(gathered, ops::GatherRows{rows, chosen.data(), gathered});
  return gathered;
}

Buffer<int32_t> sample_rows(Backend& backend, int64_t total, int64_t count, ops::Random random) {
  Buffer<int32_t> rows(backend, count);
  backend.for_each(count, ops::SampleRows{random, total, count, rows.data()});
  return rows;
}

Buffer<float> squared_norms(Backend& backend, ConstMatrix rows) {
  Buffer<float> squares(backend, rows.rows);
  backend.reduce(rows.rows, rows.cols, ops::RowSquares{rows, squares.data()});
  return squares;
}

double sum_of(Backend& backend, const float* values, int64_t count) {
  const Buffer<double> total(backend, 1);
  backend.reduce(1, count, ops::Sum{values, total.data()});
  return total.download().front();
}

double sum_of_squares(Backend& backend, ConstMatrix rows) {
  return sum_of(backend, squared_norms(backend, rows).data(), rows.rows);
}

float longest_length(Backend& backend, const Buffer<float>& squares) {
  const Buffer<float> largest(backend, 1);
  backend.reduce(1, squares.size(), ops::LargestSquare{squares.data(), largest.data()});
  const float square = largest.download().front();
  if (!std::isfinite(square))
    throw DivergenceError("the embedding is not finite; the features may be too large for float32");
  return std::sqrt(square);
}

void normalise_rows(Backend& backend, Matrix rows) {
  const Buffer<float> squares = squared_norms(backend, rows);
  backend.for_each(rows, ops::NormaliseRows{rows, squares.data()});
}

Buffer<float> centre_columns(const Share& share, Matrix rows) {
  Backend& backend = share.backend();
  Buffer<float> mean(backend, rows.cols);
  backend.reduce(rows.cols, rows.rows, ops::ColumnSums{rows, mean.data(), 1.0 / static_cast<double>(share.total())});
  share.sum({mean.data(), 1, rows.cols, rows.cols});
  backend.for_each(rows, ops::AddToRows{rows, mean.data(), -1});
  return mean;
}

}  // namespace smoothcut
