// Each node's Gram matrix over orders, in full precision.
//
// A block takes one node. It brings 32 features of every order into shared memory, transposed, and each thread
// adds them to a 4 x 4 block of the matrix. Speed is bound by shared-memory reads: two for 16 multiply-adds.
#include "kernels/cuda/launch.cuh"

namespace smoothcut::gpu {
namespace {

constexpr int kDepth = 32;

struct NodeGramKernel {
  static constexpr int kThreads = 128;
  static constexpr int kResidentBlocks = 8;
  ConstMatrix stack;
  Matrix grams;
  int32_t side;  // Blocks of four orders.

  SMOOTHCUT_HD int32_t pitch() const { return 4 * (side | 1); }

  SMOOTHCUT_DEVICE void operator()() const {
    auto* tile = shared_memory<float>();
    const int64_t orders = grams.cols;
    const int64_t node = blockIdx.x;
    const auto block = static_cast<int32_t>(blockIdx.y * kThreads + threadIdx.x);
    const int32_t t0 = 4 * lesser(block / side, side - 1);
    const int32_t u0 = 4 * (block % side);
    float sums[4][4] = {};
    for (int64_t first = 0; first < stack.cols; first += kDepth) {
      const int64_t feature = first + lane_index();
#pragma unroll 5
      for (int32_t t = warp_index(); t < 4 * side; t += kThreads / kWarp) {
        tile[lane_index() * pitch() + t] =
            t < orders && feature < stack.cols ? stack(t * int64_t{gridDim.x} + node, feature) : 0;
      }
      __syncthreads();
#pragma unroll 8
      for (int32_t j = 0; j < kDepth; ++j) {
        const auto a = load<float4>(&tile[j * pitch() + t0]);
        const auto b = load<float4>(&tile[j * pitch() + u0]);
        const float left[4] = {a.x, a.y, a.z, a.w};
        const float right[4] = {b.x, b.y, b.z, b.w};
#pragma unroll
        for (int e = 0; e < 16; ++e) sums[e / 4][e % 4] += left[e / 4] * right[e % 4];
      }
      __syncthreads();  // The tile is free again.
    }
    if (block >= side * side) return;
#pragma unroll
    for (int e = 0; e < 16; ++e) {
      if (t0 + e / 4 < orders && u0 + e % 4 < orders)
        grams(node * orders + t0 + e / 4, u0 + e % 4) += sums[e / 4][e % 4];
    }
  }
};

}  // namespace

void add_node_grams(Context& context, ConstMatrix stack, Matrix grams) {
  const NodeGramKernel kernel{stack, grams, static_cast<int32_t>(ceil_div(grams.cols, 4))};
  launch(context,
         {.blocks = grams.rows / grams.cols,
          .threads = NodeGramKernel::kThreads,
          .shared_bytes = int64_t{kDepth} * kernel.pitch() * 4,
          .layers = ceil_div(int64_t{kernel.side} * kernel.side, NodeGramKernel::kThreads)},
         kernel);
}

}  // namespace smoothcut::gpu
