// d (16 x 8) = a (16 x 16) b (16 x 8) + c, with 16-bit factors. kernels/cuda/intrinsics.cuh shows which lane holds
// what.
#include "tests/simulator/instructions/instructions.hpp"
#include "tests/simulator/instructions/narrow_floats.hpp"

namespace simulator {
namespace {

// The operands' first slots.
constexpr int kLeft = 4;
constexpr int kRight = 8;
constexpr int kAddend = 10;

// The products are exact, and their sum is cut off rather than rounded.
float truncated(double sum) {
  return static_cast<float>(std::bit_cast<double>(std::bit_cast<uint64_t>(sum) & ~uint64_t{0} << 29U));
}

template <float (*Widen)(uint32_t)>
void multiply_add(const Instruction& instruction, Warp& warp, Mask active) {
  if (active != kAllLanes) warp.fault(instruction, std::countr_one(active), "a tensor-core product without all lanes");
  // A register's 64 values are eight rows of a, or eight columns of b, each at eight depths.
  alignas(64) double factors[6][64];
  for (int i = 0; i < 6; ++i) {
    const auto* halves = warp.values<uint16_t>(instruction.slots[kLeft + i]);
    for (int j = 0; j < 64; ++j) factors[i][j] = Widen(halves[j]);
  }
  using Row = double __attribute__((vector_size(64)));
  Row right[16];
  for (int depth = 0; depth < 16; ++depth) {
    for (int column = 0; column < 8; ++column)
      right[depth][column] = factors[kRight - kLeft + depth / 8][8 * column + depth % 8];
  }
  alignas(64) Lanes<float> results[4];
  for (int half = 0; half < 2; ++half) {
    Row sums[8] = {};
    for (int depth = 0; depth < 16; ++depth) {
      for (int row = 0; row < 8; ++row) sums[row] += factors[half + depth / 8 * 2][8 * row + depth % 8] * right[depth];
    }
    const auto* flat = reinterpret_cast<const double*>(sums);
    const auto* even = warp.values<float>(instruction.slots[kAddend + 2 * half]);
    const auto* odd = warp.values<float>(instruction.slots[kAddend + 2 * half + 1]);
#pragma GCC unroll 1
    for (int lane = 0; lane < kLanes; ++lane) {
      results[2 * half][lane] = truncated(flat[2 * lane] + even[lane]);
      results[2 * half + 1][lane] = truncated(flat[2 * lane + 1] + odd[lane]);
    }
  }
  for (int i = 0; i < 4; ++i) set_lanes(warp, instruction.slots[i], active, results[i]);
}

}  // namespace

bool translate_tensor(Translator& code) {
  Statement& statement = code.statement();
  const bool half = statement.text == "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32";
  if (!half && statement.text != "mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32") return false;
  statement.modifiers.clear();
  std::vector<Slot> slots;
  for (const Operand& operand : statement.operands) {
    for (const Operand& element : operand.elements)
      slots.push_back(slots.size() < kLeft ? code.target(element, kWord) : code.source(element, kWord));
  }
  const Slot members = code.constant(kAllLanes, 4);
  Instruction& instruction = code.emit(half ? multiply_add<from_half> : multiply_add<from_bfloat>, slots);
  instruction.flow = Flow::together;
  instruction.members = members;
  return true;
}

}  // namespace simulator
