// Builds a Program from a kernel's PTX. It resolves names and inlines calls; the files of instructions/ say what each
// opcode does, through the functions here.
#pragma once

#include <map>
#include <unordered_map>

#include "tests/simulator/machine/lanes.hpp"
#include "tests/simulator/ptx/module.hpp"

namespace simulator {

Program translate(Module& module, std::string_view kernel);

class Translator {
 public:
  Translator(Module& module, std::string_view kernel);
  Program finish() &&;

  Program& program() { return program_; }
  /// The instruction that is being translated.
  Statement& statement() { return statement_; }
  const Operand& operand(size_t index) const;
  [[noreturn]] void unknown() const;

  /// A register from which the operand can be read as this type.
  Slot source(const Operand& operand, Type type);
  Slot source(size_t index, Type type) { return source(operand(index), type); }
  /// A register to which a value of this type can be written; it reaches the operand by the statement's end.
  Slot target(const Operand& operand, Type type);
  Slot target(size_t index, Type type) { return target(operand(index), type); }
  Slot constant(uint64_t value, int bytes);
  Slot temporary(int bytes);
  Slot carry();

  /// Adds an instruction under the statement's guard.
  Instruction& emit(Handler handler, const std::vector<Slot>& slots);
  /// Adds one whose first slot is the address, and whose others are these.
  Instruction& emit_access(Handler handler, Space space, const Operand& address, std::vector<Slot> slots, int bytes);
  template <class Function>
  Instruction& emit_lanewise(Function /*function*/, const std::vector<Slot>& slots) {
    return emit(Lanewise<Function>::run, slots);
  }
  /// The first operand becomes the function of the others.
  template <class Function>
  Instruction& compute(Function /*function*/) {
    return compute(Lanewise<Function>::run, Lanewise<Function>::kResult, Lanewise<Function>::kArguments);
  }

 private:
  struct Symbol {
    Space space;
    uint64_t place;  // A register's slot, or an address.
    int bytes;
  };
  struct Scope {
    std::unordered_map<std::string, Symbol> symbols;
    std::map<std::string_view, int64_t> labels;
    std::vector<std::pair<size_t, std::string_view>> branches;  // Those whose label has not been found.
  };
  struct Widening {
    Slot to;
    Slot from;
    bool is_signed;
  };

  Instruction& compute(Handler handler, Type result, std::span<const Type> arguments);
  void read_body(Tokens tokens);
  void close_scope();
  void read_location(std::string_view line);
  void translate_statement();
  bool translate_flow();
  void inline_call();
  void branch_to(std::string_view label);
  Symbol place(const Variable& variable);
  void declare(const Variable& variable);
  Symbol look_up(std::string_view name);

  Module& module_;
  Program program_;
  Statement statement_;
  Instruction blank_;  // With the statement's guard and source line.
  std::vector<Scope> scopes_;
  std::vector<Widening> widenings_;
  std::map<std::pair<uint64_t, int>, Slot> constants_;
  std::map<std::array<uint64_t, 3>, int32_t> locations_;
  Slot carry_ = kNoSlot;
  int call_depth_ = 0;
};

}  // namespace simulator
