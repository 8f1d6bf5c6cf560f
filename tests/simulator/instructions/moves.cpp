// Moves, selections and changes of address space.
#include "tests/simulator/instructions/instructions.hpp"
#include "tests/simulator/machine/addresses.hpp"

namespace simulator {
namespace {

// mov.b64 %rd, {%r1, %r2} and the reverse, with two parts or four.
template <class Whole>
void move_parts(Translator& code) {
  const bool packs = code.operand(1).size() > 1;
  const Operand& parts = code.operand(packs ? 1 : 0);
  const Type part{Type::bits, static_cast<int>(sizeof(Whole) / parts.size())};
  const Slot bits = code.constant((uint64_t{1} << 8 * part.bytes) - 1, 4);
  Slot whole = packs ? code.constant(0, sizeof(Whole)) : code.source(1, kTypeOf<Whole>);
  for (size_t i = 0; i < parts.size(); ++i) {
    const Slot shift = code.constant(8 * i * part.bytes, 4);
    if (!packs) {
      code.emit_lanewise([](Whole all, uint32_t by, uint32_t kept) { return static_cast<uint32_t>(all >> by) & kept; },
                         {code.target(parts[i], part), whole, shift, bits});
      continue;
    }
    const Slot grown = i + 1 == parts.size() ? code.target(0, kTypeOf<Whole>) : code.temporary(sizeof(Whole));
    code.emit_lanewise(
        [](Whole all, uint32_t piece, uint32_t by, uint32_t kept) -> Whole { return all | Whole{piece & kept} << by; },
        {grown, whole, code.source(parts[i], part), shift, bits});
    whole = grown;
  }
}

template <class Word>
void move(Translator& code) {
  const Type type = code.statement().type();
  if (code.statement().opcode == "selp") {
    code.compute([](Word a, Word b, uint32_t flag) { return flag != 0 ? a : b; });
  } else if (code.operand(0).size() > 1 || code.operand(1).size() > 1) {
    move_parts<Word>(code);
  } else {
    code.emit_lanewise([](Word a) { return a; },
                       {code.target(code.operand(0)[0], type), code.source(code.operand(1)[0], type)});
  }
}

}  // namespace

bool translate_move(Translator& code) {
  Statement& statement = code.statement();
  if (statement.opcode == "mov" || statement.opcode == "selp") {
    if (statement.type().bytes == 2 && code.operand(0).size() + code.operand(1).size() > 2) code.unknown();
    statement.type().bytes == 8 ? move<uint64_t>(code) : move<uint32_t>(code);
  } else if (statement.opcode == "cvta") {
    const uint64_t window = window_of(statement.take_space());
    code.emit_lanewise([](uint64_t address, uint64_t shift) { return address + shift; },
                       {code.target(0, kAddress), code.source(1, kAddress),
                        code.constant(statement.take("to") ? -window : window, 8)});
  } else if (statement.opcode == "isspacep") {
    code.emit_lanewise([](uint64_t address, uint32_t space) { return space_of(address) == static_cast<Space>(space); },
                       {code.target(0, kPredicate), code.source(1, kAddress),
                        code.constant(static_cast<uint64_t>(statement.take_space()), 4)});
  } else {
    return false;
  }
  return true;
}

}  // namespace simulator
