#include "host/smoothing/walk.hpp"

#include "host/nodes/bytes.hpp"

namespace smoothcut {

Walk::Walk(const Signal& signal)
    : signal_(signal),
      current_(signal.backend, signal.nodes(),
               signal.packed ? packed_words(signal.backend, signal.width()) : signal.width()),
      spare_(signal.backend, signal.nodes(), current_.view().cols) {
  Backend& backend = signal.backend;
  const Directions& directions = signal.directions;
  if (!signal.packed && directions.shift == nullptr) {
    signal.features.copy_columns(0, current_);
    return;
  }
  signal.features.for_each_block([&](int64_t first, ConstMatrix block) {
    const Matrix rows = current_.view().row_range(first, block.rows);
    if (directions.shift == nullptr) {
      backend.for_each(rows, ops::PackRows{block, rows});
      return;
    }
    const MatrixBuffer wide(backend, signal.packed ? block.rows : 0, signal.width());
    const Matrix turned = signal.packed ? wide : rows;
    backend.multiply({.a = block, .b = directions.matrix, .out = turned});
    backend.for_each(turned, ops::AddToRows{turned, directions.shift, -1});
    backend.for_each(turned, ops::KeepRows{turned, directions.described + first});
    if (signal.packed) backend.for_each(rows, ops::PackRows{turned, rows});
  });
}

void Walk::step(Propagation fused, bool only_mixes) {
  signal_.monitor.poll();
  fused.matrix = signal_.filter;
  fused.in = current_;
  fused.out = spare_;
  fused.packed = signal_.packed;
  if (only_mixes) return mix(signal_.backend, fused);
  propagate(signal_.backend, fused);
  std::swap(current_, spare_);
}

void Walk::gather(const int32_t* rows, Matrix out) const {
  if (signal_.packed) {
    unpack(signal_.backend, current_, rows, out);
  } else if (rows != nullptr) {
    signal_.backend.for_each(out, ops::GatherRows{current_, rows, out});
  } else {
    signal_.backend.for_each(out, ops::Copy{current_, out});
  }
}

void Walk::gather_nodes(const Buffer<int32_t>& nodes, Matrix out) const {
  if (signal_.share().is_whole()) return gather(nodes.data(), out);
  gather(signal_.share().rows_of(nodes).data(), out);
  signal_.share().sum(out);
}

void Walk::for_each_block(const BlockVisitor& visit) const {
  Backend& backend = signal_.backend;
  if (!signal_.packed) {
    smoothcut::for_each_block(backend, current_, visit);
    return;
  }
  const MatrixBuffer storage(backend, lesser(signal_.nodes(), block_rows(backend, current_.view().cols)),
                             signal_.width());
  smoothcut::for_each_block(backend, current_, [&](int64_t first, ConstMatrix words) {
    const Matrix rows = storage.view().row_range(0, words.rows);
    unpack(backend, words, nullptr, rows);
    visit(first, rows);
  });
}

void Walk::multiply(ConstMatrix weights, Matrix out, Gate gate) const {
  for_each_block([&](int64_t first, ConstMatrix rows) {
    signal_.backend.multiply({.a = rows,
                              .b = weights,
                              .out = out.row_range(first, rows.rows),
                              .precision = Precision::tensor,
                              .gate = gate});
  });
}

MatrixBuffer pack(Backend& backend, ConstMatrix rows) {
  MatrixBuffer words(backend, rows.rows, packed_words(backend, rows.cols));
  backend.for_each(words, ops::PackRows{rows, words});
  return words;
}

void unpack(Backend& backend, ConstMatrix words, const int32_t* rows, Matrix out) {
  backend.for_each(out.rows, lesser(words.cols, out.cols), ops::UnpackRows{words, rows, out});
}

MatrixBuffer mean_of_orders(const Signal& signal, int32_t last) {
  Backend& backend = signal.backend;
  Walk walk(signal);
  MatrixBuffer mean(backend, signal.nodes(), signal.width());
  mean.zero();
  const Buffer<float> weight(backend, std::vector{1 / static_cast<float>(last + 1)});
  for (int32_t order = 0; order <= last; ++order) {
    signal.monitor.report("smoothing", order, last + 1);
    walk.step({.mixture = mean, .weights = {.data = weight.data(), .rows = signal.nodes(), .cols = 1, .stride = 0}},
              order == last);
  }
  return mean;
}

double walk_bytes(const Backend& backend, double nodes, double cols, bool packed) {
  return packed ? 2 * packed_bytes(backend, nodes, cols) + block_bytes(backend, nodes, cols)
                : 2 * matrix_bytes(backend, nodes, cols);
}

}  // namespace smoothcut
