// Integer arithmetic, which wraps around.
#include <algorithm>

#include "tests/simulator/instructions/instructions.hpp"

namespace simulator {
namespace {

template <class T>
using Wider = std::conditional_t<
    std::is_signed_v<T>,
    std::conditional_t<sizeof(T) == 2, int32_t, std::conditional_t<sizeof(T) == 4, int64_t, __int128_t>>,
    std::conditional_t<sizeof(T) == 2, uint32_t, std::conditional_t<sizeof(T) == 4, uint64_t, __uint128_t>>>;

template <class T>
T high_product(T a, T b) {
  return static_cast<T>(Wider<T>{a} * b >> 8 * sizeof(T));
}

// Idle lanes may hold anything. Up to 32 bits, a quotient of doubles has the right whole part, and is vectorised.
template <class T>
T quotient(T a, T b) {
  if constexpr (sizeof(T) <= 4) {
    return static_cast<T>(static_cast<int64_t>(static_cast<double>(a) / (b == 0 ? 1.0 : static_cast<double>(b))));
  } else {
    return b == 0 ? 0 : std::is_signed_v<T> && b == static_cast<T>(-1) ? -a : a / b;
  }
}

// A GPU gives an unspecified value and goes on.
template <class T>
void run_division(const Instruction& instruction, Warp& warp, Mask active) {
  const auto* divisors = warp.values<Held<T>>(instruction.slots[2]);
  Mask zeros = 0;
#pragma GCC unroll 1
  for (uint32_t lane = 0; lane < kLanes; ++lane) zeros |= (static_cast<T>(divisors[lane]) == 0 ? 1U : 0U) << lane;
  if ((zeros & active) != 0) warp.fault(instruction, std::countr_zero(zeros & active), "an integer division by zero");
  instruction.inner(instruction, warp, active);
}

template <class T>
Instruction& checked_division(Instruction& instruction) {
  instruction.inner = std::exchange(instruction.run, run_division<T>);
  return instruction;
}

template <class T>
Instruction& multiplication(Translator& code, bool adds) {
  const std::string_view part = code.statement().take_any({"lo", "hi", "wide"});
  if (part == "lo") {
    return adds ? code.compute([](T a, T b, T c) -> T { return a * b + c; })
                : code.compute([](T a, T b) -> T { return a * b; });
  }
  if (part == "hi") {
    return adds ? code.compute([](T a, T b, T c) -> T { return high_product(a, b) + c; })
                : code.compute([](T a, T b) { return high_product(a, b); });
  }
  if constexpr (sizeof(T) < 8) {
    return adds ? code.compute([](T a, T b, Wider<T> c) { return Wider<T>{a} * b + c; })
                : code.compute([](T a, T b) { return Wider<T>{a} * b; });
  }
  code.unknown();
}

template <class T>
Instruction& arithmetic(Translator& code) {
  const std::string_view opcode = code.statement().opcode;
  if (opcode == "add") return code.compute([](T a, T b) -> T { return a + b; });
  if (opcode == "sub") return code.compute([](T a, T b) -> T { return a - b; });
  if (opcode == "mul" || opcode == "mad") return multiplication<T>(code, opcode == "mad");
  if (opcode == "min") return code.compute([](T a, T b) { return a < b ? a : b; });
  if (opcode == "max") return code.compute([](T a, T b) { return a < b ? b : a; });
  if (opcode == "neg") return code.compute([](T a) -> T { return -a; });
  if (opcode == "abs") return code.compute([](T a) -> T { return a > 0 ? a : -a; });
  if (opcode == "sad") return code.compute([](T a, T b, T c) -> T { return c + (a < b ? b - a : a - b); });
  if (opcode == "div") return checked_division<T>(code.compute([](T a, T b) { return quotient(a, b); }));
  if (opcode == "rem") return checked_division<T>(code.compute([](T a, T b) -> T { return a - quotient(a, b) * b; }));
  code.unknown();
}

// The steps of arithmetic on several words. One takes the carry if its opcode ends in c, and sets it with .cc.
template <class T>
void with_carry(Translator& code) {
  using Word = std::make_unsigned_t<T>;
  Statement& statement = code.statement();
  Slot first = code.source(1, kTypeOf<T>);
  Slot second = code.source(2, kTypeOf<T>);
  if (statement.opcode.starts_with("mad")) {
    const std::vector<Slot> product{code.temporary(sizeof(T)), first, second};
    if (statement.take_any({"lo", "hi"}) == "hi") {
      code.emit_lanewise([](T a, T b) { return high_product(a, b); }, product);
    } else {
      code.emit_lanewise([](T a, T b) -> T { return a * b; }, product);
    }
    first = product.front();
    second = code.source(3, kTypeOf<T>);
  }
  const Slot incoming = statement.opcode.ends_with('c') ? code.carry() : code.constant(0, 4);
  const std::vector<Slot> carried{code.temporary(4), first, second, incoming};
  const std::vector<Slot> result{code.target(0, kTypeOf<T>), first, second, incoming};
  if (statement.opcode.starts_with("sub")) {
    code.emit_lanewise([](Word a, Word b, uint32_t c) { return Wider<Word>{b} + c > a; }, carried);
    code.emit_lanewise([](Word a, Word b, uint32_t c) -> Word { return a - b - c; }, result);
  } else {
    code.emit_lanewise([](Word a, Word b, uint32_t c) { return Wider<Word>{b} + c > static_cast<Word>(~a); }, carried);
    code.emit_lanewise([](Word a, Word b, uint32_t c) -> Word { return a + b + c; }, result);
  }
  if (statement.take("cc")) code.emit_lanewise([](uint32_t c) { return c; }, {code.carry(), carried.front()});
}

template <class Left, class Right>
void dot_bytes(Translator& code) {
  code.compute([](uint32_t a, uint32_t b, uint32_t sum) {
    for (uint32_t shift = 0; shift < 32; shift += 8)
      sum += static_cast<Left>(a >> shift) * static_cast<Right>(b >> shift);
    return sum;
  });
}

}  // namespace

bool translate_integer(Translator& code) {
  const Statement& statement = code.statement();
  const std::string_view opcode = statement.opcode;
  if (opcode == "dp4a" && statement.type(0).kind == statement.type(1).kind) {
    statement.type().is_signed() ? dot_bytes<int8_t, int8_t>(code) : dot_bytes<uint8_t, uint8_t>(code);
  } else if (opcode == "addc" || opcode == "subc" || opcode == "madc" ||
             std::ranges::count(statement.modifiers, "cc") > 0) {
    with_type<int32_t, uint32_t, int64_t, uint64_t>(code, statement.type(), [&]<class T>() { with_carry<T>(code); });
  } else {
    with_integer(code, statement.type(), [&]<class T>() { arithmetic<T>(code); });
  }
  return true;
}

}  // namespace simulator
