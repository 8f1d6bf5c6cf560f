// The assignment step of k-means: distances, argmin and the update of the cluster sums in one kernel.
//
// A warp takes 32 points through all centres of one restart, 64 at a time, on tensor cores. Each coordinate is
// split into two float16 values, and three products give about 22 bits. Blocks of different restarts are adjacent,
// so the points are read from device memory once. Only points that change cluster touch the fixed-point sums.
// Speed is bound by the tensor cores for a large k, and by reading the points from L2 for a small one.
#include "kernels/cuda/launch.cuh"

namespace smoothcut::gpu {
namespace {

constexpr int kPoints = 32;
constexpr int kGroups = 8;  // Of eight centres, held at once.

// Four adjacent coordinates. They stand for depths 2q, 2q + 1, 2q + 8 and 2q + 9 in both factors.
struct Split {
  uint2 high;
  uint2 low;
};

SMOOTHCUT_DEVICE Split split(ConstMatrix matrix, int64_t row, bool exists, int64_t column, float scale) {
  float4 x{};
  if (exists && column < matrix.cols) x = load<float4>(&matrix(row, column));
  x = {x.x * scale, column + 1 < matrix.cols ? x.y * scale : 0, column + 2 < matrix.cols ? x.z * scale : 0,
       column + 3 < matrix.cols ? x.w * scale : 0};
  const uint2 high{Half::pack(x.x, x.y), Half::pack(x.z, x.w)};
  const float2 front = Half::unpack(high.x);
  const float2 back = Half::unpack(high.y);
  return {high, {Half::pack(x.x - front.x, x.y - front.y), Half::pack(x.z - back.x, x.w - back.y)}};
}

// Centres as right-hand fragments: restarts x depth steps x groups x lanes.
struct PackedCentres {
  uint4* data;
  int32_t groups;
  int32_t depth_steps;
};

struct PackCentresKernel {
  static constexpr int kThreads = 128;
  static constexpr int kResidentBlocks = 1;
  Assignment step;
  PackedCentres packed;

  SMOOTHCUT_DEVICE void operator()() const {
    const int64_t fragment = item_index() / kWarp;
    const int64_t restart = fragment / packed.groups / packed.depth_steps;
    if (restart >= step.labels.rows) return;
    const int64_t centre = fragment % packed.groups * 8 + lane_index() / 4;
    const int64_t column = fragment / packed.groups % packed.depth_steps * 16 + int64_t{4} * (lane_index() % 4);
    const Split x =
        split(step.centres, restart * step.clusters() + centre, centre < step.clusters(), column, step.scale);
    packed.data[item_index()] = {x.high.x, x.high.y, x.low.x, x.low.y};
  }
};

struct Nearest {
  float gap = INFINITY;
  int32_t centre = 0;

  SMOOTHCUT_DEVICE void offer(float other_gap, int32_t other) {
    if (other_gap < gap || (other_gap == gap && other < centre)) *this = {other_gap, other};
  }
};

struct AssignKernel {
  static constexpr int kThreads = 128;
  static constexpr int kResidentBlocks = 3;
  Assignment step;
  PackedCentres packed;
  int32_t clusters;

  // A lane sees points first + 8i + g for i < 4, and centres 8 group + 2q and the next.
  SMOOTHCUT_DEVICE void search(int64_t restart, int64_t first, int32_t first_group, Nearest (&nearest)[4]) const {
    const int g = lane_index() / 4;
    const int q = lane_index() % 4;
    const int32_t groups = packed.groups - first_group;
    float dots[kGroups][8] = {};
    const uint4* fragments =
        packed.data + (restart * packed.depth_steps * packed.groups + first_group) * kWarp + lane_index();
    for (int32_t depth = 0; depth < packed.depth_steps; ++depth, fragments += int64_t{packed.groups} * kWarp) {
      Split x[4];
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        const int64_t point = first + 8 * i + g;
        x[i] = split(step.points, point, point < step.points.rows, 16 * depth + 4 * q, step.scale);
      }
#pragma unroll
      for (int group = 0; group < kGroups; ++group) {
        if (group >= groups) break;
        const uint4 centres = fragments[group * kWarp];
#pragma unroll
        for (int i = 0; i < 4; i += 2) {
          const uint4 high{x[i].high.x, x[i + 1].high.x, x[i].high.y, x[i + 1].high.y};
          const uint4 low{x[i].low.x, x[i + 1].low.x, x[i].low.y, x[i + 1].low.y};
          Half::multiply_add(&dots[group][2 * i], low, {centres.x, centres.y});
          Half::multiply_add(&dots[group][2 * i], high, {centres.z, centres.w});
          Half::multiply_add(&dots[group][2 * i], high, {centres.x, centres.y});
        }
      }
    }
    const float unscale = 1 / step.scale;
#pragma unroll
    for (int e = 0; e < 2 * kGroups; ++e) {
      const int32_t centre = 8 * (first_group + e / 2) + 2 * q + e % 2;
      if (centre >= clusters) break;
      const float offset = step.offsets[restart * clusters + centre];
#pragma unroll
      for (int i = 0; i < 4; ++i) nearest[i].offer(offset - dots[e / 2][2 * i + e % 2] * unscale * unscale, centre);
    }
  }

  // The whole warp moves one point between two clusters' sums.
  SMOOTHCUT_DEVICE void move(int64_t restart, int64_t point, int32_t from, int32_t to) const {
    const auto add = [&](int32_t centre, int64_t j, int64_t value) {
      using Word = unsigned long long;  // NOLINT(google-runtime-int): the type that atomicAdd takes.
      atomicAdd(reinterpret_cast<Word*>(&step.sums(restart * clusters + centre, j)), static_cast<Word>(value));
    };
    for (int64_t j = lane_index(); j <= step.points.cols; j += kWarp) {
      const int64_t value = j < step.points.cols ? ops::fixed_point(step.points(point, j) * step.scale) : 1;
      if (value == 0) continue;
      if (from >= 0) add(from, j, -value);
      add(to, j, value);
    }
  }

  SMOOTHCUT_DEVICE void operator()() const {
    const auto restarts = static_cast<uint32_t>(step.labels.rows);
    const int64_t restart = blockIdx.x % restarts;
    const int64_t first = (int64_t{blockIdx.x / restarts} * (kThreads / kWarp) + warp_index()) * kPoints;
    if (first >= step.points.rows || step.live[restart] == 0) return;

    Nearest nearest[4];
    for (int32_t group = 0; group < packed.groups; group += kGroups) search(restart, first, group, nearest);
    Nearest own;
#pragma unroll
    for (int i = 0; i < 4; ++i) {
#pragma unroll
      for (int lanes = 1; lanes < 4; lanes *= 2) {
        const float gap = __shfl_xor_sync(kAllLanes, nearest[i].gap, lanes);
        nearest[i].offer(gap, __shfl_xor_sync(kAllLanes, nearest[i].centre, lanes));
      }
      if (lane_index() % 4 == i) own.offer(nearest[i].gap, nearest[i].centre);
    }

    const auto point_of = [&](int lane) { return first + int64_t{8} * (lane % 4) + lane / 4; };
    const int64_t point = point_of(lane_index());
    int32_t before = own.centre;
    if (point < step.points.rows) {
      before = step.labels(restart, point);
      step.labels(restart, point) = own.centre;
      step.gaps(restart, point) = own.gap;
    }
    if (step.sums.data == nullptr) return;
    unsigned moved = __ballot_sync(kAllLanes, before != own.centre);
    if (moved != 0 && lane_index() == 0) atomicAdd(&step.moves[restart], __popc(moved));
    for (; moved != 0; moved &= moved - 1) {
      const int lane = __ffs(static_cast<int>(moved)) - 1;
      const int32_t from = __shfl_sync(kAllLanes, before, lane);
      move(restart, point_of(lane), from, __shfl_sync(kAllLanes, own.centre, lane));
    }
  }
};

}  // namespace

void assign(Context& context, const Assignment& step) {
  const int64_t restarts = step.labels.rows;
  const auto groups = static_cast<int32_t>(ceil_div(step.clusters(), 8));
  const auto depth_steps = static_cast<int32_t>(ceil_div(step.points.cols, 16));
  const int64_t words = restarts * depth_steps * groups * kWarp;
  const PackedCentres packed{context.workspace<uint4>(words), groups, depth_steps};
  launch_items(context, words, PackCentresKernel{step, packed});
  launch(context,
         {.blocks = restarts * ceil_div(step.points.rows, int64_t{kPoints} * AssignKernel::kThreads / kWarp),
          .threads = AssignKernel::kThreads},
         AssignKernel{step, packed, static_cast<int32_t>(step.clusters())});
}

}  // namespace smoothcut::gpu
