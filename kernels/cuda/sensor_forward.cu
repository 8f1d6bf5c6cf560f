// Takes a tile of nodes through a stage: recurrent products, gates, halting head and halting rule in one kernel.
//
// The state stays in registers, and the block leaves as soon as all its nodes have halted. Speed is bound by
// streaming the recurrent weights from cache once for each order.
#include "kernels/cuda/sensor_tile.cuh"

namespace smoothcut::gpu {
namespace {

template <bool Gated>
struct ForwardKernel {
  static constexpr int kThreads = kSensorThreads;
  static constexpr int kResidentBlocks = 1;
  static constexpr int kGates = Gated ? 3 : 1;
  SensorLayout layout;
  SensorForward pass;

  SMOOTHCUT_DEVICE Units inputs(const int32_t (&nodes)[4], unsigned active, int32_t step, int gate) const {
    const int column = gate * layout.shape.hidden + first_unit();
    Units x{};
#pragma unroll
    for (int slot = 0; slot < 4; ++slot) {
      if ((active >> tile_node(slot) & 1U) != 0) {
        set_slot(x, slot, load<float2>(&pass.inputs(step * layout.shape.nodes + nodes[slot], column)));
      }
    }
    return x;
  }

  SMOOTHCUT_DEVICE Units bias(int gate) const {
    const auto b =
        load<float2>(layout.parameters + layout.shape.bias_offset() + gate * layout.shape.hidden + first_unit());
    return {{b.x, b.x, b.y, b.y, b.x, b.x, b.y, b.y}};
  }

  // Each warp's part of head . state, for every node.
  SMOOTHCUT_DEVICE void share_logits(float* logits, const Units& state) const {
    const auto head = load<float2>(layout.parameters + layout.shape.head_offset() + first_unit());
#pragma unroll
    for (int slot = 0; slot < 4; ++slot) {
      float part = get_slot(state, slot).x * head.x + get_slot(state, slot).y * head.y;
#pragma unroll
      for (int lanes = 4; lanes < kWarp; lanes *= 2) part += __shfl_xor_sync(kAllLanes, part, lanes);
      if (lane_index() < 4) logits[warp_index() * kTileNodes + tile_node(slot)] = part;
    }
  }

  SMOOTHCUT_DEVICE void operator()() const {
    const Stage& stage = pass.stage;
    if (int64_t{blockIdx.x} * kTileNodes >= *stage.active.count) return;
    auto* shared_state = shared_memory<uint32_t>();
    uint32_t* shared_gated = shared_state + layout.operand_words();
    auto* logits = reinterpret_cast<float*>(shared_gated + layout.operand_words());

    // Every warp applies the halting rule to all nodes, one in each of its first lanes; the first warp writes.
    const int32_t own_node = lane_index() < kTileNodes ? node_at(stage, lane_index()) : -1;
    bool own_active = own_node >= 0;
    float spent = own_active && stage.first > 1 ? pass.spent[own_node] : 0;
    const float halt_bias = layout.parameters[layout.shape.halt_bias_offset()];
    unsigned active = __ballot_sync(kAllLanes, own_active);

    int32_t nodes[4];
    Units state{};
#pragma unroll
    for (int slot = 0; slot < 4; ++slot) {
      nodes[slot] = __shfl_sync(kAllLanes, own_node, tile_node(slot));
      if (nodes[slot] >= 0 && stage.first > 1)
        set_slot(state, slot, load<float2>(&layout.state(nodes[slot], first_unit())));
    }
    if (Gated) layout.share<Half>(shared_state, state);
    __syncthreads();

    for (int32_t step = 0; step < stage.orders && active != 0; ++step) {
      const int32_t order = stage.first + step;
      Units input[kGates];
      Units gates[kGates];
#pragma unroll
      for (int gate = 0; gate < kGates; ++gate) {
        input[gate] = inputs(nodes, active, step, gate);
        gates[gate] = bias(gate);
      }
      Units gated = state;
      if constexpr (Gated) {
        layout.multiply<Half, 2>(layout.forward_weights, 0, shared_state, gates);
#pragma unroll
        for (int e = 0; e < 8; ++e) {
          gates[0].at[e] = ops::sigmoid(gates[0].at[e] + input[0].at[e]);
          gates[1].at[e] = ops::sigmoid(gates[1].at[e] + input[1].at[e]);
          gated.at[e] *= gates[0].at[e];
        }
      }
      layout.share<Half>(shared_gated, gated);
      __syncthreads();  // reset * state is complete.

      Units& candidate = gates[kGates - 1];
      layout.multiply<Half, 1>(layout.forward_weights, kGates - 1, shared_gated, &candidate);
      const uint4 previous = pack<Half>(state);
#pragma unroll
      for (int e = 0; e < 8; ++e) {
        candidate.at[e] = ops::hyperbolic_tangent(candidate.at[e] + input[kGates - 1].at[e]);
        state.at[e] = ops::next_state(state.at[e], Gated ? gates[kGates / 2].at[e] : 0, candidate.at[e]);
      }
      if (Gated) layout.share<Half>(shared_state, state);
      share_logits(logits, state);
      if (layout.shape.trainable) {
        uint4* record = layout.record(order, blockIdx.x) + threadIdx.x;
#pragma unroll
        for (int gate = 0; gate < kGates; ++gate) record[gate * layout.slot_words()] = pack<Half>(gates[gate]);
        record[kGates * layout.slot_words()] = previous;
      }
      __syncthreads();  // The state and the logits are complete.

      if (own_active) {
        float logit = halt_bias;
        for (int32_t warp = 0; warp < layout.warps; ++warp) logit += logits[warp * kTileNodes + lane_index()];
        const ops::HaltingStep halting = ops::halting_step(logit, spent, order == layout.shape.max_order);
        spent += halting.weight;
        own_active = !halting.halts;
        if (warp_index() == 0) {
          pass.weights(own_node, step) = halting.weight;
          pass.spent[own_node] = spent;
          if (halting.halts) pass.orders[own_node] = order;
        }
      }
      active = __ballot_sync(kAllLanes, own_active);
    }

#pragma unroll
    for (int slot = 0; slot < 4; ++slot) {
      if ((active >> tile_node(slot) & 1U) != 0) store(&layout.state(nodes[slot], first_unit()), get_slot(state, slot));
    }
  }
};

}  // namespace

void sensor_forward(Context& context, const SensorLayout& layout, const SensorForward& pass) {
  const Grid grid{.blocks = layout.tiles,
                  .threads = layout.warps * kWarp,
                  .shared_bytes = int64_t{4} * (2 * layout.operand_words() + layout.warps * kTileNodes)};
  if (layout.shape.gated) {
    launch(context, grid, ForwardKernel<true>{layout, pass});
  } else {
    launch(context, grid, ForwardKernel<false>{layout, pass});
  }
}

}  // namespace smoothcut::gpu
