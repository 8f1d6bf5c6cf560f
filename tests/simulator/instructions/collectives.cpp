// What the threads of a warp or a block do together: shuffles, votes, matches, reductions and barriers.
#include <algorithm>

#include "tests/simulator/instructions/instructions.hpp"

namespace simulator {
namespace {

enum class Shuffle : uint8_t { up, down, butterfly, index };

// The slots are the value, whether its lane was in range, the source, the lane or distance, and the segments' shape.
template <Shuffle Mode>
void shuffle(const Instruction& instruction, Warp& warp, Mask active) {
  const auto* source = warp.values<uint32_t>(instruction.slots[2]);
  const auto* distances = warp.values<int32_t>(instruction.slots[3]);
  const auto* shapes = warp.values<int32_t>(instruction.slots[4]);
  alignas(64) Lanes<int32_t> origins;
  alignas(64) Lanes<uint32_t> in_range;
  Mask from_idle = 0;
#pragma GCC unroll 1
  for (int32_t lane = 0; lane < kLanes; ++lane) {
    const int32_t distance = distances[lane] & 31;
    const int32_t segment = shapes[lane] >> 8 & 31;
    const int32_t edge = (lane & segment) | (shapes[lane] & 31 & ~segment);
    const int32_t origin = Mode == Shuffle::up          ? lane - distance
                           : Mode == Shuffle::down      ? lane + distance
                           : Mode == Shuffle::butterfly ? lane ^ distance
                                                        : (lane & segment) | (distance & ~segment);
    const bool valid = Mode == Shuffle::up ? origin >= edge : origin <= edge;
    in_range[lane] = valid ? 1 : 0;
    origins[lane] = valid ? origin : lane;
    from_idle |= (~active >> origins[lane] & 1U) << lane;
  }
  if ((from_idle & active) != 0)
    warp.fault(instruction, std::countr_zero(from_idle & active), "a shuffle from a lane that takes no part");
  alignas(64) Lanes<uint32_t> values;
  for (int lane = 0; lane < kLanes; ++lane) values[lane] = source[origins[lane]];
  set_lanes(warp, instruction.slots[0], active, values);
  set_lanes(warp, instruction.slots[1], active, in_range);
}

Mask members_of(const Instruction& instruction, Warp& warp, Mask active, int lane) {
  return warp.values<Mask>(instruction.members)[lane] & active;
}

// Tally takes the members whose predicate holds, and all members.
template <class Tally>
void vote(const Instruction& instruction, Warp& warp, Mask active) {
  const Mask holding = warp.holding(instruction.slots[1]);
  set_each<uint32_t>(warp, instruction.slots[0], active, [&](int lane) {
    const Mask members = members_of(instruction, warp, active, lane);
    return static_cast<uint32_t>(Tally{}(holding & members, members));
  });
}

// The slots are the lanes with the same value, whether those are all members, and the value.
template <class Word, bool All>
void match(const Instruction& instruction, Warp& warp, Mask active) {
  const auto* values = warp.values<Word>(instruction.slots[2]);
  Lanes<uint32_t> unanimous{};
  set_each<Mask>(warp, instruction.slots[0], active, [&](int lane) {
    const Mask members = members_of(instruction, warp, active, lane);
    Mask equal = 0;
    for_lanes(members, [&](int other) { equal |= (values[other] == values[lane] ? 1U : 0U) << other; });
    unanimous[lane] = equal == members ? 1 : 0;
    return All && equal != members ? 0 : equal;
  });
  set_lanes(warp, instruction.slots[1], active, unanimous);
}

template <class T, class Combine>
void reduce(const Instruction& instruction, Warp& warp, Mask active) {
  const auto* values = warp.values<T>(instruction.slots[1]);
  set_each<T>(warp, instruction.slots[0], active, [&](int lane) {
    T total = values[lane];
    for_lanes(members_of(instruction, warp, active, lane) & ~(1U << lane),
              [&](int other) { total = Combine{}(total, values[other]); });
    return total;
  });
}

template <class T>
Handler take_reduction(Translator& code) {
  const auto handler = []<class Combine>(Combine) -> Handler { return reduce<T, Combine>; };
  Statement& statement = code.statement();
  if (statement.take("add")) return handler(std::plus<T>{});
  if (statement.take("and")) return handler(std::bit_and<T>{});
  if (statement.take("or")) return handler(std::bit_or<T>{});
  if (statement.take("xor")) return handler(std::bit_xor<T>{});
  if (statement.take("min")) return handler([](T a, T b) { return std::min(a, b); });
  if (statement.take("max")) return handler([](T a, T b) { return std::max(a, b); });
  code.unknown();
}

Handler take_vote(Translator& code) {
  const auto handler = []<class Tally>(Tally) -> Handler { return vote<Tally>; };
  Statement& statement = code.statement();
  if (statement.take("ballot")) return handler([](Mask holding, Mask) { return holding; });
  if (statement.take("any")) return handler([](Mask holding, Mask) { return holding != 0; });
  if (statement.take("all")) return handler([](Mask holding, Mask members) { return holding == members; });
  if (statement.take("uni"))
    return handler([](Mask holding, Mask members) { return holding == 0 || holding == members; });
  code.unknown();
}

Handler take_shuffle(Translator& code) {
  Statement& statement = code.statement();
  if (statement.take("up")) return shuffle<Shuffle::up>;
  if (statement.take("down")) return shuffle<Shuffle::down>;
  if (statement.take("bfly")) return shuffle<Shuffle::butterfly>;
  if (statement.take("idx")) return shuffle<Shuffle::index>;
  code.unknown();
}

// The last operand names the lanes that take part.
void emit_together(Translator& code, Handler handler, const std::vector<Slot>& slots) {
  if (!code.statement().take("sync")) code.unknown();
  const Slot members = code.source(code.statement().operands.size() - 1, kWord);
  Instruction& instruction = code.emit(handler, slots);
  instruction.flow = Flow::together;
  instruction.members = members;
}

// Tally takes the threads whose predicate holds, and all threads.
template <class Tally>
void count_votes(const Instruction& instruction, Warp& warp, Mask active) {
  const auto result = static_cast<uint32_t>(Tally{}(warp.block().votes, warp.block().launch->block.count()));
  set_each<uint32_t>(warp, instruction.slots[0], active, [&](int) { return result; });
}

// A barrier for only some of a block's threads is unknown.
void translate_barrier(Translator& code) {
  const auto handler = []<class Tally>(Tally) -> Handler { return count_votes<Tally>; };
  Statement& statement = code.statement();
  statement.take_any({"cta", "aligned"});
  code.program().has_barriers = true;
  if (statement.take("sync") && statement.operands.size() == 1) {
    code.emit(nullptr, {}).flow = Flow::barrier;
    return;
  }
  if (!statement.take("red") || statement.operands.size() != 3) code.unknown();
  const std::string_view tally = statement.take_any({"popc", "and", "or"});
  const Handler run = tally == "popc"  ? handler([](int64_t votes, int64_t) { return votes; })
                      : tally == "and" ? handler([](int64_t votes, int64_t threads) { return votes == threads; })
                                       : handler([](int64_t votes, int64_t) { return votes > 0; });
  code.emit(run, {code.target(0, kWord), code.source(2, kPredicate)}).flow = Flow::barrier;
}

}  // namespace

bool translate_collective(Translator& code) {
  Statement& statement = code.statement();
  const std::string_view opcode = statement.opcode;
  const auto result = [&](size_t part) {
    return part < code.operand(0).size() ? code.target(code.operand(0)[part], kWord) : code.temporary(4);
  };
  if (opcode == "shfl") {
    emit_together(code, take_shuffle(code),
                  {result(0), result(1), code.source(1, kWord), code.source(2, kWord), code.source(3, kWord)});
  } else if (opcode == "vote") {
    emit_together(code, take_vote(code), {result(0), code.source(1, kPredicate)});
  } else if (opcode == "match") {
    const bool all = statement.take_any({"all", "any"}) == "all";
    with_type<uint32_t, uint64_t>(code, statement.type(), [&]<class Word>() {
      emit_together(code, all ? match<Word, true> : match<Word, false>,
                    {result(0), result(1), code.source(1, kTypeOf<Word>)});
    });
  } else if (opcode == "redux") {
    with_type<int32_t, uint32_t>(code, statement.type(), [&]<class T>() {
      emit_together(code, take_reduction<T>(code), {result(0), code.source(1, kWord)});
    });
  } else if (opcode == "activemask") {
    code.emit([](const Instruction& instruction, Warp& warp,
                 Mask active) { set_each<Mask>(warp, instruction.slots[0], active, [&](int) { return active; }); },
              {result(0)});
  } else if (opcode == "bar" && statement.take("warp")) {
    emit_together(
        code, [](const Instruction&, Warp& warp, Mask) { warp.block().shared.pass_warp_barrier(warp.index()); }, {});
  } else if (opcode == "bar" || opcode == "barrier") {
    translate_barrier(code);
  } else {
    return false;
  }
  return true;
}

}  // namespace simulator
