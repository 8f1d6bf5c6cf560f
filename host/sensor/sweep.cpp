#include "host/sensor/sweep.hpp"

#include "host/nodes/bytes.hpp"
#include "host/smoothing/walk.hpp"

namespace smoothcut {
namespace {

// A trained sensor that is shown one order after another.
class Sensing {
 public:
  Sensing(Backend& backend, int64_t nodes, const SensorParameters& parameters, bool takes_features = false)
      : backend_(backend),
        shape_(parameters.shape(nodes, 1, false, takes_features)),
        kernels_(backend.make_sensor(shape_)),
        spent_(backend, nodes),
        active_(backend, nodes),
        counts_(backend, shape_.max_order + 2) {
    inputs = MatrixBuffer(backend, takes_features ? 0 : nodes, shape_.columns());
    weights = Buffer<float>(backend, nodes);
    orders = Buffer<int32_t>(backend, nodes);
    kernels_->load(parameters.cell());
    backend.for_each(nodes, ops::Fill<int32_t>{orders.data(), shape_.max_order});
    backend.select(nodes, {}, active_.data(), counts_.data() + 1);
  }

  int32_t max_order() const { return shape_.max_order; }
  Gate any_active(int32_t order) const { return {counts_.data() + order}; }
  Matrix weight_column() const { return {weights.data(), shape_.nodes, 1, 1}; }

  /// Work behind a closed gate costs only its launch, so the host looks at the count just now and then.
  bool goes_on(const Share& share, int32_t order) const {
    constexpr int32_t kOrdersPerLook = 4;
    return order <= max_order() && (order % kOrdersPerLook != 0 || share.any(counts_.download(order, 1).front() > 0));
  }

  /// From `inputs` to the `weights` of the nodes that are active.
  void sense(int32_t order) const { sense(order, inputs, false); }
  /// The same from the order itself, for one that takes features.
  void sense(int32_t order, ConstMatrix rows, bool packed) const {
    kernels_->forward(
        {{order, 1, active_.data(), any_active(order)}, rows, weight_column(), orders.data(), spent_.data(), packed});
    backend_.select(shape_.nodes, {orders.data(), order + 1}, active_.data(), counts_.data() + order + 1);
  }

  MatrixBuffer inputs;
  Buffer<float> weights;
  Buffer<int32_t> orders;

 private:
  Backend& backend_;
  SensorShape shape_;
  std::unique_ptr<SensorKernels> kernels_;
  Buffer<float> spent_;
  Buffer<int32_t> active_;
  Buffer<int32_t> counts_;  // Of the nodes that are active at each order.
};

}  // namespace

Swept sweep(const Signal& signal, const SensorParameters& parameters, bool project_first) {
  Backend& backend = signal.backend;
  const Share& share = signal.share();
  const int64_t nodes = share.count();
  const bool takes_features = !project_first && can_sense_features(backend, signal.width());
  Sensing sensing(backend, nodes, parameters, takes_features);
  Walk walk(signal);
  MatrixBuffer embedding(backend, nodes, signal.width());
  MatrixBuffer inputs_before(backend, project_first ? nodes : 0, sensing.inputs.view().cols);
  Buffer<int32_t> horizons(backend, share.total());
  Buffer<int32_t> horizons_next(backend, share.total());
  const auto needed = [&](int32_t order) { return RowMask{horizons.data() + share.first(), order}; };
  // Rows go on for as long as any rank has an active node.
  const auto gate_at = [&](int32_t order) { return share.is_whole() ? sensing.any_active(order) : Gate{}; };

  embedding.zero();
  backend.for_each(share.total(), ops::Fill<int32_t>{horizons.data(), sensing.max_order()});
  if (signal.first_order > 0) walk.step();
  if (project_first) signal.features.multiply(parameters.input_weights(), sensing.inputs, Precision::tensor);

  for (int32_t order = 1; sensing.goes_on(share, order); ++order) {
    signal.monitor.report("smoothing", order - 1, sensing.max_order());
    const Gate gate = gate_at(order);
    if (project_first) {
      std::swap(sensing.inputs, inputs_before);
      propagate(backend, {signal.filter, inputs_before, sensing.inputs, needed(order), gate});
    } else if (!takes_features) {
      walk.multiply(parameters.input_weights(), sensing.inputs, gate);
    }
    sensing.sense(order, takes_features ? walk.stored() : sensing.inputs, takes_features && signal.packed);
    backend.for_each(nodes, ops::RelaxHorizons{signal.filter, sensing.orders.data(), order, sensing.max_order(),
                                               gate_at(order + 1), horizons.data(), horizons_next.data()});
    share.spread(horizons_next.data());
    std::swap(horizons, horizons_next);
    walk.step({.computed = needed(order + 1),
               .gate = gate,
               .mixture = embedding,
               .weights = sensing.weight_column(),
               .mixed = {sensing.orders.data(), order}});
  }
  Swept swept{std::move(embedding), share.joined(std::move(sensing.orders)).download()};
  for (int32_t& order : swept.orders) order += signal.first_order - 1;
  return swept;
}

MatrixBuffer sweep_stored(Backend& backend, std::span<const MatrixBuffer> layers, const SensorParameters& parameters) {
  const int64_t nodes = layers.front().view().rows;
  Sensing sensing(backend, nodes, parameters);
  const MatrixBuffer layer(backend, nodes, parameters.input_weights().rows);
  MatrixBuffer embedding(backend, nodes, layer.view().cols);
  embedding.zero();
  for (int32_t order = 1; sensing.goes_on(Share(backend, nodes), order); ++order) {
    unpack(backend, layers[order - 1], nullptr, layer);
    backend.multiply({.a = layer,
                      .b = parameters.input_weights(),
                      .out = sensing.inputs,
                      .precision = Precision::tensor,
                      .gate = sensing.any_active(order)});
    sensing.weights.zero();
    sensing.sense(order);
    backend.for_each(embedding, ops::AddScaledRows{layer, sensing.weights.data(), embedding});
  }
  return embedding;
}

double sweep_bytes(const Backend& backend, double nodes, double cols, const SensorOptions& sensor, bool packed,
                   bool projects) {
  const double hidden = sensor.hidden;
  const double inputs = matrix_bytes(backend, nodes, sensor.cell == Cell::gru ? 3 * hidden : hidden);
  return walk_bytes(backend, nodes, cols, packed) + matrix_bytes(backend, nodes, cols) +
         (projects                                   ? 2
          : can_sense_features(backend, whole(cols)) ? 0
                                                     : 1) *
             inputs +
         matrix_bytes(backend, nodes, hidden) + 28 * nodes;
}

}  // namespace smoothcut
