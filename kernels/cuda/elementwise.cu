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

// The block model's steps give a thread all the clusters of a node. So that warps still read and write whole sectors, a
// block first copies its nodes' rows into shared memory, where they lie an odd number of banks apart.
template <class Op>
struct NodeRowsKernel {
  static constexpr int kThreads = 128;
  static constexpr int kResidentBlocks = 1;
  static constexpr bool kUpdates = std::is_same_v<Op, ops::UpdateBeliefs>;
  static constexpr int64_t kTiles = kUpdates ? 3 : 2;
  Op op;
  int64_t sources;
  int64_t nodes;
  int32_t height;  // Nodes for each block.

  SMOOTHCUT_DEVICE void copy(ConstMatrix from, Matrix to) const {
    const auto cols = static_cast<int32_t>(from.cols);
    for (auto item = static_cast<int32_t>(threadIdx.x); item < from.rows * cols; item += kThreads)
      to(item / cols, item % cols) = from(item / cols, item % cols);
  }

  SMOOTHCUT_DEVICE void operator()() const {
    const int64_t first = int64_t{blockIdx.x} * height;
    const int64_t count = lesser<int64_t>(height, nodes - first);
    const auto staged = [&](int64_t tile, ConstMatrix all) {
      const Matrix rows{shared_memory<float>() + tile * height * (all.cols | 1), all.rows, all.cols, all.cols | 1};
      copy(all.row_range(first, count), rows);
      return rows;
    };
    Op local = op;
    local.likelihoods.by_features = staged(0, op.likelihoods.by_features);
    local.likelihoods.by_edges = staged(1, op.likelihoods.by_edges);
    local.likelihoods.degrees += first;
    local.labels += first;
    if constexpr (kUpdates) {
      local.beliefs = staged(2, op.beliefs);
    } else {
      local.out += first;
    }
    __syncthreads();
    for (int64_t source = 0; source < sources && threadIdx.x < count; ++source) ops::apply(local, source, threadIdx.x);
    if constexpr (kUpdates) {
      __syncthreads();
      copy(local.beliefs.row_range(0, count), op.beliefs.row_range(first, count));
    }
  }
};

// Returns false if not even a warp's rows fit.
template <class Op>
bool launch_on_node_rows(Context& context, int64_t sources, int64_t nodes, const Op& op) {
  using Kernel = NodeRowsKernel<Op>;
  constexpr int64_t kSharedBytes = 48 << 10;
  const int64_t bytes = Kernel::kTiles * (op.likelihoods.by_edges.cols | 1) * int64_t{sizeof(float)};
  const int64_t height = std::min<int64_t>(Kernel::kThreads, kSharedBytes / bytes / kWarp * kWarp);
  if (height == 0) return false;
  launch(context, {.blocks = ceil_div(nodes, height), .threads = Kernel::kThreads, .shared_bytes = height * bytes},
         Kernel{op, sources, nodes, static_cast<int32_t>(height)});
  return true;
}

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
        if constexpr (std::is_same_v<Op, ops::UpdateBeliefs> || std::is_same_v<Op, ops::ExplainNodes>) {
          if (launch_on_node_rows(context, rows, cols, chosen)) return;
        }
        launch_items(context, ceil_div(items, each), MapKernel<Op>{chosen, items, cols, each});
      },
      op);
}

void reduce(Context& context, int64_t segments, int64_t length, const ops::Reduction& op) {
  if (segments > 0) std::visit([&](const auto& chosen) { launch_reduction(context, segments, length, chosen); }, op);
}

}  // namespace smoothcut::gpu
