#include "tests/simulator/ptx/syntax.hpp"

#include <algorithm>
#include <map>

namespace simulator {
namespace {

std::optional<Type> type_named(std::string_view name) {
  static const std::map<std::string, Type, std::less<>> types = [] {
    std::map<std::string, Type, std::less<>> all{{"f32", {Type::real, 4}},    {"f64", {Type::real, 8}},
                                                 {"f16", {Type::half, 2}},    {"f16x2", {Type::half, 4}},
                                                 {"bf16", {Type::bfloat, 2}}, {"bf16x2", {Type::bfloat, 4}},
                                                 {"pred", kPredicate}};
    for (const int bytes : {1, 2, 4, 8}) {
      const std::string bits = std::to_string(8 * bytes);
      all["b" + bits] = {Type::bits, bytes};
      all["u" + bits] = {Type::unsigned_integer, bytes};
      all["s" + bits] = {Type::signed_integer, bytes};
    }
    return all;
  }();
  const auto found = types.find(name);
  return found == types.end() ? std::nullopt : std::optional(found->second);
}

// What follows the type: the name, an extent and a value.
Variable read_name(Tokens& tokens, Variable variable) {
  variable.name = tokens.next();
  variable.bytes = variable.type.bytes;
  if (tokens.accept("<")) {
    variable.copies = tokens.next_number();
    tokens.expect(">");
  }
  while (tokens.accept("[")) {
    variable.bytes *= tokens.peek() == "]" ? 0 : tokens.next_number();
    tokens.expect("]");
  }
  if (tokens.accept("=")) {
    variable.initializer = tokens;
    while (tokens.peek() != ";") tokens.next();
  }
  return variable;
}

Operand read_operand(Tokens& tokens) {
  Operand operand;
  if (tokens.accept("{") || tokens.accept("(")) {
    while (!tokens.accept("}") && !tokens.accept(")")) {
      operand.elements.push_back(read_operand(tokens));
      tokens.accept(",");
    }
    return operand;
  }
  const bool bracketed = tokens.accept("[");
  operand.negated = tokens.accept("!");
  operand.name = tokens.next();
  if (tokens.accept("+")) operand.offset = tokens.next_number();
  if (bracketed) tokens.expect("]");
  if (tokens.accept("|")) return {.elements = {operand, read_operand(tokens)}};
  return operand;
}

}  // namespace

std::optional<Space> space_named(std::string_view name) {
  if (name == "global" || name == "const") return Space::global;
  if (name == "shared" || name == "shared::cta") return Space::shared;
  if (name == "local") return Space::local;
  if (name == "param" || name == "param::entry" || name == "param::func") return Space::parameter;
  if (name == "reg") return Space::registers;
  return std::nullopt;
}

bool starts_declaration(std::string_view token) { return token.starts_with('.') && space_named(token.substr(1)); }

Variable read_variable(Tokens& tokens) {
  Variable variable{.space = space_named(tokens.next().substr(1)).value()};
  while (tokens.peek().starts_with('.')) {
    const std::string_view word = tokens.next().substr(1);
    if (const auto type = type_named(word)) variable.type = *type;
    if (word != "align") continue;
    // After the type, it is the alignment of what a pointer points at.
    const int64_t alignment = tokens.next_number();
    if (variable.type.bytes == 0) variable.alignment = alignment;
  }
  variable.alignment = std::max<int64_t>(variable.alignment, variable.type.bytes);
  return read_name(tokens, variable);
}

std::vector<Variable> read_declaration(Tokens& tokens) {
  std::vector<Variable> variables{read_variable(tokens)};
  while (tokens.accept(",")) variables.push_back(read_name(tokens, variables.front()));
  tokens.expect(";");
  return variables;
}

bool Statement::take(std::string_view modifier) { return std::erase(modifiers, modifier) > 0; }

std::string_view Statement::take_any(std::initializer_list<std::string_view> choices) {
  std::string_view first;
  for (const std::string_view choice : choices) {
    if (take(choice) && first.empty()) first = choice;
  }
  return first;
}

Space Statement::take_space() {
  for (const std::string_view modifier : modifiers) {
    if (const auto space = space_named(modifier)) {
      take(modifier);
      return *space;
    }
  }
  return Space::generic;
}

Statement read_statement(Tokens& tokens) {
  Statement statement;
  if (tokens.accept("@")) statement.guard = read_operand(tokens);
  statement.text = tokens.next();
  statement.opcode = statement.text.substr(0, statement.text.find('.'));
  for (std::string_view rest = statement.text.substr(statement.opcode.size()); !rest.empty();) {
    const std::string_view word = rest.substr(1, rest.find('.', 1) - 1);
    rest.remove_prefix(1 + word.size());
    if (const auto type = type_named(word)) {
      statement.types.push_back(*type);
    } else {
      statement.modifiers.push_back(word);
    }
  }
  while (!tokens.accept(";")) {
    statement.operands.push_back(read_operand(tokens));
    tokens.accept(",");
  }
  return statement;
}

}  // namespace simulator
