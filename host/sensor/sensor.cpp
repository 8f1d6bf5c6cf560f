#include "host/sensor/sensor.hpp"

#include <cmath>

namespace smoothcut {

SensorParameters::SensorParameters(Backend& backend, int64_t features, const SensorOptions& options, uint64_t seed)
    : features_(features),
      shape_{.hidden = static_cast<int32_t>(round_up(options.hidden, kHiddenMultiple)),
             .gated = options.cell == Cell::gru,
             .max_order = options.max_order} {
  values = Buffer<float>::zeros(backend, features * shape_.columns() + shape_.parameters());
  gradient = Buffer<float>::zeros(backend, values.size());

  // Glorot's bounds, with the input and recurrent weights taken as one matrix. Gate biases start at 1.
  const int64_t hidden = options.hidden;
  const ops::Random random(seed, ops::Purpose::weights);
  const auto glorot = [&](Matrix block, int64_t fan, int64_t stream, double scale = 1) {
    backend.for_each(block, ops::FillUniform{block, random.fork(stream),
                                             static_cast<float>(scale * std::sqrt(6 / static_cast<double>(fan)))});
  };
  const Matrix stacked{values.data(), features + hidden, shape_.columns(), shape_.columns()};
  for (int64_t gate = 0; gate < shape_.gates(); ++gate) {
    glorot(stacked.col_range(gate * shape_.hidden, hidden), features + shape_.gates() * hidden, gate);
    if (gate + 1 < shape_.gates()) {
      backend.for_each(hidden, ops::Fill<float>{cell() + shape_.bias_offset() + gate * shape_.hidden, 1});
    }
  }
  glorot({cell() + shape_.head_offset(), 1, hidden, hidden}, hidden + 1, shape_.gates(), options.head_scale);
  backend.for_each(
      1, ops::Fill<float>{cell() + shape_.halt_bias_offset(), static_cast<float>(options.halt_bias.value_or(0))});
}

SensorShape SensorParameters::shape(int64_t nodes, int32_t stage_orders, bool trainable, bool takes_features) const {
  SensorShape shape = shape_;
  shape.nodes = nodes;
  shape.stage_orders = lesser(stage_orders, shape.max_order);
  shape.trainable = trainable;
  shape.features = takes_features ? static_cast<int32_t>(features_) : 0;
  return shape;
}

NodeSensor::NodeSensor(Backend& backend, const Orders& orders, const SensorParameters& parameters)
    : backend_(backend),
      parameters_(parameters),
      stored_(orders.stored()),
      shape_(parameters.shape(orders.nodes(), backend.traits().stage_orders, true,
                              stored_.rows > 0 && can_sense_features(backend, stored_.cols))),
      projection_(shape_.features > 0 ? nullptr
                                      : orders.projection(shape_.columns(), shape_.stage_orders, Precision::tensor)),
      kernels_(backend.make_sensor(shape_)),
      active_(backend, shape_.stages() * shape_.nodes),
      active_counts_(backend, shape_.stages()),
      orders_(backend, shape_.nodes),
      spent_(backend, shape_.nodes),
      weights_(backend, shape_.nodes, shape_.max_order),
      logit_gradient_(backend, shape_.nodes, shape_.max_order) {
  backend.select(shape_.nodes, {}, active_.data(), active_counts_.data());
}

Stage NodeSensor::stage(int64_t index) const {
  const auto before = static_cast<int32_t>(index * shape_.stage_orders);
  return {before + 1,
          lesser(shape_.stage_orders, shape_.max_order - before),
          active_.data() + index * shape_.nodes,
          {active_counts_.data() + index}};
}

ConstMatrix NodeSensor::layers(const Stage& stage) const {
  return stored_.row_range((stage.first - 1) * shape_.nodes, stage.orders * shape_.nodes);
}

ops::Halting NodeSensor::forward() {
  kernels_->load(parameters_.cell());
  backend_.for_each(shape_.nodes, ops::Fill<int32_t>{orders_.data(), shape_.max_order});
  for (int64_t index = 0; index < shape_.stages(); ++index) {
    const Stage now = stage(index);
    if (index > 0) {
      backend_.select(shape_.nodes, {orders_.data(), now.first}, active_.data() + index * shape_.nodes,
                      active_counts_.data() + index);
    }
    kernels_->forward({.stage = now,
                       .inputs = projection_ ? projection_->forward(parameters_.input_weights(), now) : layers(now),
                       .weights = weights_.view().col_range(now.first - 1, now.orders),
                       .orders = orders_.data(),
                       .spent = spent_.data()});
  }
  return {weights_, orders_.data()};
}

void NodeSensor::backward(ConstMatrix weight_gradient) {
  backend_.for_each(weights_, ops::HaltingGradient{weights_, orders_.data(), weight_gradient, logit_gradient_});
  for (int64_t index = shape_.stages() - 1; index >= 0; --index) {
    const Stage now = stage(index);
    kernels_->backward({.stage = now,
                        .orders = orders_.data(),
                        .logit_gradient = logit_gradient_.view().col_range(now.first - 1, now.orders),
                        .input_gradient = projection_ ? projection_->gradient(now) : Matrix{},
                        .inputs = projection_ ? ConstMatrix{} : layers(now)});
    if (projection_) projection_->backward(now, orders_.data(), parameters_.input_gradient());
  }
  kernels_->collect(parameters_.cell_gradient());
}

// The state and the gates at each order, and the inputs of one stage.
int64_t tape_bytes_per_node(const SensorOptions& sensor) {
  const int64_t hidden = round_up(sensor.hidden, kHiddenMultiple);
  const int64_t columns = sensor.cell == Cell::gru ? 3 * hidden : hidden;
  return 4 * (sensor.max_order * (hidden + columns) + 8 * columns);
}

}  // namespace smoothcut
