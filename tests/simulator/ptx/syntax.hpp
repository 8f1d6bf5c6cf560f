// The statements and declarations of PTX, before any name is resolved.
#pragma once

#include <initializer_list>
#include <optional>
#include <string>

#include "tests/simulator/ptx/tokens.hpp"

namespace simulator {

struct Type {
  enum Kind : uint8_t { bits, unsigned_integer, signed_integer, real, half, bfloat, predicate };
  Kind kind = bits;
  int bytes = 0;

  bool is_integer() const { return kind <= signed_integer; }
  bool is_signed() const { return kind == signed_integer; }
};
inline constexpr Type kWord{Type::bits, 4};
inline constexpr Type kAddress{Type::bits, 8};
inline constexpr Type kPredicate{Type::predicate, 4};

enum class Space : uint8_t { generic, global, shared, local, parameter, registers };
/// Constants are in global memory.
std::optional<Space> space_named(std::string_view name);

struct Variable {
  std::string_view name;
  Space space = Space::generic;
  Type type;
  int64_t alignment = 0;
  int64_t bytes = 0;   ///< Zero for the shared array whose size is given at the launch.
  int64_t copies = 0;  ///< `%r<9>` declares %r0 to %r8.
  Tokens initializer;
};
bool starts_declaration(std::string_view token);
/// Reads the state space and the type, and then one name.
Variable read_variable(Tokens& tokens);
/// Reads a declaration of any number of names, and its semicolon.
std::vector<Variable> read_declaration(Tokens& tokens);

struct Operand {
  std::string_view name;  ///< A register, a number, a variable or a label.
  int64_t offset = 0;
  bool negated = false;
  std::vector<Operand> elements;  ///< Of {a, b}, (a, b) or a|b.

  size_t size() const { return elements.empty() ? 1 : elements.size(); }
  const Operand& operator[](size_t index) const { return elements.empty() ? *this : elements.at(index); }
};

/// An instruction. Its modifiers are taken as they are understood, so that one which is left is unknown.
struct Statement {
  Operand guard;
  std::string_view text;  ///< The opcode with all its modifiers.
  std::string_view opcode;
  std::vector<std::string_view> modifiers;
  std::vector<Type> types;
  std::vector<Operand> operands;

  bool take(std::string_view modifier);
  /// Takes all of these that it has, and returns the first of them, or nothing.
  std::string_view take_any(std::initializer_list<std::string_view> choices);
  Space take_space();
  Type type(size_t index = 0) const { return index < types.size() ? types[index] : Type{}; }
};
Statement read_statement(Tokens& tokens);

}  // namespace simulator
