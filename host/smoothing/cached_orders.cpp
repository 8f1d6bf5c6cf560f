#include "host/nodes/rows.hpp"
#include "host/smoothing/orders.hpp"
#include "host/smoothing/walk.hpp"

namespace smoothcut {
namespace {

class MultipliedProjection final : public Projection {
 public:
  MultipliedProjection(Backend& backend, ConstMatrix stack, int64_t nodes, int64_t cols, int32_t stage_orders,
                       Precision precision)
      : Projection(backend, nodes, cols, stage_orders),
        backend_(backend),
        stack_(stack),
        nodes_(nodes),
        precision_(precision) {}

  ConstMatrix forward(ConstMatrix weights, const Stage& stage) override {
    backend_.multiply(
        {.a = rows(stage), .b = weights, .out = gradient(stage), .precision = precision_, .gate = stage.active});
    return gradient(stage);
  }

  void backward(const Stage& stage, const int32_t* orders, Matrix out) override {
    const Matrix d = gradient(stage);
    if (stage.last() * nodes_ == stack_.rows) backend_.for_each(out, ops::FillMatrix{out, 0});
    if (orders != nullptr) backend_.for_each(d, ops::ZeroMaskedRows{d, nodes_, {orders, stage.first + 1}});
    backend_.multiply({.a = rows(stage),
                       .b = d,
                       .out = out,
                       .transpose_a = true,
                       .accumulate = true,
                       .precision = precision_,
                       .gate = stage.active});
  }

 private:
  ConstMatrix rows(const Stage& stage) const {
    return stack_.row_range((stage.first - 1) * nodes_, stage.orders * nodes_);
  }

  Backend& backend_;
  ConstMatrix stack_;
  int64_t nodes_;
  Precision precision_;
};

class CachedOrders final : public Orders {
 public:
  CachedOrders(Backend& backend, MatrixBuffer stack, int32_t count)
      : Orders(stack.view().rows / count, stack.view().cols, count), backend_(backend), stack_(std::move(stack)) {}

  std::unique_ptr<Projection> projection(int64_t cols, int32_t stage_orders, Precision precision) const override {
    return std::make_unique<MultipliedProjection>(backend_, stack_, nodes(), cols, stage_orders, precision);
  }

  ConstMatrix stored() const override { return stack_; }

  void mix(const ops::Halting& halting, Matrix embedding) const override {
    backend_.for_each(embedding, ops::MixLayers{halting, stack_, embedding});
  }

  void overlaps(const int32_t* orders, ConstMatrix rows, Matrix out) const override {
    backend_.reduce(nodes() * count(), width(), ops::LayerOverlaps{rows, stack_, orders, out});
  }

  void for_each_slice(const std::function<void(int64_t, ConstMatrix)>& visit) const override { visit(0, stack_); }

 private:
  Backend& backend_;
  MatrixBuffer stack_;
};

}  // namespace

std::unique_ptr<Orders> cached_orders(Backend& backend, MatrixBuffer stack, int32_t count) {
  return std::make_unique<CachedOrders>(backend, std::move(stack), count);
}

MatrixBuffer sample_orders(const Signal& signal, int32_t count, int64_t rows, uint64_t seed) {
  Backend& backend = signal.backend;
  const Buffer<int32_t> sample =
      sample_rows(backend, signal.share().total(), rows, {seed, ops::Purpose::training_sample});
  MatrixBuffer stack(backend, count * rows, signal.width());
  if (signal.packed) {
    Walk walk(signal);
    for (int32_t layer = 0; layer < count; ++layer) {
      signal.monitor.report("preparing", layer, count);
      if (layer + signal.first_order > 0) walk.step();
      walk.gather_nodes(sample, stack.view().layer(layer, rows));
    }
    return stack;
  }
  const Buffer<int32_t> held = signal.share().rows_of(sample);
  signal.walk_slices(signal.slice_width(2), count, [&](int64_t first, int32_t order, Matrix smooth, Matrix /*next*/) {
    signal.monitor.report("preparing", first * count + order * smooth.cols, signal.width() * count);
    const Matrix out = stack.view().layer(order - 1, rows).col_range(first, smooth.cols);
    backend.for_each(out, ops::GatherRows{smooth, held.data(), out});
    signal.share().sum(out);
    return false;
  });
  return stack;
}

}  // namespace smoothcut
