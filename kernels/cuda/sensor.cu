// Owns the sensor's tape, and holds the kernels at either end of an epoch: packing the recurrent weights, and
// summing their gradient.
#include "kernels/cuda/sensor_tile.cuh"

namespace smoothcut::gpu {
namespace {

// One thread for each lane of each left fragment. Rows g and g + 8 stand for units 2g and 2g + 1, and a lane's
// four depths for units 4q ... 4q + 3, which is how `SensorLayout::multiply` reads its operand.
struct PackWeightsKernel {
  static constexpr int kThreads = 128;
  static constexpr int kResidentBlocks = 1;
  SensorLayout layout;

  template <class Format>
  SMOOTHCUT_DEVICE static uint4 fragment(const float* origin, int64_t row_step, int64_t depth_step) {
    const auto pair = [&](int64_t row, int64_t depth) {
      const float* first = origin + row * row_step + depth * depth_step;
      return Format::pack(first[0], first[depth_step]);
    };
    return {pair(0, 0), pair(1, 0), pair(0, 2), pair(1, 2)};
  }

  SMOOTHCUT_DEVICE void operator()() const {
    const auto index = static_cast<int32_t>(item_index() / kWarp);
    const int64_t gate = index / layout.warps / layout.warps;
    if (gate >= layout.shape.gates()) return;
    const int64_t row = 16 * (index / layout.warps % layout.warps) + 2 * (lane_index() / 4);
    const int64_t depth = 16 * (index % layout.warps) + 4 * (lane_index() % 4);
    const int64_t columns = layout.shape.columns();
    const float* weights = layout.parameters + gate * layout.shape.hidden;
    layout.forward_weights[item_index()] = fragment<Half>(weights + depth * columns + row, 1, columns);
    if (layout.shape.trainable) {
      layout.backward_weights[item_index()] = fragment<Bfloat>(weights + row * columns + depth, columns, 1);
    }
  }
};

// dU = state^T gradient, summed over the tape's records straight from their fragments.
//
// A block takes every so-manyth tile of every stage, and up to seven groups of 16 columns of one gate; warp w takes
// rows 16w ... of those. Each block writes a partial sum of its own. Speed is bound by reading the tape.
struct RecurrentGradientKernel {
  static constexpr int kThreads = kSensorThreads;
  static constexpr int kResidentBlocks = 1;
  static constexpr int kGroups = 7;
  SensorLayout layout;
  const int32_t* steps;  // Stages x tiles.
  Matrix partials;

  SMOOTHCUT_HD int32_t parts() const { return static_cast<int32_t>(ceil_div(layout.warps, kGroups)); }

  SMOOTHCUT_DEVICE void operator()() const {
    const SensorShape& shape = layout.shape;
    const int32_t gate = static_cast<int32_t>(blockIdx.x) / parts();
    const int32_t first_group = static_cast<int32_t>(blockIdx.x) % parts() * kGroups;
    const int32_t groups = layout.warps - first_group;
    const int32_t left_slot = layout.state_slot() + (gate == 2 ? 1 : 0);
    float even[kGroups][4] = {};
    float odd[kGroups][4] = {};
    for (int64_t task = blockIdx.y; task < shape.stages() * layout.tiles; task += gridDim.y) {
      const int64_t stage = quotient(task, layout.tiles);
      const int32_t count = steps[task];
#pragma unroll 2
      for (int32_t step = 0; step < count; ++step) {
        const uint4* record =
            layout.record(static_cast<int32_t>(stage * shape.stage_orders + step + 1), task - stage * layout.tiles);
        const uint4 left = record[left_slot * layout.slot_words() + threadIdx.x];
        const uint4* gradients = record + gate * layout.slot_words() + first_group * kWarp + lane_index();
        uint4 right[kGroups];
#pragma unroll
        for (int group = 0; group < kGroups; ++group)
          right[group] = group < groups ? gradients[group * kWarp] : uint4{};
#pragma unroll
        for (int group = 0; group < kGroups; ++group) {
          if (group >= groups) break;
          Bfloat::multiply_add(even[group], left, {right[group].x, right[group].z});
          Bfloat::multiply_add(odd[group], left, {right[group].y, right[group].w});
        }
      }
    }
#pragma unroll
    for (int e = 0; e < 2 * kGroups; ++e) {
      const int group = e / 2;
      const int unit = e % 2;
      if (group >= groups) break;
      const int64_t column = gate * shape.hidden + 16 * (first_group + group) + 4 * (lane_index() % 4);
      store(&partials(blockIdx.y, (first_unit() + unit) * shape.columns() + column),
            float4{even[group][2 * unit], odd[group][2 * unit], even[group][2 * unit + 1], odd[group][2 * unit + 1]});
    }
  }
};

class CudaSensor final : public SensorKernels {
 public:
  CudaSensor(Context& context, const SensorShape& shape)
      : context_(context), state_(context.backend(), shape.nodes, shape.hidden) {
    Backend& backend = context.backend();
    layout_.shape = shape;
    layout_.warps = shape.hidden / 16;
    layout_.tiles = ceil_div(shape.nodes, kTileNodes);
    layout_.state = state_;
    forward_weights_ = Buffer<uint4>(backend, shape.bias_offset() / 8);
    layout_.forward_weights = forward_weights_.data();
    if (!shape.trainable) return;

    backward_weights_ = Buffer<uint4>(backend, forward_weights_.size());
    layout_.backward_weights = backward_weights_.data();
    tape_ = Buffer<uint4>(backend, shape.max_order * layout_.tiles * layout_.slots() * layout_.slot_words());
    layout_.tape = tape_.data();
    steps_ = Buffer<int32_t>(backend, shape.stages() * layout_.tiles);
    tile_sums_ = MatrixBuffer(backend, layout_.tiles, shape.parameters() - shape.bias_offset());
    const int64_t resident =
        int64_t{context.runtime().properties().multiprocessors} * (kSensorThreads / layout_.slot_words());
    const int64_t shares = greater<int64_t>(1, lesser(steps_.size(), resident / gradient_blocks()));
    partials_ = MatrixBuffer(backend, shares, shape.bias_offset());
  }

  void load(const float* parameters) override {
    layout_.parameters = parameters;
    launch_items(context_, forward_weights_.size(), PackWeightsKernel{layout_});
    context_.backend().for_each(tile_sums_, ops::FillMatrix{tile_sums_, 0});
  }

  void forward(const SensorForward& pass) override { sensor_forward(context_, layout_, pass); }

  void backward(const SensorBackward& pass) override {
    const int64_t stage = (pass.stage.first - 1) / layout_.shape.stage_orders;
    sensor_backward(context_, layout_, pass, steps_.data() + stage * layout_.tiles, tile_sums_);
  }

  void collect(float* gradient) override {
    const Matrix partials = partials_;
    launch(context_, {.blocks = gradient_blocks(), .threads = layout_.slot_words(), .layers = partials.rows},
           RecurrentGradientKernel{layout_, steps_.data(), partials});
    Backend& backend = context_.backend();
    backend.for_each(partials.cols, ops::AddRows{partials, gradient});
    backend.reduce(tile_sums_.view().cols, layout_.tiles, ops::ColumnSums{tile_sums_, gradient + partials.cols});
  }

 private:
  int64_t gradient_blocks() const {
    return layout_.shape.gates() * ceil_div(layout_.warps, RecurrentGradientKernel::kGroups);
  }

  Context& context_;
  SensorLayout layout_{};
  MatrixBuffer state_;
  Buffer<uint4> forward_weights_;
  Buffer<uint4> backward_weights_;
  Buffer<uint4> tape_;
  Buffer<int32_t> steps_;
  MatrixBuffer tile_sums_;
  MatrixBuffer partials_;
};

}  // namespace

std::unique_ptr<SensorKernels> make_sensor(Context& context, const SensorShape& shape) {
  return std::make_unique<CudaSensor>(context, shape);
}

}  // namespace smoothcut::gpu
