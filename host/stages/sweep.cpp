#include "host/stages/sweep.hpp"

namespace smoothcut {

Swept sweep(const Signal& signal, const SensorParameters& parameters, bool project_first) {
  // Work behind a closed gate costs only its launch, so the host looks at the count just now and then.
  constexpr int32_t kOrdersPerLook = 8;
  Backend& backend = signal.backend;
  const int64_t nodes = signal.nodes();
  const SensorShape shape = parameters.shape(nodes, 1, false);
  const auto kernels = backend.make_sensor(shape);
  kernels->load(parameters.cell());

  MatrixBuffer embedding(backend, nodes, signal.width());
  MatrixBuffer smooth = signal.features.dense_copy();
  MatrixBuffer smooth_next(backend, nodes, signal.width());
  MatrixBuffer inputs(backend, nodes, shape.columns());
  MatrixBuffer inputs_before(backend, project_first ? nodes : 0, shape.columns());
  const Buffer<float> weights(backend, nodes);
  const Buffer<float> spent(backend, nodes);
  const Buffer<int32_t> orders(backend, nodes);
  const Buffer<int32_t> active(backend, nodes);
  const Buffer<int32_t> counts(backend, shape.max_order + 2);  // Of the nodes that are active at each order.
  Buffer<int32_t> horizons(backend, nodes);
  Buffer<int32_t> horizons_next(backend, nodes);
  const Matrix weight_column{weights.data(), nodes, 1, 1};

  embedding.zero();
  backend.for_each(nodes, ops::Fill<int32_t>{orders.data(), shape.max_order});
  backend.for_each(nodes, ops::Fill<int32_t>{horizons.data(), shape.max_order});
  backend.select(nodes, {}, active.data(), counts.data() + 1);
  if (signal.first_order == 0) {
    std::swap(smooth, smooth_next);
  } else {
    backend.propagate({signal.filter, smooth, smooth_next});
  }
  if (project_first) signal.features.multiply(parameters.input_weights(), inputs, Precision::tensor);

  for (int32_t order = 1; order <= shape.max_order; ++order) {
    signal.monitor.report("smoothing", order - 1, shape.max_order);
    if (order % kOrdersPerLook == 0 && counts.download(order, 1).front() == 0) break;
    const Gate gate{counts.data() + order};
    std::swap(smooth, smooth_next);
    if (project_first) {
      std::swap(inputs, inputs_before);
      backend.propagate({signal.filter, inputs_before, inputs, {horizons.data(), order}, gate});
    } else {
      backend.multiply(
          {.a = smooth, .b = parameters.input_weights(), .out = inputs, .precision = Precision::tensor, .gate = gate});
    }
    kernels->forward({{order, 1, active.data(), gate}, inputs, weight_column, orders.data(), spent.data()});

    backend.select(nodes, {orders.data(), order + 1}, active.data(), counts.data() + order + 1);
    backend.for_each(nodes, ops::RelaxHorizons{signal.filter,
                                               orders.data(),
                                               order,
                                               shape.max_order,
                                               {counts.data() + order + 1},
                                               horizons.data(),
                                               horizons_next.data()});
    std::swap(horizons, horizons_next);
    backend.propagate({.matrix = signal.filter,
                       .in = smooth,
                       .out = smooth_next,
                       .computed = {horizons.data(), order + 1},
                       .gate = gate,
                       .mixture = embedding,
                       .weights = weight_column,
                       .mixed = {orders.data(), order}});
  }
  Swept swept{std::move(embedding), orders.download()};
  for (int32_t& order : swept.orders) order += signal.first_order - 1;
  return swept;
}

}  // namespace smoothcut
