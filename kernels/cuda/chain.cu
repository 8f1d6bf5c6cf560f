// A chain of propagations on a small graph, in one launch.
//
// Columns do not mix, so a block takes four columns of all rows through every step, in shared memory, and blocks never
// wait for each other. A thread sums a row, and a warp a hub. Speed is bound by reading the entries, which every block
// does in every step.
#include "kernels/cuda/launch.cuh"

namespace smoothcut::gpu {
namespace {

// Beyond this, one block's pass over the entries takes longer than the launches that it spares.
constexpr int64_t kMostEntries = 32'768;

struct ChainKernel {
  static constexpr int kThreads = 512;
  static constexpr int kResidentBlocks = 2;
  Chain chain;

  SMOOTHCUT_DEVICE int64_t column() const { return 4 * int64_t{blockIdx.x}; }

  // The sum over entries first, first + ways, ... of a row.
  SMOOTHCUT_DEVICE float4 gather(const float4* in, int32_t row, int32_t first, int32_t ways) const {
    const Csr& matrix = chain.matrix;
    const auto end = static_cast<int32_t>(matrix.offsets[row + 1]);
    float4 sum{};
#pragma unroll 4
    for (auto e = static_cast<int32_t>(matrix.offsets[row]) + first; e < end; e += ways)
      add_scaled(sum, matrix.values[e], in[matrix.indices[e]]);
    return sum;
  }

  SMOOTHCUT_DEVICE void finish(int32_t step, int32_t row, float4 sum, float4* out) const {
    if (chain.backward && chain.added(step)(row)) add_scaled(sum, 1, load<float4>(&chain.layer(step)(row, column())));
    out[row] = sum;
    if (!chain.backward || step == chain.steps() - 1) store(&chain.out(step)(row, column()), sum);
  }

  SMOOTHCUT_DEVICE void operator()() const {
    if (chain.gate.closed()) return;
    const Csr& matrix = chain.matrix;
    const auto rows = static_cast<int32_t>(matrix.rows);
    const auto thread = static_cast<int32_t>(threadIdx.x);
    auto* layers = shared_memory<float4>();
    for (int32_t row = thread; row < rows; row += kThreads) layers[row] = load<float4>(&chain.in(0)(row, column()));
    for (int32_t step = 0; step < chain.steps(); ++step) {
      __syncthreads();
      const float4* in = layers + step % 2 * rows;
      float4* out = layers + (step + 1) % 2 * rows;
      for (int32_t index = warp_index(); index < matrix.segment_count; index += kThreads / kWarp) {
        const HubSegment hub = matrix.segments[index];
        if (hub.first != index) continue;
        const float4 part = gather(in, hub.row, lane_index(), kWarp);
        const float4 sum{across_warp(part.x), across_warp(part.y), across_warp(part.z), across_warp(part.w)};
        if (lane_index() == 0) finish(step, hub.row, sum, out);
      }
      for (int32_t row = thread; row < rows; row += kThreads) {
        if (matrix.offsets[row + 1] - matrix.offsets[row] <= matrix.hub_length)
          finish(step, row, gather(in, row, 0, 1), out);
      }
    }
  }
};

}  // namespace

bool propagate_in_one_launch(Context& context, const Chain& chain) {
  const int64_t bytes = 2 * chain.matrix.rows * int64_t{sizeof(float4)};
  if (bytes > context.runtime().properties().shared_bytes || chain.matrix.entries > kMostEntries) return false;
  launch(context, {.blocks = ceil_div(chain.layers.cols, 4), .threads = ChainKernel::kThreads, .shared_bytes = bytes},
         ChainKernel{chain});
  return true;
}

}  // namespace smoothcut::gpu
