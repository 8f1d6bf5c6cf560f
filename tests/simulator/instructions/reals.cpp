// Arithmetic in float32 and float64. The approximate functions are as exact as the host's.
#include <algorithm>
#include <cfenv>
#include <cmath>

#include "tests/simulator/instructions/instructions.hpp"

namespace simulator {
namespace {

// A GPU's float32 arithmetic gives this one NaN.
float canonical(float value) { return std::isnan(value) ? std::bit_cast<float>(0x7fffffffU) : value; }
double canonical(double value) { return value; }

void run_rounded(const Instruction& instruction, Warp& warp, Mask active) {
  std::fesetround(static_cast<int>(instruction.number));
  instruction.inner(instruction, warp, active);
  std::fesetround(FE_TONEAREST);
}

// NaN loses, and -0 is less than +0.
template <class T>
T least(T a, T b) {
  using Bits = std::conditional_t<sizeof(T) == 8, uint64_t, uint32_t>;
  const T either = std::bit_cast<T>(std::bit_cast<Bits>(a) | std::bit_cast<Bits>(b));
  const T lower = b < a ? b : a;
  const T tied = a == b ? either : lower;
  return std::isnan(a) ? b : tied;
}

template <class T>
Instruction& arithmetic(Translator& code) {
  const std::string_view opcode = code.statement().opcode;
  if (opcode == "add") return code.compute([](T a, T b) { return canonical(a + b); });
  if (opcode == "sub") return code.compute([](T a, T b) { return canonical(a - b); });
  if (opcode == "mul") return code.compute([](T a, T b) { return canonical(a * b); });
  if (opcode == "div") return code.compute([](T a, T b) { return canonical(a / b); });
  if (opcode == "fma" || opcode == "mad")
    return code.compute([](T a, T b, T c) { return canonical(std::fma(a, b, c)); });
  if (opcode == "min") return code.compute([](T a, T b) { return canonical(least(a, b)); });
  if (opcode == "max") return code.compute([](T a, T b) { return canonical(-least(-a, -b)); });
  if (opcode == "neg") return code.compute([](T a) { return -a; });
  if (opcode == "abs") return code.compute([](T a) { return std::abs(a); });
  if (opcode == "copysign") return code.compute([](T sign, T size) { return std::copysign(size, sign); });
  if (opcode == "rcp") return code.compute([](T a) { return canonical(1 / a); });
  if (opcode == "sqrt") return code.compute([](T a) { return canonical(std::sqrt(a)); });
  if (opcode == "rsqrt") return code.compute([](T a) { return canonical(1 / std::sqrt(a)); });
  if (opcode == "ex2") return code.compute([](T a) { return canonical(std::exp2(a)); });
  if (opcode == "lg2") return code.compute([](T a) { return canonical(std::log2(a)); });
  if (opcode == "sin") return code.compute([](T a) { return canonical(std::sin(a)); });
  if (opcode == "cos") return code.compute([](T a) { return canonical(std::cos(a)); });
  if (opcode == "tanh") return code.compute([](T a) { return canonical(std::tanh(a)); });
  if (opcode == "testp" && code.statement().take("finite")) return code.compute([](T a) { return std::isfinite(a); });
  if (opcode == "testp" && code.statement().take("infinite")) return code.compute([](T a) { return std::isinf(a); });
  if (opcode == "testp" && code.statement().take("notanumber")) return code.compute([](T a) { return std::isnan(a); });
  code.unknown();
}

}  // namespace

void apply_rounding(Statement& statement, Instruction& instruction) {
  const std::string_view mode = statement.take_any({"rn", "rz", "rm", "rp"});
  if (mode.empty() || mode == "rn") return;
  instruction.inner = std::exchange(instruction.run, run_rounded);
  instruction.number = mode == "rz" ? FE_TOWARDZERO : mode == "rm" ? FE_DOWNWARD : FE_UPWARD;
}

// Subnormal arguments are not flushed.
void apply_limits(Translator& code, Slot result) {
  if (code.statement().take("ftz"))
    code.emit_lanewise([](uint32_t bits) { return (bits & 0x7f800000U) == 0 ? bits & 0x80000000U : bits; },
                       {result, result});
  if (code.statement().take("sat"))
    code.emit_lanewise([](float a) { return a > 0 ? std::min(a, 1.0F) : 0.0F; }, {result, result});
}

bool translate_real(Translator& code) {
  Statement& statement = code.statement();
  if (statement.type().kind != Type::real) return false;
  const bool wide = statement.type().bytes == 8;
  Instruction& instruction = wide ? arithmetic<double>(code) : arithmetic<float>(code);
  apply_rounding(statement, instruction);
  statement.take_any({"approx", "full"});
  if (wide) {
    statement.take("ftz");
  } else {
    apply_limits(code, instruction.slots[0]);
  }
  return true;
}

}  // namespace simulator
