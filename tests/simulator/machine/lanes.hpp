// Handlers made from a function of one lane's values. The loops run over all 32 lanes, so that they are vectorised,
// and the idle lanes' results are dropped.
#pragma once

#include <type_traits>
#include <utility>

#include "tests/simulator/machine/warp.hpp"

namespace simulator {

/// What a register holds for a value of type T.
template <class T>
using Held = std::conditional_t<(sizeof(T) < 4), uint32_t, T>;
template <class T>
using Lanes = std::array<Held<T>, kLanes>;

template <class T>
inline constexpr Type kTypeOf{std::is_same_v<T, bool>       ? Type::predicate
                              : std::is_floating_point_v<T> ? Type::real
                              : std::is_signed_v<T>         ? Type::signed_integer
                                                            : Type::unsigned_integer,
                              sizeof(T)};

template <class T>
void set_lanes(Warp& warp, Slot slot, Mask active, const std::array<T, kLanes>& values) {
  using Word = std::conditional_t<sizeof(T) == 8, uint64_t, uint32_t>;
  T* target = warp.values<T>(slot);
  if (active == kAllLanes) {
#pragma GCC unroll 1
    for (int lane = 0; lane < kLanes; ++lane) target[lane] = values[lane];
    return;
  }
#pragma GCC unroll 1
  for (Word lane = 0; lane < kLanes; ++lane) {
    const T kept = target[lane];
    const T fresh = values[lane];
    target[lane] = (Word{active} >> lane & 1U) != 0 ? fresh : kept;
  }
}

/// Sets a register from a function of the lane's number, which is called for the active lanes alone.
template <class T, class Function>
void set_each(Warp& warp, Slot slot, Mask active, Function function) {
  Lanes<T> values{};
  for_lanes(active, [&](int lane) { values[lane] = function(lane); });
  set_lanes(warp, slot, active, values);
}

template <class Function, class Signature = decltype(&Function::operator())>
struct Lanewise;

/// slots[0] = Function(slots[1], slots[2], ...), for a lambda that captures nothing.
template <class Function, class Result, class... Arguments>
struct Lanewise<Function, Result (Function::*)(Arguments...) const> {
  static constexpr Type kResult = kTypeOf<Result>;
  static constexpr std::array<Type, sizeof...(Arguments)> kArguments{kTypeOf<Arguments>...};

  static void run(const Instruction& instruction, Warp& warp, Mask active) {
    run_on(instruction, warp, active, std::index_sequence_for<Arguments...>{});
  }

  template <size_t... Index>
  static void run_on(const Instruction& instruction, Warp& warp, Mask active, std::index_sequence<Index...> /*all*/) {
    compute(instruction.slots[0], warp, active, warp.values<Held<Arguments>>(instruction.slots[Index + 1])...);
  }

  static void compute(Slot slot, Warp& warp, Mask active, const Held<Arguments>*... arguments) {
    alignas(64) Lanes<Result> results;
#pragma GCC unroll 1
    for (int lane = 0; lane < kLanes; ++lane) {
      // NOLINTNEXTLINE(bugprone-signed-char-misuse): a register holds a signed byte with its sign extended.
      results[lane] = Function{}(static_cast<Arguments>(arguments[lane])...);
    }
    set_lanes(warp, slot, active, results);
  }
};

}  // namespace simulator
