// Loads, stores, atomic operations and fences.
#include <atomic>

#include "tests/simulator/instructions/instructions.hpp"
#include "tests/simulator/machine/addresses.hpp"

namespace simulator {
namespace {

template <class T, int Count>
void load(const Instruction& instruction, Warp& warp, Mask active) {
  Places places;
  locate(instruction, warp, active, Access::read, sizeof(T) * Count, places);
  const auto at = [&](int lane) { return reinterpret_cast<const T*>(places.of_lane[lane]); };
  alignas(64) std::array<Lanes<T>, Count> values;
  if (places.pattern == Places::same) {
    for (int e = 0; e < Count; ++e) values[e].fill(at(0)[e]);
  } else {
    alignas(64) std::array<T, size_t{kLanes} * Count> gathered;
    const T* rows = places.pattern == Places::adjacent ? at(0) : gathered.data();
    if (places.pattern == Places::scattered) {
      for (int lane = 0; lane < kLanes; ++lane) std::memcpy(&gathered[lane * Count], at(lane), sizeof(T) * Count);
    }
#pragma GCC unroll 1
    for (int lane = 0; lane < kLanes; ++lane) {
      // NOLINTNEXTLINE(bugprone-signed-char-misuse): a register holds a signed byte with its sign extended.
      for (int e = 0; e < Count; ++e) values[e][lane] = rows[lane * Count + e];
    }
  }
  for (int e = 0; e < Count; ++e) set_lanes(warp, instruction.slots[1 + e], active, values[e]);
}

template <class T, int Count>
void store(const Instruction& instruction, Warp& warp, Mask active) {
  Places places;
  locate(instruction, warp, active, Access::write, sizeof(T) * Count, places);
  std::array<const Held<T>*, Count> values{};
  for (int e = 0; e < Count; ++e) values[e] = warp.values<Held<T>>(instruction.slots[1 + e]);
  for_lanes(active, [&](int lane) {
    for (int e = 0; e < Count; ++e) reinterpret_cast<T*>(places.of_lane[lane])[e] = static_cast<T>(values[e][lane]);
  });
}

// The slots are the address, the old value, and two arguments.
template <class T, class Change>
void change(const Instruction& instruction, Warp& warp, Mask active) {
  Places places;
  locate(instruction, warp, active, Access::atomic, sizeof(T), places);
  set_each<T>(warp, instruction.slots[1], active, [&](int lane) {
    const std::atomic_ref<T> cell(*reinterpret_cast<T*>(places.of_lane[lane]));
    const T first = warp.values<T>(instruction.slots[2])[lane];
    const T second = warp.values<T>(instruction.slots[3])[lane];
    T old = cell.load();
    while (!cell.compare_exchange_weak(old, Change{}(old, first, second))) {
    }
    return old;
  });
}

template <class T>
Handler take_change(Translator& code) {
  const auto handler = []<class Change>(Change) -> Handler { return change<T, Change>; };
  Statement& statement = code.statement();
  if (statement.take("add")) return handler([](T old, T a, T) { return old + a; });
  if constexpr (std::is_integral_v<T>) {
    if (statement.take("min")) return handler([](T old, T a, T) { return std::min(old, a); });
    if (statement.take("max")) return handler([](T old, T a, T) { return std::max(old, a); });
    if (statement.take("and")) return handler([](T old, T a, T) { return old & a; });
    if (statement.take("or")) return handler([](T old, T a, T) { return old | a; });
    if (statement.take("xor")) return handler([](T old, T a, T) { return old ^ a; });
    if (statement.take("exch")) return handler([](T, T a, T) { return a; });
    if (statement.take("cas")) return handler([](T old, T expected, T a) { return old == expected ? a : old; });
    if (statement.take("inc")) return handler([](T old, T most, T) { return old >= most ? 0 : old + 1; });
    if (statement.take("dec")) return handler([](T old, T most, T) { return old == 0 || old > most ? most : old - 1; });
  }
  code.unknown();
}

// Returns whether the access is one by which threads may talk without a barrier. Caches and scopes are not simulated.
bool take_ordering(Statement& statement) {
  statement.take_any({"weak", "cta", "gl", "gpu", "sys", "ca", "cg", "cs", "lu", "cv", "nc", "wb", "wt"});
  std::erase_if(statement.modifiers,
                [](std::string_view word) { return word.starts_with("L1::") || word.starts_with("L2::"); });
  return !statement.take_any({"volatile", "relaxed", "acquire", "release", "acq_rel", "sc"}).empty();
}

void translate_transfer(Translator& code, bool loads) {
  Statement& statement = code.statement();
  const Type type = statement.type();
  const Operand& values = code.operand(loads ? 0 : 1);
  std::vector<Slot> slots(values.size());
  for (size_t i = 0; i < values.size(); ++i)
    slots[i] = loads ? code.target(values[i], type) : code.source(values[i], type);
  Handler handler = nullptr;
  const Type moved{type.is_signed() && type.bytes < 4 ? Type::signed_integer : Type::bits, type.bytes};
  with_type<int8_t, int16_t, uint8_t, uint16_t, uint32_t, uint64_t>(code, moved, [&]<class T>() {
    if (slots.size() == 1) handler = loads ? load<T, 1> : store<T, 1>;
    if (slots.size() == 2 && statement.take("v2")) handler = loads ? load<T, 2> : store<T, 2>;
    if (slots.size() == 4 && statement.take("v4")) handler = loads ? load<T, 4> : store<T, 4>;
  });
  if (handler == nullptr) code.unknown();
  Instruction& instruction = code.emit_access(handler, statement.take_space(), code.operand(loads ? 1 : 0), slots,
                                              type.bytes * static_cast<int>(slots.size()));
  if (!take_ordering(statement)) return;
  if (instruction.space == Space::shared) {
    instruction.unchecked = true;
  } else if (loads) {
    code.program().polls = true;
  }
}

void translate_atomic(Translator& code, bool returns) {
  Statement& statement = code.statement();
  const Type type = statement.type();
  const size_t address = returns ? 1 : 0;
  Handler handler = nullptr;
  with_type<int32_t, uint32_t, int64_t, uint64_t, float, double>(code, type,
                                                                 [&]<class T>() { handler = take_change<T>(code); });
  take_ordering(statement);
  code.emit_access(handler, statement.take_space(), code.operand(address),
                   {returns ? code.target(0, type) : code.temporary(type.bytes), code.source(address + 1, type),
                    code.source(statement.operands.size() - 1, type)},
                   type.bytes);
}

}  // namespace

bool translate_access(Translator& code) {
  Statement& statement = code.statement();
  const std::string_view opcode = statement.opcode;
  if (opcode == "ld" || opcode == "ldu" || opcode == "st") {
    translate_transfer(code, opcode != "st");
  } else if (opcode == "atom" || opcode == "red") {
    translate_atomic(code, opcode == "atom");
  } else if (opcode == "membar" || opcode == "fence") {
    take_ordering(statement);
    code.emit([](const Instruction&, Warp&, Mask) { std::atomic_thread_fence(std::memory_order_seq_cst); }, {});
  } else if (opcode == "griddepcontrol") {
    if (statement.take_any({"wait", "launch_dependents"}) == "wait") code.program().waits_for_earlier_kernel = true;
  } else if (opcode == "prefetch" || opcode == "nanosleep") {
    statement.modifiers.clear();
  } else {
    return false;
  }
  return true;
}

}  // namespace simulator
