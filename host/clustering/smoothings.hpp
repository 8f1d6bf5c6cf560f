#pragma once

#include <map>

#include "host/graph/graph.hpp"
#include "host/smoothing/walk.hpp"

namespace smoothcut {

struct SmoothingOptions {
  int32_t stored_orders = 0;    ///< How many to keep for a sensor.
  int32_t locality_groups = 0;  ///< Into how many groups to sort the nodes, for the caches; or none.
};

/// The first sweep: it walks all nodes through the orders, as far as it is asked, and keeps only the listed rows.
class Smoothings {
 public:
  /// All must outlive this. With locality groups it gives the graph a schedule.
  Smoothings(const Signal& signal, Graph& graph, const Buffer<int32_t>& rows, const SmoothingOptions& options);

  /// The mean of Y_0 ... Y_order, for an order of 1, 2, 4, ...
  ConstMatrix mean(int32_t order);
  MatrixBuffer take(int32_t order) { return std::move(means_.at(order)); }
  void forget(int32_t order) { means_.erase(order); }

  /// Y_0, Y_1, ... at the rows, packed.
  std::vector<MatrixBuffer> layers() && { return std::move(layers_); }

 private:
  void visit();
  void schedule_rows();

  Backend& backend_;
  const Monitor& monitor_;
  Graph& graph_;
  const Buffer<int32_t>& rows_;
  SmoothingOptions options_;
  Walk walk_;
  int32_t order_ = 0;
  MatrixBuffer total_;
  std::map<int32_t, MatrixBuffer> means_;
  std::vector<MatrixBuffer> layers_;
};

}  // namespace smoothcut
