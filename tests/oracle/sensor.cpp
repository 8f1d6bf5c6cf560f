#include "tests/oracle/sensor.hpp"

#include <algorithm>
#include <cmath>

namespace oracle {
namespace {

double sigmoid(double x) { return 1 / (1 + std::exp(-x)); }

}  // namespace

std::vector<Matrix> smoothed(const Matrix& adjacency, const Matrix& features, int count) {
  const int64_t n = adjacency.rows;
  std::vector<double> degrees(n, 1);
  for (int64_t i = 0; i < n * n; ++i) degrees[i / n] += adjacency.values[i];
  Matrix filter(n, n);
  for (int64_t i = 0; i < n; ++i) {
    for (int64_t j = 0; j < n; ++j) {
      const double identity = i == j ? 1 : 0;
      filter(i, j) = (identity + (adjacency(i, j) + identity) / std::sqrt(degrees[i] * degrees[j])) / 2;
    }
  }
  std::vector<Matrix> orders{product(filter, features)};
  while (std::ssize(orders) < count) orders.push_back(product(filter, orders.back()));
  return orders;
}

std::vector<Matrix> pooled(const std::vector<Matrix>& orders) {
  std::vector<Matrix> rows;
  for (const Matrix& y : orders) {
    Matrix row(1, 2 * y.cols);
    const auto n = static_cast<double>(y.rows);
    for (int64_t j = 0; j < y.cols; ++j) {
      double variance = 0;
      for (int64_t i = 0; i < y.rows; ++i) row(0, j) += y(i, j) / n;
      for (int64_t i = 0; i < y.rows; ++i) variance += std::pow(y(i, j) - row(0, j), 2) / n;
      row(0, y.cols + j) = std::sqrt(variance);
    }
    rows.push_back(row);
  }
  return rows;
}

Matrix halting_units(const Sensor& sensor, const std::vector<Matrix>& orders, const std::vector<int32_t>& steps) {
  const int64_t h = sensor.hidden;
  const int64_t columns = sensor.gated ? 3 * h : h;
  const int64_t m = orders.front().cols;
  const double* input = sensor.parameters.data();
  const double* recurrent = input + m * columns;
  const double* bias = recurrent + h * columns;
  const double* head = bias + columns;

  Matrix units(orders.front().rows, std::ssize(orders));
  for (int64_t node = 0; node < units.rows; ++node) {
    std::vector<double> state(h);
    for (int64_t t = 0; t < steps[node]; ++t) {
      const auto gate = [&](int64_t first, const std::vector<double>& operand) {
        std::vector<double> sums(bias + first, bias + first + h);
        for (int64_t k = 0; k < m + h; ++k) {
          const double x = k < m ? orders[t](node, k) : operand[k - m];
          for (int64_t j = 0; j < h; ++j) sums[j] += x * input[k * columns + first + j];
        }
        return sums;
      };
      if (sensor.gated) {
        const std::vector<double> keep = gate(h, state);
        std::vector<double> gated = gate(0, state);
        for (int64_t j = 0; j < h; ++j) gated[j] = sigmoid(gated[j]) * state[j];
        const std::vector<double> candidate = gate(2 * h, gated);
        for (int64_t j = 0; j < h; ++j)
          state[j] = sigmoid(keep[j]) * state[j] + (1 - sigmoid(keep[j])) * std::tanh(candidate[j]);
      } else {
        state = gate(0, state);
        for (double& value : state) value = std::tanh(value);
      }
      double logit = head[h];
      for (int64_t j = 0; j < h; ++j) logit += head[j] * state[j];
      units(node, t) = sigmoid(logit);
    }
  }
  return units;
}

Matrix embedding(const Matrix& units, const std::vector<Matrix>& orders, const std::vector<int32_t>& halts) {
  Matrix out(orders.front().rows, orders.front().cols);
  for (int64_t node = 0; node < out.rows; ++node) {
    double left = 1;
    for (int64_t t = 0; t < halts[node]; ++t) {
      const double weight = t + 1 < halts[node] ? units(node % units.rows, t) : left;
      left -= weight;
      for (int64_t j = 0; j < out.cols; ++j) out(node, j) += weight * orders[t](node, j);
    }
  }
  return out;
}

Spread spread(const Matrix& points, const std::vector<int32_t>& labels, bool squared) {
  const int64_t k = std::ranges::max(labels) + 1;
  Matrix totals(k, k);
  Matrix pairs(k, k);
  for (int64_t i = 0; i < points.rows; ++i) {
    for (int64_t j = 0; j < points.rows; ++j) {
      const double d = distance(points, i, points, j);
      totals(labels[i], labels[j]) += squared ? d * d : d;
      pairs(labels[i], labels[j]) += squared || i != j ? 1 : 0;
    }
  }
  double clusters = 0;
  for (int32_t c = 0; c < k; ++c) clusters += std::ranges::count(labels, c) > 0 ? 1 : 0;
  Spread result{};
  for (int64_t i = 0; i < k * k; ++i) {
    if (pairs.values[i] == 0) continue;
    const double mean = totals.values[i] / pairs.values[i];
    if (i / k == i % k) {
      result.tightness += mean / clusters;
    } else {
      result.separation += mean / (clusters * (clusters - 1));
    }
  }
  return result;
}

}  // namespace oracle
