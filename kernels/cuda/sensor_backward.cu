// Takes a tile of nodes back through a stage. The equations are in kernels/ops/cell.hpp.
//
// A node that has halted has a zero gradient, so it needs no special case until its results are written. Speed is
// bound by streaming the recurrent weights from cache once for each order.
#include "kernels/cuda/sensor_tile.cuh"

namespace smoothcut::gpu {
namespace {

template <bool Gated>
struct BackwardKernel {
  static constexpr int kThreads = kSensorThreads;
  static constexpr int kResidentBlocks = 1;
  static constexpr int kGates = Gated ? 3 : 1;
  SensorLayout layout;
  SensorBackward pass;
  int32_t* steps;
  Matrix sums;

  // Sums over the four lanes that share a pair of units.
  SMOOTHCUT_DEVICE static float over_nodes(float value) {
    value += __shfl_xor_sync(kAllLanes, value, 1);
    return value + __shfl_xor_sync(kAllLanes, value, 2);
  }

  // Totals of the gates' biases and of the head, for the lane's two units.
  SMOOTHCUT_DEVICE void add_totals(const float (&totals)[kGates + 1][2], float halt_bias) const {
    float* row = sums.row(blockIdx.x);
#pragma unroll
    for (int e = 0; e < 2 * (kGates + 1); ++e) {
      const float total = over_nodes(totals[e / 2][e % 2]);
      if (lane_index() % 4 == 0) row[e / 2 * layout.shape.hidden + first_unit() + e % 2] += total;
    }
    halt_bias = over_nodes(halt_bias);
    if (threadIdx.x == 0) row[sums.cols - 1] += halt_bias;
  }

  SMOOTHCUT_DEVICE void operator()() const {
    const Stage& stage = pass.stage;
    const int32_t own_node = node_at(stage, lane_index() % kTileNodes);
    const int32_t own_order = own_node >= 0 ? pass.orders[own_node] : 0;
    int32_t longest = own_order;
#pragma unroll
    for (int lanes = 1; lanes < kTileNodes; lanes *= 2)
      longest = greater(longest, __shfl_xor_sync(kAllLanes, longest, lanes));
    const int32_t count = greater(0, lesser(stage.orders, longest - stage.first));
    if (threadIdx.x == 0) steps[blockIdx.x] = count;
    if (count == 0) return;

    auto* shared = shared_memory<uint32_t>();
    const auto operand = [&](int gate) { return shared + gate * layout.operand_words(); };
    const auto head = load<float2>(layout.parameters + layout.shape.head_offset() + first_unit());
    int32_t nodes[4];
    int32_t orders[4];
    Units d_state{};
#pragma unroll
    for (int slot = 0; slot < 4; ++slot) {
      nodes[slot] = __shfl_sync(kAllLanes, own_node, tile_node(slot));
      orders[slot] = __shfl_sync(kAllLanes, own_order, tile_node(slot));
      if (orders[slot] > stage.last() + 1)
        set_slot(d_state, slot, load<float2>(&layout.state(nodes[slot], first_unit())));
    }
    float totals[kGates + 1][2] = {};
    float d_halt_bias = 0;

    // An order's record and logit gradients are fetched while the order after it is worked on.
    uint4 fetched[kGates + 1];
    float d_logits[4];
    const auto fetch = [&](int32_t step) {
      const uint4* record = layout.record(stage.first + step, blockIdx.x) + threadIdx.x;
#pragma unroll
      for (int slot = 0; slot <= kGates; ++slot) fetched[slot] = record[slot * layout.slot_words()];
#pragma unroll
      for (int slot = 0; slot < 4; ++slot)
        d_logits[slot] = nodes[slot] >= 0 ? pass.logit_gradient(nodes[slot], step) : 0;
    };
    fetch(count - 1);

    for (int32_t step = count - 1; step >= 0; --step) {
      uint4* record = layout.record(stage.first + step, blockIdx.x) + threadIdx.x;
      const auto emit = [&](int gate, const Units& gradient) {
        layout.share<Bfloat>(operand(gate), gradient);
        record[gate * layout.slot_words()] = pack<Bfloat>(gradient);
#pragma unroll
        for (int slot = 0; slot < 4; ++slot) {
          const float2 pair = get_slot(gradient, slot);
          totals[gate][0] += pair.x;
          totals[gate][1] += pair.y;
          if (orders[slot] > stage.first + step) {
            store(&pass.input_gradient(step * layout.shape.nodes + nodes[slot],
                                       gate * layout.shape.hidden + first_unit()),
                  pair);
          }
        }
      };
      const uint4 packed_reset = fetched[0];
      const uint4 packed_previous = fetched[kGates];
      {
        const Units previous = unpack_halves(packed_previous);
        Units keep = Gated ? unpack_halves(fetched[1]) : Units{};
        Units candidate = unpack_halves(fetched[kGates - 1]);
        d_halt_bias += d_logits[0] + d_logits[1] + d_logits[2] + d_logits[3];
#pragma unroll
        for (int e = 0; e < 8; ++e) {
          const float d_logit = d_logits[slot_of(e)];
          const float d = d_state.at[e] + d_logit * (e / 2 % 2 == 0 ? head.x : head.y);
          const float z = keep.at[e];
          totals[kGates][e / 2 % 2] += d_logit * ops::next_state(previous.at[e], z, candidate.at[e]);
          d_state.at[e] = d * z;
          keep.at[e] = ops::keep_gradient(d, previous.at[e], z, candidate.at[e]);
          candidate.at[e] = ops::candidate_gradient(d, z, candidate.at[e]);
        }
        emit(kGates - 1, candidate);
        if constexpr (Gated) emit(1, keep);
        record[kGates * layout.slot_words()] = pack<Bfloat>(previous);
      }
      if (step > 0) fetch(step - 1);
      __syncthreads();  // The gradients of the candidate and of the keep gate are complete.

      if constexpr (Gated) {
        Units d_gated{};
        layout.multiply<Bfloat, 1>(layout.backward_weights, 2, operand(2), &d_gated);
        layout.multiply<Bfloat, 1>(layout.backward_weights, 1, operand(1), &d_state);
        Units reset = unpack_halves(packed_reset);
        Units gated = unpack_halves(packed_previous);
#pragma unroll
        for (int e = 0; e < 8; ++e) {
          const float r = reset.at[e];
          d_state.at[e] += d_gated.at[e] * r;
          reset.at[e] = ops::reset_gradient(d_gated.at[e], gated.at[e], r);
          gated.at[e] *= r;
        }
        emit(0, reset);
        record[(kGates + 1) * layout.slot_words()] = pack<Bfloat>(gated);
        __syncthreads();  // The reset gate's gradient is complete, and the other two are free.
      }
      layout.multiply<Bfloat, 1>(layout.backward_weights, 0, operand(0), &d_state);
      if constexpr (!Gated) __syncthreads();
    }

#pragma unroll
    for (int slot = 0; slot < 4; ++slot) {
      if (orders[slot] > stage.first) store(&layout.state(nodes[slot], first_unit()), get_slot(d_state, slot));
    }
    add_totals(totals, d_halt_bias);
  }
};

}  // namespace

void sensor_backward(Context& context, const SensorLayout& layout, const SensorBackward& pass, int32_t* steps,
                     Matrix sums) {
  const Grid grid{.blocks = layout.tiles,
                  .threads = layout.warps * kWarp,
                  .shared_bytes = int64_t{4} * layout.shape.gates() * layout.operand_words()};
  if (layout.shape.gated) {
    launch(context, grid, BackwardKernel<true>{layout, pass, steps, sums});
  } else {
    launch(context, grid, BackwardKernel<false>{layout, pass, steps, sums});
  }
}

}  // namespace smoothcut::gpu
