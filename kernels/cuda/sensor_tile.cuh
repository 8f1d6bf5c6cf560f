// How the sensor's kernels lay a tile of 16 nodes over a block.
//
// Warp w owns hidden units 16w ... 16w + 15 of every gate. With g = lane / 4 and q = lane % 4, a lane holds units
// 2g and 2g + 1 of those, for nodes 2q, 2q + 1, 2q + 8 and 2q + 9: the accumulators of two tensor-core products
// with the weights on the left. The same eight values, packed in pairs of nodes, are both a left and a right
// fragment of a product that sums over nodes, so the tape feeds the weight gradient with no transposition.
#pragma once

#include "kernels/cuda/launch.cuh"

namespace smoothcut::gpu {

inline constexpr int kTileNodes = 16;
inline constexpr int kSensorThreads = kMaxHidden / 16 * kWarp;

/// A lane's share of one gate: element e belongs to its node `slot_of(e)` and its unit `e / 2 % 2`.
struct Units {
  float at[8];
};

SMOOTHCUT_DEVICE constexpr int slot_of(int element) { return element / 4 * 2 + element % 2; }
SMOOTHCUT_DEVICE constexpr int element_of(int slot, int unit) { return slot / 2 * 4 + 2 * unit + slot % 2; }
SMOOTHCUT_DEVICE int tile_node(int slot) { return slot / 2 * 8 + 2 * (lane_index() % 4) + slot % 2; }
SMOOTHCUT_DEVICE int first_unit() { return 16 * warp_index() + 2 * (lane_index() / 4); }

SMOOTHCUT_DEVICE void set_slot(Units& units, int slot, float2 pair) {
  units.at[element_of(slot, 0)] = pair.x;
  units.at[element_of(slot, 1)] = pair.y;
}
SMOOTHCUT_DEVICE float2 get_slot(const Units& units, int slot) {
  return {units.at[element_of(slot, 0)], units.at[element_of(slot, 1)]};
}

template <class Format>
SMOOTHCUT_DEVICE uint4 pack(const Units& x) {
  return {Format::pack(x.at[0], x.at[1]), Format::pack(x.at[2], x.at[3]), Format::pack(x.at[4], x.at[5]),
          Format::pack(x.at[6], x.at[7])};
}
SMOOTHCUT_DEVICE Units unpack_halves(uint4 words) {
  const float2 a = Half::unpack(words.x);
  const float2 b = Half::unpack(words.y);
  const float2 c = Half::unpack(words.z);
  const float2 d = Half::unpack(words.w);
  return {{a.x, a.y, b.x, b.y, c.x, c.y, d.x, d.y}};
}

/// What the kernels of one sensor share.
struct SensorLayout {
  SensorShape shape;
  int32_t warps;
  int64_t tiles;
  const float* parameters;
  uint4* forward_weights;   ///< Left fragments of U^T in float16: gates x warps x depth steps x lanes.
  uint4* backward_weights;  ///< The same of U in bfloat16, whose range gradients need.
  uint4* tape;              ///< Orders x tiles x slots x warps x lanes.
  Matrix state;             ///< Between stages: the state going forward, its gradient going backward.

  // A record of the tape. Going forward it takes the gates and the previous state in float16. Going backward they
  // are replaced in bfloat16 by the gates' gradients and the state, and reset * state is added.
  SMOOTHCUT_HD int32_t state_slot() const { return shape.gates(); }
  SMOOTHCUT_HD int32_t slots() const { return shape.gated ? 5 : 2; }
  SMOOTHCUT_HD int32_t slot_words() const { return warps * kWarp; }
  SMOOTHCUT_HD uint4* record(int32_t order, int64_t tile) const {
    return tape + ((order - 1) * tiles + tile) * slots() * slot_words();
  }

  /// The 32-bit words to a node's row in shared memory; eight more than a multiple of 16 avoids bank conflicts.
  SMOOTHCUT_HD int32_t pitch() const { return 8 * (warps | 1); }
  SMOOTHCUT_HD int32_t operand_words() const { return kTileNodes * pitch(); }

  /// Publishes the lane's values to the block, as nodes x units.
  template <class Format>
  SMOOTHCUT_DEVICE void share(uint32_t* operand, const Units& x) const {
#pragma unroll
    for (int slot = 0; slot < 4; ++slot) {
      const float2 pair = get_slot(x, slot);
      operand[tile_node(slot) * pitch() + first_unit() / 2] = Format::pack(pair.x, pair.y);
    }
  }

  /// sums[i] += (the weights of gate `gate + i`) operand, for `Gates` gates.
  template <class Format, int Gates>
  SMOOTHCUT_DEVICE void multiply(const uint4* weights, int gate, const uint32_t* operand, Units* sums) const {
    const uint4* left = weights + (gate * warps + warp_index()) * slot_words() + lane_index();
    const uint32_t* right = operand + lane_index() / 4 * pitch() + 2 * (lane_index() % 4);
    constexpr int kBatch = Gates == 1 ? 7 : 4;  // Depth steps whose weights are in flight together.
    for (int32_t first = 0; first < warps; first += kBatch) {
      uint4 fragments[kBatch][Gates];
#pragma unroll
      for (int e = 0; e < kBatch * Gates; ++e) {
        const int32_t depth = first + e / Gates;
        fragments[e / Gates][e % Gates] =
            depth < warps ? left[e % Gates * warps * slot_words() + depth * kWarp] : uint4{};
      }
#pragma unroll
      for (int step = 0; step < kBatch; ++step) {
        if (first + step >= warps) break;
#pragma unroll
        for (int half = 0; half < 2; ++half) {
          const auto nodes = load<uint2>(right + 8 * half * pitch() + 8 * (first + step));
#pragma unroll
          for (int i = 0; i < Gates; ++i) Format::multiply_add(&sums[i].at[4 * half], fragments[step][i], nodes);
        }
      }
    }
  }
};

/// The node at a place in this block's tile, or -1 beyond the end of the list.
SMOOTHCUT_DEVICE int32_t node_at(const Stage& stage, int place) {
  const int64_t index = int64_t{blockIdx.x} * kTileNodes + place;
  return index < *stage.active.count ? stage.nodes[index] : -1;
}

void sensor_forward(Context& context, const SensorLayout& layout, const SensorForward& pass);
/// `steps` takes the number of orders with a gradient in each tile; `sums` has a row for each tile, to which the
/// gradients of the bias, the head and the halting bias are added.
void sensor_backward(Context& context, const SensorLayout& layout, const SensorBackward& pass, int32_t* steps,
                     Matrix sums);

}  // namespace smoothcut::gpu
