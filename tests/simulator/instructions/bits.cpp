// Logic, shifts and bit fields.
#include <algorithm>

#include "tests/simulator/instructions/instructions.hpp"

namespace simulator {
namespace {

template <class T>
constexpr uint32_t kBits = 8 * sizeof(T);

template <class T>
T shifted_left(T value, uint32_t by) {
  const auto shifted = static_cast<T>(value << (by & (kBits<T> - 1)));
  return by < kBits<T> ? shifted : 0;
}

template <class T>
T shifted_right(T value, uint32_t by) {
  const auto shifted = static_cast<T>(value >> std::min(by, kBits<T> - 1));
  return std::is_signed_v<T> || by < kBits<T> ? shifted : 0;
}

template <class T>
T low_bits(uint32_t count) {
  return static_cast<T>(~shifted_left(static_cast<T>(-1), count));
}

template <class T>
T field_of(T value, uint32_t first, uint32_t length) {
  const T kept = low_bits<T>(length & 0xffU);
  const T field = shifted_right(value, first & 0xffU) & kept;
  return std::is_signed_v<T> && (field & ~shifted_right<std::make_unsigned_t<T>>(kept, 1)) != 0 ? field | ~kept : field;
}

template <class T>
uint32_t highest_bit(T value) {
  return std::bit_width(static_cast<std::make_unsigned_t<T>>(value < T{0} ? ~value : value)) - 1U;
}

template <class T>
T reversed(T value) {
  T result = 0;
  for (uint32_t bit = 0; bit < kBits<T>; ++bit) result |= (value >> bit & 1) << (kBits<T> - 1 - bit);
  return result;
}

uint32_t permuted(uint32_t low, uint32_t high, uint32_t choices) {
  uint32_t result = 0;
  for (uint32_t i = 0; i < 4; ++i) {
    const uint32_t choice = choices >> 4 * i;
    const uint32_t byte = ((choice & 4U) != 0 ? high : low) >> 8 * (choice & 3U) & 0xffU;
    result |= ((choice & 8U) != 0 ? (byte >> 7U) * 0xff : byte) << 8 * i;
  }
  return result;
}

uint32_t looked_up(uint32_t a, uint32_t b, uint32_t c, uint32_t table) {
  uint32_t result = 0;
  for (uint32_t row = 0; row < 8; ++row)
    result |=
        -(table >> row & 1U) & ((row & 4U) != 0 ? a : ~a) & ((row & 2U) != 0 ? b : ~b) & ((row & 1U) != 0 ? c : ~c);
  return result;
}

template <class Word>
Instruction* logic(Translator& code) {
  const Statement& statement = code.statement();
  const auto emit = [&](auto function, Slot second) {
    return &code.emit_lanewise(function, {code.target(0, statement.type()), code.source(1, statement.type()), second});
  };
  const auto differing = [](Word a, Word b) { return a ^ b; };
  if (statement.opcode == "and") return emit([](Word a, Word b) { return a & b; }, code.source(2, statement.type()));
  if (statement.opcode == "or") return emit([](Word a, Word b) { return a | b; }, code.source(2, statement.type()));
  if (statement.opcode == "xor") return emit(differing, code.source(2, statement.type()));
  if (statement.opcode == "not") return emit(differing, code.source({.name = "-1"}, statement.type()));
  return nullptr;
}

template <class T>
Instruction* field(Translator& code) {
  using Word = std::make_unsigned_t<T>;
  const std::string_view opcode = code.statement().opcode;
  if (opcode == "shl") return &code.compute([](T a, uint32_t by) { return shifted_left(a, by); });
  if (opcode == "shr") return &code.compute([](T a, uint32_t by) { return shifted_right(a, by); });
  if (opcode == "cnot") return &code.compute([](T a) -> T { return a == 0 ? 1 : 0; });
  if (opcode == "popc") return &code.compute([](Word a) { return std::popcount(a); });
  if (opcode == "clz") return &code.compute([](Word a) { return std::countl_zero(a); });
  if (opcode == "brev") return &code.compute([](Word a) { return reversed(a); });
  if (opcode == "bfe") return &code.compute([](T a, uint32_t at, uint32_t length) { return field_of(a, at, length); });
  if (opcode == "bfi") {
    return &code.compute([](Word part, Word whole, uint32_t at, uint32_t length) -> Word {
      const Word place = shifted_left(low_bits<Word>(length & 0xffU), at & 0xffU);
      return (whole & ~place) | (shifted_left(part, at & 0xffU) & place);
    });
  }
  if (opcode != "bfind") return nullptr;
  if (!code.statement().take("shiftamt")) return &code.compute([](T a) { return highest_bit(a); });
  return &code.compute([](T a) { return highest_bit(a) == ~0U ? ~0U : kBits<T> - 1 - highest_bit(a); });
}

// An amount of at most 32: larger ones are clamped, or wrap around.
Slot amount(Translator& code, size_t operand, bool wraps) {
  const std::vector<Slot> slots{code.temporary(4), code.source(operand, kWord), code.constant(wraps ? 31 : ~0U, 4)};
  code.emit_lanewise([](uint32_t by, uint32_t kept) { return std::min(by & kept, 32U); }, slots);
  return slots.front();
}

Instruction* on_words(Translator& code) {
  Statement& statement = code.statement();
  if (statement.opcode == "prmt")
    return &code.compute([](uint32_t a, uint32_t b, uint32_t c) { return permuted(a, b, c); });
  if (statement.opcode == "lop3")
    return &code.compute([](uint32_t a, uint32_t b, uint32_t c, uint32_t table) { return looked_up(a, b, c, table); });
  if (statement.opcode != "bmsk" && statement.opcode != "shf") return nullptr;
  const bool wraps = statement.take_any({"wrap", "clamp"}) == "wrap";
  if (statement.opcode == "bmsk") {
    return &code.emit_lanewise(
        [](uint32_t at, uint32_t length) { return shifted_left(low_bits<uint32_t>(length), at); },
        {code.target(0, kWord), amount(code, 1, wraps), amount(code, 2, wraps)});
  }
  const std::vector<Slot> slots{code.target(0, kWord), code.source(1, kWord), code.source(2, kWord),
                                amount(code, 3, wraps)};
  if (statement.take_any({"l", "r"}) == "l") {
    return &code.emit_lanewise(
        [](uint32_t low, uint32_t high, uint32_t by) { return shifted_left(high, by) | shifted_right(low, 32 - by); },
        slots);
  }
  return &code.emit_lanewise(
      [](uint32_t low, uint32_t high, uint32_t by) { return shifted_left(high, 32 - by) | shifted_right(low, by); },
      slots);
}

}  // namespace

bool translate_bits(Translator& code) {
  const Type type = code.statement().type();
  const Instruction* added = type.bytes == 8 ? logic<uint64_t>(code) : logic<uint32_t>(code);
  if (added == nullptr) added = on_words(code);
  if (added == nullptr) with_integer(code, type, [&]<class T>() { added = field<T>(code); });
  return added != nullptr;
}

}  // namespace simulator
