// The sum over pairs, a panel at a time: dot products on tensor cores, one pass that turns them into float16
// coefficients, and two more tensor-core products that add to the sums of the panel's rows and of its columns.
//
// The norms are those of the rounded points, so a distance is exact for points that were moved by a part in 2,000.
// Pairs too close for that are found again by their mark and worked out in float32. Speed is bound by the products.
#include "kernels/cuda/launch.cuh"

namespace smoothcut::gpu {
namespace {

// Keeps small carried values out of float16's subnormal range.
constexpr float kCarriedScale = 16384;

// A warp for each row.
struct RoundRowsKernel {
  static constexpr int kThreads = 128;
  static constexpr int kResidentBlocks = 1;
  ConstMatrix in;
  float scale;
  HalfMatrix out;
  float* squares;  // Optional.

  SMOOTHCUT_DEVICE void operator()() const {
    const int64_t row = item_index() / kWarp;
    if (row >= in.rows) return;
    float square = 0;
    for (int64_t j = 2 * int64_t{lane_index()}; j < out.stride; j += int64_t{2} * kWarp) {
      const uint32_t pair =
          Half::pack(j < in.cols ? scale * in(row, j) : 0, j + 1 < in.cols ? scale * in(row, j + 1) : 0);
      store(&out(row, j), pair);
      const float2 rounded = Half::unpack(pair);
      square += rounded.x * rounded.x + rounded.y * rounded.y;
    }
    square = across_warp(square);
    if (squares != nullptr && lane_index() == 0) squares[row] = square;
  }
};

struct PanelWork {
  PairPanel panel;
  PairSet pairs;
  const float* weights;
  const float* squares;
  Matrix dots;
  HalfMatrix coefficients;
  int32_t* has_near;  // For each row of the panel, then for each column.
};

// A thread takes four columns down a band of rows, so that what belongs to the columns stays in registers.
template <class Function>
struct CoefficientKernel {
  static constexpr int kThreads = 128;
  static constexpr int kResidentBlocks = 8;
  static constexpr int kBand = 32;
  PanelWork work;
  Function function;
  double* values;  // One for each warp.

  SMOOTHCUT_DEVICE float band(int64_t column) const {
    const PairPanel& panel = work.panel;
    float squares[4];
    float weights[4];
    int32_t groups[4];
    int32_t points[4];  // Beyond the panel -1, which pairs with nothing.
#pragma unroll
    for (int e = 0; e < 4; ++e) {
      const int64_t j = panel.first_col + lesser(column + e, panel.cols - 1);
      squares[e] = work.squares[j];
      weights[e] = work.weights[j];
      groups[e] = work.pairs.groups[j];
      points[e] = column + e < panel.cols ? static_cast<int32_t>(j) : -1;
    }
    float total = 0;
    for (int64_t first = int64_t{blockIdx.y} * kBand; first < lesser(panel.rows, int64_t{blockIdx.y + 1} * kBand);
         first += 4) {
      float4 loaded[4];
#pragma unroll
      for (int r = 0; r < 4; ++r) loaded[r] = load<float4>(&work.dots(lesser(first + r, panel.rows - 1), column));
#pragma unroll
      for (int r = 0; r < 4; ++r) {
        if (first + r >= panel.rows) break;
        const auto i = static_cast<int32_t>(panel.first_row + first + r);
        const float square = work.squares[i];
        const int32_t group = work.pairs.groups[i];
        float terms[4] = {loaded[r].x, loaded[r].y, loaded[r].z, loaded[r].w};
        float value = 0;
#pragma unroll
        for (int e = 0; e < 4; ++e) {
          const ops::PairTerm term =
              work.pairs(i, group, points[e], groups[e]) ? function(terms[e], square + squares[e]) : ops::PairTerm{};
          terms[e] = term.coefficient;
          value += weights[e] * term.value;
          if (Function::kMarksNearPairs && ops::bits_of(terms[e]) == ops::bits_of(ops::kNearPair)) {
            atomicOr(&work.has_near[first + r], 1);
            atomicOr(&work.has_near[panel.rows + column + e], 1);
          }
        }
        total += work.weights[i] * value;
        store(&work.coefficients(first + r, column),
              uint2{Half::pack(terms[0], terms[1]), Half::pack(terms[2], terms[3])});
      }
    }
    return total;
  }

  SMOOTHCUT_DEVICE void operator()() const {
    const int64_t column = 4 * item_index();
    const float total = across_warp(column < work.panel.cols ? band(column) : 0);
    if (lane_index() == 0) values[(int64_t{blockIdx.y} * gridDim.x * kThreads + item_index()) / kWarp] += total;
  }
};

// A warp takes one row of the panel, or one column, and adds its near pairs to that point's sums in order.
struct NearPairKernel {
  static constexpr int kThreads = 128;
  static constexpr int kResidentBlocks = 1;
  PanelWork work;
  bool by_rows;
  ConstMatrix points;
  Matrix sums;
  double* values;  // One for each row.

  SMOOTHCUT_DEVICE float add(int64_t i, int64_t j) const {
    float square = 0;
    for (int64_t k = lane_index(); k < points.cols; k += kWarp)
      square += (points(i, k) - points(j, k)) * (points(i, k) - points(j, k));
    square = across_warp(square);
    if (square == 0) return 0;
    const float factor = work.weights[j] / sqrtf(square);
    for (int64_t k = lane_index(); k < points.cols; k += kWarp) sums(i, k) -= factor * (points(i, k) - points(j, k));
    return factor * square;
  }

  SMOOTHCUT_DEVICE void operator()() const {
    constexpr uint16_t kMark = 0x8000;
    const PairPanel& panel = work.panel;
    const int64_t line = item_index() / kWarp;
    if (line >= (by_rows ? panel.rows : panel.cols)) return;
    int32_t* flag = &work.has_near[by_rows ? line : panel.rows + line];
    if (__shfl_sync(kAllLanes, lane_index() == 0 ? *flag : 0, 0) == 0) return;
    const int64_t own = line + (by_rows ? panel.first_row : panel.first_col);
    const int64_t others = by_rows ? panel.cols : panel.rows;
    double total = 0;
    for (int64_t first = 0; first < others; first += kWarp) {
      const int64_t at = first + lane_index();
      const bool near = at < others && (by_rows ? work.coefficients(line, at) : work.coefficients(at, line)) == kMark;
      for (unsigned found = __ballot_sync(kAllLanes, near); found != 0; found &= found - 1) {
        total += add(own, (by_rows ? panel.first_col : panel.first_row) + first + __ffs(static_cast<int>(found)) - 1);
      }
    }
    if (lane_index() != 0) return;
    *flag = 0;
    if (by_rows) values[line] += work.weights[own] * total;
  }
};

struct HalfBuffer {
  Buffer<uint16_t> storage;
  HalfMatrix view;

  HalfBuffer(Backend& backend, int64_t rows, int64_t cols)
      : storage(backend, rows * round_up(cols, 64)), view{storage.data(), rows, cols, round_up(cols, 64)} {}
};

template <class Function>
double sum_with(Context& context, const PairSum& job, const Function& function) {
  using Kernel = CoefficientKernel<Function>;
  Backend& backend = context.backend();
  const int64_t count = job.points.rows;
  const int64_t rows = job.most_rows();
  const int64_t cols = job.most_cols();
  // cuBLAS's fast kernels want multiples of eight; the extra columns are zeros, and add to the padding of the sums.
  const HalfBuffer points(backend, count, round_up(job.points.cols, 8));
  const HalfBuffer carried(backend, count, round_up(job.carried.cols, 8));
  const Matrix sums = job.sums.col_range(0, carried.view.cols);
  const HalfBuffer coefficients(backend, rows, cols);
  // A thread loads four columns, also where the panel ends among them.
  const auto dots = Buffer<float>::zeros(backend, rows * coefficients.view.stride);
  const Buffer<float> squares(backend, count);
  const auto has_near = Buffer<int32_t>::zeros(backend, rows + cols);
  const int64_t warps = ceil_div(rows, Kernel::kBand) * round_up(ceil_div(cols, 4), Kernel::kThreads) / kWarp;
  const auto values = Buffer<double>::zeros(backend, greater(warps, rows));
  launch_items(context, count * kWarp, RoundRowsKernel{job.points, 1, points.view, squares.data()});
  launch_items(context, count * kWarp, RoundRowsKernel{job.carried, kCarriedScale, carried.view, nullptr});

  for (const PairPanel& panel : job.panels) {
    job.between_panels();
    const PanelWork work{panel,
                         job.pairs,
                         job.weights,
                         squares.data(),
                         {dots.data(), panel.rows, panel.cols, coefficients.view.stride},
                         coefficients.view.row_range(0, panel.rows).col_range(0, panel.cols),
                         has_near.data()};
    const auto of_rows = [&](auto matrix) { return matrix.row_range(panel.first_row, panel.rows); };
    const auto of_cols = [&](auto matrix) { return matrix.row_range(panel.first_col, panel.cols); };
    context.runtime().gemm(
        {.a = of_rows(points.view), .b = of_cols(points.view), .out = work.dots, .transpose_b = true}, 1);
    launch_items(context, ceil_div(panel.cols, 4), Kernel{work, function, values.data()},
                 ceil_div(panel.rows, Kernel::kBand));
    context.runtime().gemm(
        {.a = work.coefficients, .b = of_cols(carried.view), .out = of_rows(sums), .accumulate = true},
        1 / kCarriedScale);
    context.runtime().gemm({.a = work.coefficients,
                            .b = of_rows(carried.view),
                            .out = of_cols(sums),
                            .transpose_a = true,
                            .accumulate = true},
                           1 / kCarriedScale);
    if (Function::kMarksNearPairs) {
      launch_items(context, panel.rows * kWarp, NearPairKernel{work, true, job.points, job.sums, values.data()});
      launch_items(context, panel.cols * kWarp, NearPairKernel{work, false, job.points, job.sums, values.data()});
    }
  }
  double total = 0;
  for (const double value : values.download()) total += value;
  return total;
}

}  // namespace

// An entry of a panel has a dot product, a coefficient, and a share of its warp's value.
int64_t pair_scratch(const PairShape& shape) {
  const int64_t entries = shape.panel_rows * round_up(shape.panel_cols, 64);
  return shape.points * (2 * round_up(shape.cols, 64) + 2 * round_up(shape.carried_cols, 64) + 4) + 6 * entries +
         entries / 512 + 16 * (shape.panel_rows + shape.panel_cols);
}

double sum_pairs(Context& context, const PairSum& job) {
  return std::visit([&](const auto& function) { return sum_with(context, job, function); }, job.function);
}

}  // namespace smoothcut::gpu
