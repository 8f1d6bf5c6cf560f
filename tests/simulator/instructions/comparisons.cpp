// setp: every comparison is less, less-or-equal or equal, perhaps with its operands swapped or its result inverted.
#include <cmath>
#include <map>

#include "tests/simulator/instructions/instructions.hpp"

namespace simulator {
namespace {

enum class Test : uint8_t { equal, less, at_most, unequal, unordered };

struct Comparison {
  Test test;
  bool swapped;
  bool inverted;
};

Comparison take_comparison(Translator& code) {
  using enum Test;
  static const std::map<std::string_view, Comparison> comparisons{
      {"eq", {equal, false, false}},   {"neu", {equal, false, true}},      {"ne", {unequal, false, false}},
      {"equ", {unequal, false, true}}, {"lt", {less, false, false}},       {"geu", {less, false, true}},
      {"gt", {less, true, false}},     {"leu", {less, true, true}},        {"le", {at_most, false, false}},
      {"gtu", {at_most, false, true}}, {"ge", {at_most, true, false}},     {"ltu", {at_most, true, true}},
      {"lo", {less, false, false}},    {"hi", {less, true, false}},        {"ls", {at_most, false, false}},
      {"hs", {at_most, true, false}},  {"nan", {unordered, false, false}}, {"num", {unordered, false, true}}};
  for (const auto& [name, comparison] : comparisons) {
    if (code.statement().take(name)) return comparison;
  }
  code.unknown();
}

template <class T>
void compare(Translator& code, Test test, const std::vector<Slot>& slots) {
  if (test == Test::equal) {
    code.emit_lanewise([](T a, T b, uint32_t flip) { return (a == b ? 1U : 0U) ^ flip; }, slots);
  } else if (test == Test::less) {
    code.emit_lanewise([](T a, T b, uint32_t flip) { return (a < b ? 1U : 0U) ^ flip; }, slots);
  } else if (test == Test::at_most) {
    code.emit_lanewise([](T a, T b, uint32_t flip) { return (a <= b ? 1U : 0U) ^ flip; }, slots);
  } else if (test == Test::unequal) {
    code.emit_lanewise([](T a, T b, uint32_t flip) { return ((a < b ? 1U : 0U) | (b < a ? 1U : 0U)) ^ flip; }, slots);
  } else if constexpr (std::is_floating_point_v<T>) {
    code.emit_lanewise([](T a, T b, uint32_t flip) { return (std::isunordered(a, b) ? 1U : 0U) ^ flip; }, slots);
  } else {
    code.unknown();
  }
}

void combine(Translator& code, std::string_view with, const std::vector<Slot>& slots) {
  if (with == "and") {
    code.emit_lanewise([](uint32_t a, uint32_t b) { return a & b; }, slots);
  } else if (with == "or") {
    code.emit_lanewise([](uint32_t a, uint32_t b) { return a | b; }, slots);
  } else {
    code.emit_lanewise([](uint32_t a, uint32_t b) { return a ^ b; }, slots);
  }
}

}  // namespace

bool translate_comparison(Translator& code) {
  Statement& statement = code.statement();
  if (statement.opcode != "setp") return false;
  if (code.operand(0).size() > 1) code.unknown();
  const Comparison comparison = take_comparison(code);
  const std::string_view with = statement.take_any({"and", "or", "xor"});
  const Slot result = code.target(0, kPredicate);
  const Slot compared = with.empty() ? result : code.temporary(4);
  const std::vector<Slot> slots{compared, code.source(comparison.swapped ? 2 : 1, statement.type()),
                                code.source(comparison.swapped ? 1 : 2, statement.type()),
                                code.constant(comparison.inverted ? 1 : 0, 4)};
  with_integer<float, double>(code, statement.type(), [&]<class T>() { compare<T>(code, comparison.test, slots); });
  if (!with.empty()) combine(code, with, {result, compared, code.source(3, kPredicate)});
  return true;
}

}  // namespace simulator
