// What each opcode does. A function here returns false if the statement is not of its family.
#pragma once

#include "tests/simulator/ptx/translator.hpp"

namespace simulator {

bool translate_move(Translator& code);
bool translate_comparison(Translator& code);
bool translate_conversion(Translator& code);
bool translate_integer(Translator& code);
bool translate_bits(Translator& code);
bool translate_real(Translator& code);
bool translate_access(Translator& code);
bool translate_collective(Translator& code);
bool translate_tensor(Translator& code);

inline bool translate_instruction(Translator& code) {
  return translate_move(code) || translate_comparison(code) || translate_conversion(code) || translate_access(code) ||
         translate_collective(code) || translate_tensor(code) || translate_real(code) || translate_bits(code) ||
         translate_integer(code);
}

/// Calls `visit.operator()<T>()` with the one of the listed types that stands for `type`.
template <class... Types, class Visit>
void with_type(Translator& code, Type type, Visit visit) {
  const auto kind = type.kind == Type::bits ? Type::unsigned_integer : type.kind;
  const auto offer = [&]<class T>() {
    if (kTypeOf<T>.kind != kind || kTypeOf<T>.bytes != type.bytes) return false;
    visit.template operator()<T>();
    return true;
  };
  if (!(offer.template operator()<Types>() || ...)) code.unknown();
}

template <class... More, class Visit>
void with_integer(Translator& code, Type type, Visit visit) {
  with_type<int16_t, uint16_t, int32_t, uint32_t, int64_t, uint64_t, More...>(code, type, visit);
}

/// Takes the statement's .rn, .rz, .rm or .rp, and has the instruction round that way.
void apply_rounding(Statement& statement, Instruction& instruction);
/// Takes the statement's .ftz and .sat, and applies them to a float32 result.
void apply_limits(Translator& code, Slot result);

}  // namespace simulator
