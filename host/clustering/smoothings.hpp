#pragma once

#include <map>

#include "host/clustering/evidence.hpp"
#include "host/smoothing/walk.hpp"

namespace smoothcut {

/// The first sweep: it walks all nodes through the orders, as far as it is asked, and keeps only the panel's rows.
class Smoothings {
 public:
  explicit Smoothings(const Evidence& evidence);

  /// The mean of Y_0 ... Y_order, for an order of 1, 2, 4, ...
  ConstMatrix mean(int32_t order);
  void forget(int32_t order) { means_.erase(order); }

  struct Remains {
    std::vector<MatrixBuffer> layers;  ///< Y_0, Y_1, ... at the panel, packed; as many as the strategy allows.
    MatrixBuffer deepest;              ///< A few columns of the last order, for all nodes.
  };
  Remains finish() &&;

 private:
  void visit();
  void schedule_rows();

  const Evidence& evidence_;
  CsrBuffer filter_;
  Walk walk_;
  int32_t order_ = 0;
  MatrixBuffer total_;
  std::map<int32_t, MatrixBuffer> means_;
  std::vector<MatrixBuffer> layers_;
};

}  // namespace smoothcut
