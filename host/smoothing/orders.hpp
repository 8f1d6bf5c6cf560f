// The smoothed features Y_1 ... Y_M that a sensor trains on. They do not depend on the parameters, and
// (G^t X) W = G^t (X W), so they can be stored and multiplied, or never formed at all.
#pragma once

#include <functional>
#include <memory>

#include "host/smoothing/signal.hpp"

namespace smoothcut {

/// The linear map from W to Y_t W, a stage at a time, and its transpose.
class Projection {
 public:
  virtual ~Projection() = default;

  /// Stages must come in order. The result has one layer for each order, and lasts until the next call.
  virtual ConstMatrix forward(ConstMatrix weights, const Stage& stage) = 0;

  /// Where the caller puts a stage's gradient D_t before each call of `backward`.
  Matrix gradient(const Stage& stage) const { return layers_.view().row_range(0, stage.orders * nodes_); }
  /// Stages must come in reverse order; after the first stage, out = sum_t Y_t^T D_t. With `orders`, rows from a
  /// node's halting order on count as zero and need not have been written.
  virtual void backward(const Stage& stage, const int32_t* orders, Matrix out) = 0;

 protected:
  Projection(Backend& backend, int64_t nodes, int64_t cols, int32_t stage_orders)
      : nodes_(nodes), layers_(backend, nodes * stage_orders, cols) {}

  Matrix layer(int64_t index) const { return layers_.view().layer(index, nodes_); }

 private:
  int64_t nodes_;
  MatrixBuffer layers_;
};

class Orders {
 public:
  virtual ~Orders() = default;

  int64_t nodes() const { return nodes_; }
  int64_t width() const { return width_; }
  int32_t count() const { return count_; }

  /// All layers if they are stored, and otherwise no rows.
  virtual ConstMatrix stored() const { return {}; }
  /// Whether its projections can be part of a recorded epoch.
  virtual bool can_be_recorded() const { return true; }

  /// `stage_orders` must be at least 2, unless there is only one order.
  virtual std::unique_ptr<Projection> projection(int64_t cols, int32_t stage_orders, Precision precision) const = 0;
  /// embedding[i] = sum_t q_it Y_t[i]
  virtual void mix(const ops::Halting& halting, Matrix embedding) const = 0;
  /// out(i, t - 1) = rows[i] . Y_t[i] up to each node's halting order, which is the gradient of `mix`.
  virtual void overlaps(const int32_t* orders, ConstMatrix rows, Matrix out) const = 0;
  /// Calls `visit(first_column, stack)` for slices of the columns, with one layer for each order.
  virtual void for_each_slice(const std::function<void(int64_t, ConstMatrix)>& visit) const = 0;

 protected:
  Orders(int64_t nodes, int64_t width, int32_t count) : nodes_(nodes), width_(width), count_(count) {}

 private:
  int64_t nodes_;
  int64_t width_;
  int32_t count_;
};

/// Projects, then propagates: the ordering for wide or sparse features. It stores nothing.
std::unique_ptr<Orders> projected_orders(const Signal& signal, int32_t count);

/// Multiplies stored layers: the ordering for narrow features, and for a sample of the nodes.
std::unique_ptr<Orders> cached_orders(Backend& backend, MatrixBuffer stack, int32_t count);

/// Y_1 ... Y_count at `rows` evenly spread nodes, as layers.
MatrixBuffer sample_orders(const Signal& signal, int32_t count, int64_t rows, uint64_t seed);

}  // namespace smoothcut
