#include "tests/oracle/hole.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "tests/oracle/sensor.hpp"

namespace oracle {
namespace {

double cross_entropy(double logit, double target, double positive_weight) {
  const double p = 1 / (1 + std::exp(-logit));
  return -positive_weight * target * std::log(p) - (1 - target) * std::log(1 - p);
}

Matrix as_shares(Matrix rows) {
  for (int64_t i = 0; i < rows.rows; ++i) {
    const double total = std::accumulate(&rows(i, 0), &rows(i, 0) + rows.cols, 0.0);
    for (int64_t c = 0; c < rows.cols; ++c) rows(i, c) /= total;
  }
  return rows;
}

}  // namespace

Matrix hole_filter(const Matrix& adjacency) {
  Matrix identity(adjacency.rows, adjacency.rows);
  for (int64_t i = 0; i < identity.rows; ++i) identity(i, i) = 1;
  Matrix filter = smoothed(adjacency, identity, 1).front();  // I - L / 2
  for (size_t i = 0; i < filter.values.size(); ++i)
    filter.values[i] = identity.values[i] - 4.0 / 3 * (identity.values[i] - filter.values[i]);
  return filter;
}

Matrix encode(const Matrix& smoothed, const Matrix& weights) {
  Matrix z = product(smoothed, weights);
  const Matrix origin(1, z.cols);
  for (int64_t i = 0; i < z.rows; ++i) {
    for (int64_t j = 0; j < z.cols; ++j) z(i, j) += weights(smoothed.cols, j);
    const double low = *std::min_element(&z(i, 0), &z(i, 0) + z.cols);
    const double high = *std::max_element(&z(i, 0), &z(i, 0) + z.cols);
    for (int64_t j = 0; j < z.cols; ++j) z(i, j) = (z(i, j) - low) / (high - low);
    const double length = distance(z, i, origin, 0);
    for (int64_t j = 0; j < z.cols; ++j) z(i, j) /= length;
  }
  return z;
}

double reconstruction(const Matrix& encoded, const Matrix& filter, bool sigmoid_logit) {
  const Matrix dots = product(encoded, transposed(encoded));
  const auto pairs = static_cast<double>(dots.values.size());
  const double sum = std::accumulate(filter.values.begin(), filter.values.end(), 0.0);
  double mean = 0;
  for (size_t i = 0; i < dots.values.size(); ++i) {
    const double logit = sigmoid_logit ? 1 / (1 + std::exp(-dots.values[i])) : dots.values[i];
    mean += cross_entropy(logit, filter.values[i], (pairs - sum) / sum) / pairs;
  }
  return mean * pairs / (2 * (pairs - sum));
}

double decorrelation(const Matrix& encoded) {
  const Matrix gram = product(transposed(encoded), encoded);
  double loss = 0;
  for (int64_t a = 0; a < gram.rows; ++a) {
    double total = 0;
    for (int64_t b = 0; b < gram.rows; ++b) total += std::exp(gram(a, b) / std::sqrt(gram(a, a) * gram(b, b)) / 2);
    loss -= std::log(std::exp(0.5) / total) / static_cast<double>(gram.rows);
  }
  return loss;
}

Matrix student(const Matrix& encoded, const Matrix& centres) {
  Matrix kernel(encoded.rows, centres.rows);
  for (int64_t i = 0; i < kernel.rows; ++i) {
    for (int64_t c = 0; c < kernel.cols; ++c) kernel(i, c) = 1 / (1 + std::pow(distance(encoded, i, centres, c), 2));
  }
  return as_shares(kernel);
}

Matrix sharpen(const Matrix& shares) {
  Matrix target = shares;
  for (int64_t c = 0; c < shares.cols; ++c) {
    double total = 0;
    for (int64_t i = 0; i < shares.rows; ++i) total += shares(i, c);
    for (int64_t i = 0; i < shares.rows; ++i) target(i, c) *= shares(i, c) / total;
  }
  return as_shares(target);
}

double self_training(const Matrix& encoded, const Matrix& centres, const Matrix& target, bool regularised) {
  const Matrix shares = student(encoded, centres);
  const auto n = static_cast<double>(encoded.rows);
  double loss = 0;
  for (size_t i = 0; i < shares.values.size(); ++i)
    loss += target.values[i] * std::log(target.values[i] / shares.values[i]) / n;
  if (!regularised) return loss;
  const Matrix logits = product(shares, transposed(shares));
  const Matrix dots = product(encoded, transposed(encoded));
  for (size_t i = 0; i < dots.values.size(); ++i) loss += cross_entropy(logits.values[i], dots.values[i], 1) / (n * n);
  return loss;
}

std::vector<Pair> ranked_pairs(const Matrix& points, const std::vector<int32_t>& nodes, const Matrix& adjacency) {
  const Matrix dots = product(points, transposed(points));
  std::vector<Pair> pairs;
  for (const int32_t a : nodes) {
    for (const int32_t b : nodes) {
      if (a < b && adjacency(a, b) == 0) pairs.emplace_back(a, b);
    }
  }
  std::ranges::stable_sort(pairs, std::greater{}, [&](const Pair& pair) { return dots(pair.first, pair.second); });
  return pairs;
}

}  // namespace oracle
