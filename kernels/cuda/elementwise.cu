// Runs the light operations: a thread for each item of a map, and a warp for each piece of a reduction.
#include <algorithm>

#include "kernels/cuda/launch.cuh"

namespace smoothcut::gpu {
namespace {

// Starting a block costs more than moving its few bytes, so in a large map each thread takes several items.
template <class Op>
struct MapKernel {
  static constexpr int kThreads = 128;
  static constexpr int kResidentBlocks = 1;
  Op op;
  int64_t items;
  int64_t cols;
  int32_t items_per_thread;

  SMOOTHCUT_DEVICE void operator()() const {
    const int64_t first = int64_t{blockIdx.x} * kThreads * items_per_thread + threadIdx.x;
    for (int64_t item = first; item < lesser(items, first + int64_t{kThreads} * items_per_thread); item += kThreads) {
      const int64_t row = quotient(item, cols);
      ops::apply(op, row, item - row * cols);
    }
  }
};

// The warp that finishes a segment's last piece combines all its pieces, always in the same order.
template <class Op>
struct ReduceKernel {
  static constexpr int kThreads = 128;
  static constexpr int kResidentBlocks = 1;
  using Term = ops::TermOf<Op>;
  Op op;
  int64_t segments;
  int64_t length;
  int64_t pieces;
  int64_t piece_length;
  Term* partials;
  int32_t* counters;

  SMOOTHCUT_DEVICE void operator()() const {
    const int64_t piece = quotient(item_index() / kWarp, segments);
    const int64_t segment = item_index() / kWarp - piece * segments;
    if (piece >= pieces) return;
    Term total = 0;
    const int64_t end = lesser(length, (piece + 1) * piece_length);
#pragma unroll 4
    for (int64_t i = piece * piece_length + lane_index(); i < end; i += kWarp)
      total = ops::combine(total, op.term(segment, i));
    total = across_warp(total);
    if (pieces > 1) {
      int last = 0;
      if (lane_index() == 0) {
        partials[segment * pieces + piece] = total;
        last = arrives_last(&counters[segment], pieces) ? 1 : 0;
      }
      __syncwarp();
      if (__shfl_sync(kAllLanes, last, 0) == 0) return;
      total = 0;
      const volatile Term* theirs = &partials[segment * pieces];
      for (int64_t i = lane_index(); i < pieces; i += kWarp) total = ops::combine(total, Term{theirs[i]});
      total = across_warp(total);
    }
    if (lane_index() == 0) op.finish(segment, total);
  }
};

template <class Op>
void launch_reduction(Context& context, int64_t segments, int64_t length, const Op& op) {
  const int64_t warps = int64_t{context.runtime().properties().multiprocessors} * 64;
  const int64_t pieces = std::max<int64_t>(1, std::min({length / 256, warps / segments, int64_t{2048}}));
  const int64_t shared_segments = pieces > 1 ? segments : 0;
  launch_items(context, segments * pieces * kWarp,
               ReduceKernel<Op>{op, segments, length, pieces, round_up(ceil_div(length, pieces), kWarp),
                                context.workspace<ops::TermOf<Op>>(shared_segments * pieces),
                                context.counters(shared_segments)});
}

}  // namespace

void for_each(Context& context, int64_t rows, int64_t cols, const ops::Map& op) {
  const int64_t items = rows * cols;
  const int64_t resident = int64_t{context.runtime().properties().multiprocessors} * 2048;
  const auto each = static_cast<int32_t>(std::clamp<int64_t>(items / resident, 1, 8));
  std::visit(
      [&]<class Op>(const Op& chosen) {
        launch_items(context, ceil_div(items, each), MapKernel<Op>{chosen, items, cols, each});
      },
      op);
}

void reduce(Context& context, int64_t segments, int64_t length, const ops::Reduction& op) {
  if (segments > 0) std::visit([&](const auto& chosen) { launch_reduction(context, segments, length, chosen); }, op);
}

}  // namespace smoothcut::gpu
