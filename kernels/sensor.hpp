// The part of the seam that runs the recurrent sensor.
#pragma once

#include "kernels/views.hpp"

namespace smoothcut {

inline constexpr int32_t kHiddenMultiple = 16;
inline constexpr int32_t kMaxHidden = 256;
inline constexpr int32_t kMaxOrder = 256;

/// The cell's parameters are one vector: the recurrent matrix (hidden x columns), the bias (columns), the halting
/// head (hidden) and the halting bias. Columns are [reset | keep | candidate], or the candidate alone for an RNN.
struct SensorShape {
  int64_t nodes = 0;
  int32_t hidden = 0;  ///< A multiple of kHiddenMultiple.
  bool gated = true;
  int32_t max_order = 0;
  int32_t stage_orders = 0;  ///< The length of every stage but perhaps the last.
  bool trainable = true;     ///< Whether forward passes keep what backward passes need.
  /// If not zero, the inputs are Y_t itself, of so many columns, and only active nodes are multiplied by W. Then W lies
  /// just before the cell's parameters, and its gradient just before theirs.
  int32_t features = 0;

  SMOOTHCUT_HD int32_t gates() const { return gated ? 3 : 1; }
  SMOOTHCUT_HD int64_t columns() const { return int64_t{gates()} * hidden; }
  SMOOTHCUT_HD int64_t bias_offset() const { return hidden * columns(); }
  SMOOTHCUT_HD int64_t head_offset() const { return bias_offset() + columns(); }
  SMOOTHCUT_HD int64_t halt_bias_offset() const { return head_offset() + hidden; }
  SMOOTHCUT_HD int64_t parameters() const { return halt_bias_offset() + 1; }
  SMOOTHCUT_HD int64_t stages() const { return ceil_div(max_order, stage_orders); }
};

/// A run of orders that nodes go through without leaving the kernel. Halted nodes are dropped between stages.
struct Stage {
  int32_t first = 1;  ///< Orders count from 1.
  int32_t orders = 0;
  const int32_t* nodes = nullptr;  ///< Those that are active at `first`, ascending.
  Gate active;                     ///< How many they are.

  SMOOTHCUT_HD int32_t last() const { return first + orders - 1; }
};

struct SensorForward {
  Stage stage;
  ConstMatrix inputs;   ///< Y_t W, one layer of all nodes for each order of the stage.
  Matrix weights;       ///< Out: nodes x the stage's orders. Entries after a node's halting order are left alone.
  int32_t* orders;      ///< The largest order while a node is active, then its halting order.
  float* spent;         ///< Each node's total weight so far. The first stage does not read it.
  bool packed = false;  ///< Whether inputs that are Y_t itself are packed, as ops/packing.hpp says.
};

struct SensorBackward {
  Stage stage;
  const int32_t* orders;
  ConstMatrix logit_gradient;  ///< Nodes x the stage's orders.
  Matrix input_gradient;       ///< Out, laid out as the inputs. Only rows before a node's halting order are written.
  ConstMatrix inputs{};        ///< In place of that, if they are Y_t itself.
};

/// Holds the cell's state and the tape. An epoch is `load`, `forward` over all stages, `backward` over all stages
/// from the last, and `collect`.
class SensorKernels {
 public:
  virtual ~SensorKernels() = default;
  virtual void load(const float* parameters) = 0;
  virtual void forward(const SensorForward& pass) = 0;
  virtual void backward(const SensorBackward& pass) = 0;
  virtual void collect(float* gradient) = 0;
};

}  // namespace smoothcut
