// NAS-GC and AS-GC as the paper writes them.
#pragma once

#include "tests/oracle/matrix.hpp"

namespace oracle {

/// Y_1 ... Y_count, with G = (I + D^-1/2 (A + I) D^-1/2) / 2.
std::vector<Matrix> smoothed(const Matrix& adjacency, const Matrix& features, int count);

/// One row for each order: every column's mean, then every column's standard deviation.
std::vector<Matrix> pooled(const std::vector<Matrix>& orders);

/// The parameters are input weights, recurrent weights, bias, head and halting bias, one after the other.
struct Sensor {
  int hidden;
  bool gated;
  std::vector<double> parameters;
};

/// Nodes x orders: h_t, up to each node's `steps`.
Matrix halting_units(const Sensor& sensor, const std::vector<Matrix>& orders, const std::vector<std::int32_t>& steps);

/// The embedding if each node halts at the given order. One row of units may stand for all nodes.
Matrix embedding(const Matrix& units, const std::vector<Matrix>& orders, const std::vector<std::int32_t>& halts);

struct Spread {
  double tightness;
  double separation;
};

/// From all pairs. Squared distances are averaged with a node's distance to itself, true ones without.
Spread spread(const Matrix& points, const std::vector<std::int32_t>& labels, bool squared);

}  // namespace oracle
