#include "host/sensor/graph_sensor.hpp"

namespace smoothcut {
namespace {

std::unique_ptr<Orders> pool(Backend& backend, const Orders& orders) {
  MatrixBuffer pooled(backend, orders.count(), GraphSensor::pooled_width(orders));
  const Matrix means = pooled.view().col_range(0, orders.width());
  const Matrix deviations = pooled.view().col_range(orders.width(), orders.width());
  orders.for_each_slice([&](int64_t first, ConstMatrix stack) {
    const int64_t segments = orders.count() * stack.cols;
    backend.reduce(segments, orders.nodes(),
                   ops::PoolColumns{stack, orders.nodes(), false, means.col_range(first, stack.cols)});
    backend.reduce(segments, orders.nodes(),
                   ops::PoolColumns{stack, orders.nodes(), true, deviations.col_range(first, stack.cols)});
  });
  backend.for_each(means, ops::Deviations{means, deviations});
  return cached_orders(backend, std::move(pooled), orders.count());
}

}  // namespace

GraphSensor::GraphSensor(Backend& backend, const Orders& orders, const SensorParameters& parameters)
    : backend_(backend),
      pooled_(pool(backend, orders)),
      sensor_(backend, *pooled_, parameters),
      node_orders_(backend, orders.nodes()),
      shared_gradient_(backend, 1, orders.count()) {}

ops::Halting GraphSensor::forward(const Buffer<int32_t>& orders) {
  const ops::Halting one = sensor_.forward();
  backend_.for_each(orders.size(), ops::Broadcast{one.orders, orders.data()});
  return {{.data = one.weights.data, .rows = orders.size(), .cols = one.weights.cols, .stride = 0}, orders.data()};
}

// A shared weight's gradient is the sum over the nodes that share it.
void GraphSensor::backward(ConstMatrix weight_gradient) {
  backend_.reduce(weight_gradient.cols, weight_gradient.rows,
                  ops::ColumnSums{weight_gradient, shared_gradient_.view().data});
  sensor_.backward(shared_gradient_);
}

}  // namespace smoothcut
