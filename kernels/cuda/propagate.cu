// Sparse times dense, fused with Horner's addend or with the sweep's weighted accumulation and row masks.
//
// A thread owns four columns of one row, or of one segment of a hub, and gathers them from every neighbour with
// 16-byte loads, several in flight. Threads of one row are adjacent, so their gathers coalesce and their reads of
// the row's entries are broadcasts. Hub segments come first in the grid; the last thread to finish one of a hub's
// segments adds them all up in a fixed order. The grid's layers are column slices, which run one after another.
// Speed is bound by the gathers: from L2 if a slice of the input fits there, and otherwise from device memory.
#include "kernels/cuda/launch.cuh"

namespace smoothcut::gpu {
namespace {

SMOOTHCUT_DEVICE void add_scaled(float4& sum, float weight, float4 value) {
  sum.x += weight * value.x;
  sum.y += weight * value.y;
  sum.z += weight * value.z;
  sum.w += weight * value.w;
}

template <int InFlight, int Resident>
struct PropagateKernel {
  static constexpr int kThreads = 256;
  static constexpr int kResidentBlocks = Resident;
  Propagation step;
  int32_t vectors;        // In a row.
  int32_t slice_vectors;  // In a slice of a row.
  float4* partials;       // Segments x vectors.
  int32_t* counters;      // Laid out alike.

  SMOOTHCUT_DEVICE float4 gather(int64_t begin, int32_t length, int32_t column) const {
    const int32_t* indices = step.matrix.indices + begin;
    const float* values = step.matrix.values + begin;
    const float* in = step.in.data + column;
    const auto stride = static_cast<uint32_t>(step.in.stride);
    float4 sum{};
    for (int32_t e = 0; e < length; e += InFlight) {
      float4 rows[InFlight] = {};
      float weights[InFlight] = {};
#pragma unroll
      for (int32_t i = 0; i < InFlight; ++i) {
        if (e + i < length) {
          weights[i] = values[e + i];
          rows[i] = load<float4>(in + uint64_t{static_cast<uint32_t>(indices[e + i])} * stride);
        }
      }
#pragma unroll
      for (int32_t i = 0; i < InFlight; ++i) add_scaled(sum, weights[i], rows[i]);
    }
    return sum;
  }

  SMOOTHCUT_DEVICE void finish(int64_t row, int32_t column, float4 sum) const {
    if (step.addend.data != nullptr && step.added(row)) add_scaled(sum, 1, load<float4>(&step.addend(row, column)));
    store(&step.out(row, column), sum);
  }

  SMOOTHCUT_DEVICE void hub_segment(int64_t index, int32_t vector) const {
    const HubSegment segment = step.matrix.segments[index];
    if (!step.computed(segment.row)) return;
    partials[index * vectors + vector] = gather(segment.begin, segment.length, 4 * vector);
    const int64_t first = int64_t{segment.first} * vectors + vector;
    if (!arrives_last(&counters[first], segment.count)) return;
    float4 sum{};
#pragma unroll 4
    for (int64_t s = 0; s < segment.count; ++s) add_scaled(sum, 1, __ldcg(&partials[first + s * vectors]));
    finish(segment.row, 4 * vector, sum);
  }

  SMOOTHCUT_DEVICE void whole_row(int64_t row, int32_t column) const {
    const int64_t begin = step.matrix.offsets[row];
    const int64_t length = step.matrix.offsets[row + 1] - begin;
    if (length <= step.matrix.hub_length && step.computed(row)) {
      finish(row, column, gather(begin, static_cast<int32_t>(length), column));
    }
    if (step.mixture.data != nullptr && step.mixed(row)) {
      auto mixture = load<float4>(&step.mixture(row, column));
      add_scaled(mixture, step.weights(row, 0), load<float4>(&step.in(row, column)));
      store(&step.mixture(row, column), mixture);
    }
  }

  SMOOTHCUT_DEVICE void operator()() const {
    const int64_t task = quotient(item_index(), slice_vectors);
    const auto vector = static_cast<int32_t>(item_index() - task * slice_vectors + int64_t{blockIdx.y} * slice_vectors);
    const int64_t row = task - step.matrix.segment_count;
    if (row >= step.matrix.rows || vector >= vectors || step.gate.closed()) return;
    if (row < 0) {
      hub_segment(task, vector);
    } else {
      whole_row(row, 4 * vector);
    }
  }
};

// Narrower slices read the entries again for each slice, but let the gathers hit L2.
int32_t slice_vectors(const Propagation& step, int32_t vectors, int64_t l2_bytes) {
  if (getenv("SC_SLICE")) return lesser(vectors, atoi(getenv("SC_SLICE")));
  const int64_t fitting = l2_bytes * 5 / 8 / (greater<int64_t>(step.in.rows, 1) * 16) / 8 * 8;
  if (fitting == 0 || fitting >= vectors) return vectors;
  return static_cast<int32_t>(round_up(ceil_div(vectors, ceil_div(vectors, fitting)), 8));
}

}  // namespace

void propagate(Context& context, const Propagation& step) {
  const auto vectors = static_cast<int32_t>(ceil_div(step.out.cols, 4));
  if (vectors == 0) return;
  const int32_t slice = slice_vectors(step, vectors, context.runtime().properties().l2_bytes);
  const int64_t partials = step.matrix.segment_count * vectors;
  const auto go = [&]<class K>(K*) {
  launch_items(context, (step.matrix.segment_count + step.matrix.rows) * slice,
               K{step, vectors, slice, context.workspace<float4>(partials), context.counters(partials)},
               ceil_div(vectors, slice));};
  const int variant = getenv("SC_PROP") ? atoi(getenv("SC_PROP")) : 0;
  if (variant == 0) go((PropagateKernel<4, 6>*)nullptr);
  if (variant == 1) go((PropagateKernel<8, 4>*)nullptr);
  if (variant == 2) go((PropagateKernel<2, 8>*)nullptr);
  if (variant == 3) go((PropagateKernel<4, 5>*)nullptr);
}

}  // namespace smoothcut::gpu
