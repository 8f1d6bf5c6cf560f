#include <algorithm>

#include "host/smoothing/orders.hpp"

namespace smoothcut {
namespace {

class PropagatedProjection final : public Projection {
 public:
  PropagatedProjection(const Signal& signal, int32_t count, int64_t cols, int32_t stage_orders, Precision precision)
      : Projection(signal.backend, signal.nodes(), cols, stage_orders),
        signal_(signal),
        count_(count),
        stage_orders_(stage_orders),
        precision_(precision),
        carried_(signal.backend, 2 * signal.nodes(), cols) {}

  ConstMatrix forward(ConstMatrix weights, const Stage& stage) override {
    if (stage.first == 1) signal_.features.multiply(weights, carried(0), precision_);
    signal_.backend.propagate_chain({.matrix = signal_.filter,
                                     .layers = gradient(stage),
                                     .before = stage.first == 1 ? carried(0) : layer(stage_orders_ - 1),
                                     .gate = stage.active});
    return gradient(stage);
  }

  // G is symmetric, so by Horner's rule sum_t Y_t^T D_t = X^T G (D_1 + G (D_2 + ...)).
  void backward(const Stage& stage, const int32_t* orders, Matrix out) override {
    Backend& backend = signal_.backend;
    if (stage.last() == count_) carried_.zero();
    backend.propagate_chain({.matrix = signal_.filter,
                             .layers = gradient(stage),
                             .carried = carried_,
                             .first = stage.first,
                             .backward = true,
                             .orders = orders,
                             .gate = stage.active});
    if (stage.first > 1) return;
    backend.propagate({signal_.filter, carried(1), carried(0)});
    signal_.features.multiply_transposed(carried(0), out, precision_);
  }

 private:
  Matrix carried(int32_t order) const { return carried_.view().layer(order % 2, signal_.nodes()); }

  Signal signal_;
  int32_t count_;
  int32_t stage_orders_;
  Precision precision_;
  MatrixBuffer carried_;
};

class ProjectedOrders final : public Orders {
 public:
  ProjectedOrders(const Signal& signal, int32_t count)
      : Orders(signal.nodes(), signal.width(), count), signal_(signal) {}

  std::unique_ptr<Projection> projection(int64_t cols, int32_t stage_orders, Precision precision) const override {
    return std::make_unique<PropagatedProjection>(signal_, count(), cols, stage_orders, precision);
  }

  bool can_be_recorded() const override { return signal_.features.is_resident(); }

  void mix(const ops::Halting& halting, Matrix embedding) const override {
    Backend& backend = signal_.backend;
    const int32_t last = deepest(halting.orders);
    backend.for_each(embedding, ops::FillMatrix{embedding, 0});
    signal_.walk_slices(signal_.slice_width(3), last, [&](int64_t first, int32_t order, Matrix smooth, Matrix next) {
      backend.propagate({.matrix = signal_.filter,
                         .in = smooth,
                         .out = next,
                         .computed = order == last ? RowMask{halting.orders, last + 1} : RowMask{},
                         .mixture = embedding.col_range(first, smooth.cols),
                         .weights = halting.weights.col_range(order - 1, 1),
                         .mixed = {halting.orders, order}});
      return true;
    });
  }

  void overlaps(const int32_t* orders, ConstMatrix rows, Matrix out) const override {
    Backend& backend = signal_.backend;
    backend.for_each(out, ops::FillMatrix{out, 0});
    signal_.walk_slices(
        signal_.slice_width(3), deepest(orders), [&](int64_t first, int32_t order, Matrix smooth, Matrix) {
          backend.reduce(nodes(), smooth.cols,
                         ops::AddOverlaps{
                             rows.col_range(first, smooth.cols), smooth, {orders, order}, out.col_range(order - 1, 1)});
          return false;
        });
  }

  void for_each_slice(const std::function<void(int64_t, ConstMatrix)>& visit) const override {
    const int64_t slice_width = signal_.slice_width(count());
    const MatrixBuffer storage(signal_.backend, (count() + 1) * nodes(), slice_width);
    for (int64_t first = 0; first < width(); first += slice_width) {
      signal_.monitor.report("preparing", first, width());
      const Matrix stack = storage.view().col_range(0, std::min(slice_width, width() - first));
      signal_.features.copy_columns(first, stack.layer(0, nodes()));
      for (int32_t order = 1; order <= count(); ++order) {
        signal_.backend.propagate({signal_.filter, stack.layer(order - 1, nodes()), stack.layer(order, nodes())});
      }
      visit(first, stack.row_range(nodes(), count() * nodes()));
    }
  }

 private:
  int32_t deepest(const int32_t* orders) const { return std::ranges::max(download(signal_.backend, orders, nodes())); }

  Signal signal_;
};

}  // namespace

std::unique_ptr<Orders> projected_orders(const Signal& signal, int32_t count) {
  return std::make_unique<ProjectedOrders>(signal, count);
}

}  // namespace smoothcut
