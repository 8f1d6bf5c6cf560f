// Sparse times dense, fused with Horner's addend or with the sweep's weighted accumulation and row masks.
//
// A thread owns four words (four columns, or eight if packed) of one row, or of one segment of a hub, and gathers them
// from every neighbour with 16-byte loads, several in flight. Threads of one row are adjacent, so their gathers
// coalesce and their reads of the row's entries are broadcasts. Hub segments come first in the grid; the last thread to
// finish one of a hub's segments adds them all up in a fixed order. The grid's layers are column slices, which run one
// after another. Speed is bound by the gathers: from L2 if a slice of the input fits there, and otherwise from device
// memory.
#include "kernels/cuda/launch.cuh"

namespace smoothcut::gpu {
namespace {

// Four packed words hold eight values.
struct Halves {
  float4 low;
  float4 high;
};

using gpu::add_scaled;
SMOOTHCUT_DEVICE void add_scaled(Halves& sum, float weight, float4 words) {
  add_scaled(sum.low, weight,
             {ops::low_value(words.x), ops::low_value(words.y), ops::low_value(words.z), ops::low_value(words.w)});
  add_scaled(sum.high, weight,
             {ops::high_value(words.x), ops::high_value(words.y), ops::high_value(words.z), ops::high_value(words.w)});
}

SMOOTHCUT_DEVICE void add_partial(float4& sum, const float4* partial) { add_scaled(sum, 1, __ldcg(partial)); }
SMOOTHCUT_DEVICE void add_partial(Halves& sum, const Halves* partial) {
  add_partial(sum.low, &partial->low);
  add_partial(sum.high, &partial->high);
}

// The sum over entries first, first + Ways, ... of a run, for four words.
template <class Sum, int InFlight, int Ways = 1>
SMOOTHCUT_DEVICE Sum gather(const Propagation& step, int64_t begin, int32_t length, int32_t column, int32_t first = 0) {
  const int32_t* indices = step.matrix.indices + begin;
  const float* values = step.matrix.values + begin;
  const float* in = step.in.data + column;
  const auto stride = static_cast<uint32_t>(step.in.stride);
  Sum sum{};
#pragma unroll 1  // More loads in flight would spill registers.
  for (int32_t e = first; e < length; e += InFlight * Ways) {
    float4 rows[InFlight] = {};
    float weights[InFlight] = {};
#pragma unroll
    for (int32_t i = 0; i < InFlight; ++i) {
      if (e + i * Ways < length) {
        weights[i] = values[e + i * Ways];
        rows[i] = load<float4>(in + uint64_t{static_cast<uint32_t>(indices[e + i * Ways])} * stride);
      }
    }
#pragma unroll
    for (int32_t i = 0; i < InFlight; ++i) add_scaled(sum, weights[i], rows[i]);
  }
  return sum;
}

SMOOTHCUT_DEVICE float4 addend(const Propagation& step, int64_t row, int32_t column) {
  return step.addend.data != nullptr && step.added(row) ? load<float4>(&step.addend(row, column)) : float4{};
}

SMOOTHCUT_DEVICE void mix(const Propagation& step, int64_t row, int64_t column, float4 values) {
  if (column >= step.mixture.cols) return;
  auto mixture = load<float4>(&step.mixture(row, column));
  add_scaled(mixture, step.weights(row, 0), values);
  store(&step.mixture(row, column), mixture);
}

template <class Sum>
SMOOTHCUT_DEVICE void add_to_mixture(const Propagation& step, int64_t row, int32_t column) {
  if (step.mixture.data == nullptr || !step.mixed(row)) return;
  const auto words = load<float4>(&step.in(row, column));
  if constexpr (std::is_same_v<Sum, Halves>) {
    Halves values{};
    add_scaled(values, 1, words);
    mix(step, row, column, values.low);
    mix(step, row, column + step.in.cols, values.high);
  } else {
    mix(step, row, column, words);
  }
}

SMOOTHCUT_DEVICE void finish(const Propagation& step, int64_t row, int32_t column, float4 sum) {
  add_scaled(sum, 1, addend(step, row, column));
  store(&step.out(row, column), sum);
}
SMOOTHCUT_DEVICE void finish(const Propagation& step, int64_t row, int32_t column, const Halves& sum) {
  store(&step.out(row, column),
        float4{ops::packed_word(sum.low.x, sum.high.x), ops::packed_word(sum.low.y, sum.high.y),
               ops::packed_word(sum.low.z, sum.high.z), ops::packed_word(sum.low.w, sum.high.w)});
}

// A hub's sum is left to its segments.
template <class Sum, int InFlight>
SMOOTHCUT_DEVICE void whole_row(const Propagation& step, int64_t row, int32_t column) {
  const int64_t begin = step.matrix.offsets[row];
  const int64_t length = step.matrix.offsets[row + 1] - begin;
  if (step.gate.closed()) return;
  if (length <= step.matrix.hub_length && step.computed(row)) {
    finish(step, row, column, gather<Sum, InFlight>(step, begin, static_cast<int32_t>(length), column));
  }
  add_to_mixture<Sum>(step, row, column);
}

template <class Sum>
struct PropagateKernel {
  static constexpr int kThreads = 256;
  static constexpr int kResidentBlocks = std::is_same_v<Sum, Halves> ? 6 : 8;
  static constexpr int kInFlight = 2;  // More would cost resident warps, which hide latency as well.
  Propagation step;
  int32_t vectors;        // In a row.
  int32_t slice_vectors;  // In a slice of a row.
  Sum* partials;          // Segments x vectors.
  int32_t* counters;      // Laid out alike.

  SMOOTHCUT_DEVICE void hub_segment(int64_t index, int32_t vector) const {
    const HubSegment segment = step.matrix.segments[index];
    if (step.gate.closed() || !step.computed(segment.row)) return;
    partials[index * vectors + vector] = gather<Sum, kInFlight>(step, segment.begin, segment.length, 4 * vector);
    const int64_t first = int64_t{segment.first} * vectors + vector;
    if (!arrives_last(&counters[first], segment.count)) return;
    Sum sum{};
#pragma unroll 2
    for (int64_t s = 0; s < segment.count; ++s) add_partial(sum, &partials[first + s * vectors]);
    finish(step, segment.row, 4 * vector, sum);
  }

  SMOOTHCUT_DEVICE void operator()() const {
    const int64_t task = quotient(item_index(), slice_vectors);
    const auto vector = static_cast<int32_t>(item_index() - task * slice_vectors + int64_t{blockIdx.y} * slice_vectors);
    const int64_t row = task - step.matrix.segment_count;
    if (row >= step.matrix.rows || vector >= vectors) return;
    if (row < 0) {
      hub_segment(task, vector);
    } else {
      whole_row<Sum, kInFlight>(step, step.matrix.scheduled(row), 4 * vector);
    }
  }
};

// A small product takes as long as its longest chain of dependent loads, and the fences between a hub's segments
// would be most of that. Here a warp takes 16 columns of a row and splits its entries eight ways. It does so for
// the hubs, or for every row if even that does not fill the device.
template <bool SplitsAll>
struct SmallPropagateKernel {
  static constexpr int kThreads = 256;
  static constexpr int kResidentBlocks = SplitsAll ? 4 : 6;
  static constexpr int kInFlight = SplitsAll ? 8 : 4;
  static constexpr int kWays = 8;
  static constexpr int kVectors = kWarp / kWays;
  Propagation step;
  int32_t vectors;

  SMOOTHCUT_HD int64_t parts() const { return ceil_div(vectors, kVectors); }
  SMOOTHCUT_HD int64_t split_threads() const {
    return (SplitsAll ? step.matrix.rows : step.matrix.segment_count) * parts() * kWarp;
  }
  SMOOTHCUT_HD int64_t threads() const { return split_threads() + (SplitsAll ? 0 : step.matrix.rows * vectors); }

  SMOOTHCUT_DEVICE void split_row(int64_t row, int64_t part) const {
    const auto column = static_cast<int32_t>(4 * (part * kVectors + lane_index() % kVectors));
    const int way = lane_index() / kVectors;
    const bool writes = way == 0 && column < step.out.cols;
    const int64_t begin = step.matrix.offsets[row];
    const auto length = static_cast<int32_t>(column < step.out.cols ? step.matrix.offsets[row + 1] - begin : 0);
    if (step.gate.closed()) return;
    if (step.computed(row)) {
      float4 sum = writes ? addend(step, row, column) : float4{};
      add_scaled(sum, 1, gather<float4, kInFlight, kWays>(step, begin, length, column, way));
#pragma unroll
      for (int lanes = kVectors; lanes < kWarp; lanes *= 2) {
        add_scaled(sum, 1,
                   {__shfl_xor_sync(kAllLanes, sum.x, lanes), __shfl_xor_sync(kAllLanes, sum.y, lanes),
                    __shfl_xor_sync(kAllLanes, sum.z, lanes), __shfl_xor_sync(kAllLanes, sum.w, lanes)});
      }
      if (writes) store(&step.out(row, column), sum);
    }
    if (SplitsAll && writes) add_to_mixture<float4>(step, row, column);
  }

  SMOOTHCUT_DEVICE void operator()() const {
    if (item_index() >= threads()) return;
    if (const int64_t item = item_index() - split_threads(); !SplitsAll && item >= 0) {
      const int64_t row = quotient(item, vectors);
      whole_row<float4, kInFlight>(step, row, static_cast<int32_t>(4 * (item - row * vectors)));
      return;
    }
    const int64_t task = quotient(item_index() / kWarp, parts());
    const int64_t part = item_index() / kWarp - task * parts();
    if (SplitsAll) {
      split_row(task, part);
    } else if (const HubSegment segment = step.matrix.segments[task]; segment.first == task) {
      split_row(segment.row, part);
    }
  }
};

// Slices read the entries again for each slice, but let the gathers hit L2. That pays when rows are gathered often.
int32_t slice_vectors(const Propagation& step, int32_t vectors, int64_t l2_bytes) {
  const int64_t fitting = l2_bytes * 5 / 8 / (greater<int64_t>(step.in.rows, 1) * 16) / 8 * 8;
  if (fitting == 0 || fitting >= vectors || step.matrix.entries < 24 * step.in.rows) return vectors;
  return static_cast<int32_t>(round_up(ceil_div(vectors, ceil_div(vectors, fitting)), 8));
}

template <class Sum>
void launch_large(Context& context, const Propagation& step, int32_t vectors) {
  const int32_t slice = slice_vectors(step, vectors, context.runtime().properties().l2_bytes);
  const int64_t partials = step.matrix.segment_count * vectors;
  launch_items(context, (step.matrix.segment_count + step.matrix.rows) * slice,
               PropagateKernel<Sum>{step, vectors, slice, context.workspace<Sum>(partials), context.counters(partials)},
               ceil_div(vectors, slice));
}

}  // namespace

// Each segment of a hub has a partial sum for each column, and a counter for every four. Packed rows are padded most.
int64_t propagation_scratch(int64_t rows, int64_t entries, int64_t cols) {
  return most_hub_segments(rows, entries) * round_up(cols, 16) * 5;
}

void propagate(Context& context, const Propagation& step) {
  const DeviceProperties& device = context.runtime().properties();
  const Csr& matrix = step.matrix;
  const auto vectors = static_cast<int32_t>(ceil_div(step.out.cols, 4));
  if (vectors == 0) return;
  const int64_t resident = int64_t{2048} * device.multiprocessors;
  if (step.packed) {
    launch_large<Halves>(context, step, vectors);
  } else if (matrix.longest_row > 1024 || matrix.entries > resident / 4) {
    launch_large<float4>(context, step, vectors);
  } else if (const SmallPropagateKernel<true> kernel{step, vectors}; kernel.threads() <= resident) {
    launch_items(context, kernel.threads(), kernel);
  } else {
    const SmallPropagateKernel<false> wide{step, vectors};
    launch_items(context, wide.threads(), wide);
  }
}

}  // namespace smoothcut::gpu
