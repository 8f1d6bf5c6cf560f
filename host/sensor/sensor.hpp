// The smoothness sensor: its parameters, and a forward and backward pass over all orders.
#pragma once

#include "host/smoothing/orders.hpp"
#include "smoothcut/options.hpp"

namespace smoothcut {

/// One vector: the input weights (features x columns), then the cell's parameters as SensorShape lays them out.
/// Hidden units are padded to a multiple of 16; padding starts at zero, and its gradient is zero.
class SensorParameters {
 public:
  SensorParameters(Backend& backend, int64_t features, const SensorOptions& options, uint64_t seed);

  /// The shape for a pass over so many nodes.
  SensorShape shape(int64_t nodes, int32_t stage_orders, bool trainable, bool takes_features = false) const;

  Matrix input_weights() const { return input_part(values); }
  Matrix input_gradient() const { return input_part(gradient); }
  float* cell() const { return values.data() + features_ * shape_.columns(); }
  float* cell_gradient() const { return gradient.data() + features_ * shape_.columns(); }

  Buffer<float> values;
  Buffer<float> gradient;

 private:
  Matrix input_part(const Buffer<float>& vector) const {
    return {vector.data(), features_, shape_.columns(), shape_.columns()};
  }

  int64_t features_;
  SensorShape shape_;
};

/// Whether the sensor's kernels can take features of this width as they are, and so spare halted nodes their product.
inline bool can_sense_features(const Backend& backend, int64_t width) {
  return width <= backend.traits().sensor_features;
}

/// What training needs of a model that gives each node weights over the orders.
class HaltingModel {
 public:
  virtual ~HaltingModel() = default;
  virtual ops::Halting forward() = 0;
  /// From dL/dq, nodes x orders, to the parameters' gradient.
  virtual void backward(ConstMatrix weight_gradient) = 0;
};

/// Runs the sensor on every node of `orders`. No pass waits for the device, so an epoch can be recorded.
class NodeSensor final : public HaltingModel {
 public:
  NodeSensor(Backend& backend, const Orders& orders, const SensorParameters& parameters);

  ops::Halting forward() override;
  void backward(ConstMatrix weight_gradient) override;

 private:
  Stage stage(int64_t index) const;
  ConstMatrix layers(const Stage& stage) const;

  Backend& backend_;
  const SensorParameters& parameters_;
  ConstMatrix stored_;
  SensorShape shape_;
  std::unique_ptr<Projection> projection_;  // Null if the kernels take the stored orders themselves.
  std::unique_ptr<SensorKernels> kernels_;
  Buffer<int32_t> active_;  // For each stage, the nodes that enter it.
  Buffer<int32_t> active_counts_;
  Buffer<int32_t> orders_;
  Buffer<float> spent_;
  MatrixBuffer weights_;
  MatrixBuffer logit_gradient_;
};

/// The halting bias at which an untrained sensor mixes about so many orders evenly.
inline double halt_bias_for(int32_t orders) { return -std::log(greater(orders - 1.0, 0.5)); }

/// What a NodeSensor holds for each node.
int64_t tape_bytes_per_node(const SensorOptions& sensor);

}  // namespace smoothcut
