#pragma once

#include "host/sensor/sensor.hpp"

namespace smoothcut {

/// AS-GC's sensor: one for the whole graph. Each order is pooled to the mean and the standard deviation of every
/// column, and the sensor's input weights are the learned layer on top of that. So it is a NodeSensor on a graph of
/// one node, whose weights all nodes share.
class GraphSensor final : public HaltingModel {
 public:
  /// The number of features that `parameters` must have.
  static int64_t pooled_width(const Orders& orders) { return 2 * orders.width(); }

  GraphSensor(Backend& backend, const Orders& orders, const SensorParameters& parameters);

  ops::Halting forward() override { return forward(node_orders_); }
  /// For as many nodes as `orders` has room for.
  ops::Halting forward(const Buffer<int32_t>& orders);
  void backward(ConstMatrix weight_gradient) override;

 private:
  Backend& backend_;
  std::unique_ptr<Orders> pooled_;
  NodeSensor sensor_;
  Buffer<int32_t> node_orders_;
  MatrixBuffer shared_gradient_;
};

}  // namespace smoothcut
