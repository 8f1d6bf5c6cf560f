// The half of the translator that walks through a kernel's statements, its branches and its calls.
#include "tests/simulator/ptx/translator.hpp"

#include <cxxabi.h>

#include <algorithm>
#include <memory>

#include "tests/simulator/fault.hpp"
#include "tests/simulator/instructions/instructions.hpp"

namespace simulator {
namespace {

constexpr std::string_view kReturn = "(return)";
constexpr int kDeepestCall = 16;

std::string readable(std::string_view symbol) {
  const std::unique_ptr<char, void (*)(void*)> text(
      abi::__cxa_demangle(std::string(symbol).c_str(), nullptr, nullptr, nullptr), std::free);
  std::string name(text != nullptr ? text.get() : symbol);
  for (const std::string_view noise : {"void ", "smoothcut::", "gpu::", "(anonymous namespace)::"}) {
    for (size_t at = 0; (at = name.find(noise, at)) != std::string::npos;) name.erase(at, noise.size());
  }
  return name.substr(0, name.find('('));
}

}  // namespace

Program translate(Module& module, std::string_view kernel) { return Translator(module, kernel).finish(); }

Translator::Translator(Module& module, std::string_view kernel) : module_(module), scopes_(1) {
  const Function& function = module.function(kernel);
  program_.name = readable(kernel);
  program_.architecture = module.architecture();
  program_.most_threads = function.most_threads;
  for (const Variable& parameter : function.parameters) declare(parameter);
  read_body(function.body);
  if (!scopes_.front().branches.empty()) fault("a branch has no label, in " + program_.name);
  program_.code.push_back({.flow = Flow::exit});
}

void Translator::unknown() const {
  fault("unknown instruction " + std::string(statement_.text) + ", in " + program_.name);
}

const Operand& Translator::operand(size_t index) const {
  if (index >= statement_.operands.size()) unknown();
  return statement_.operands[index];
}

Instruction& Translator::emit(Handler handler, const std::vector<Slot>& slots) {
  Instruction& instruction = program_.code.emplace_back(blank_);
  instruction.run = handler;
  std::ranges::copy(slots, instruction.slots.begin());
  return instruction;
}

Instruction& Translator::compute(Handler handler, Type result, std::span<const Type> arguments) {
  if (statement_.operands.size() != 1 + arguments.size()) unknown();
  std::vector<Slot> slots{target(0, result)};
  for (const Type type : arguments) slots.push_back(source(slots.size(), type));
  return emit(handler, slots);
}

void Translator::read_body(Tokens tokens) {
  scopes_.emplace_back();
  while (!tokens.empty()) {
    if (tokens.accept("{")) {
      read_body(tokens.braced());
    } else if (starts_declaration(tokens.peek())) {
      for (const Variable& variable : read_declaration(tokens)) declare(variable);
    } else if (tokens.peek().starts_with(".loc")) {
      read_location(tokens.next());
    } else if (tokens.accept(".pragma")) {
      while (!tokens.accept(";")) tokens.next();
    } else if (tokens.peek(1) == ":") {
      scopes_.back().labels[tokens.next()] = std::ssize(program_.code);
      tokens.next();
    } else {
      statement_ = read_statement(tokens);
      translate_statement();
    }
  }
  close_scope();
}

void Translator::close_scope() {
  const Scope scope = std::move(scopes_.back());
  scopes_.pop_back();
  for (const auto& [index, label] : scope.branches) {
    if (const auto found = scope.labels.find(label); found != scope.labels.end()) {
      program_.code[index].number = found->second;
    } else {
      scopes_.back().branches.emplace_back(index, label);
    }
  }
}

// .loc FILE LINE COLUMN [, function_name LABEL, inlined_at FILE LINE COLUMN]
void Translator::read_location(std::string_view line) {
  const std::vector<std::string_view> words = tokenize(line.substr(std::strlen(".loc")));
  const auto key_at = [&](size_t first) {
    return std::array{bits_of(words.at(first)), bits_of(words.at(first + 1)), bits_of(words.at(first + 2))};
  };
  const auto key = key_at(0);
  SourceLine source{module_.file(static_cast<int64_t>(key[0])), static_cast<int64_t>(key[1])};
  if (const auto caller = locations_.find(key_at(words.size() - 3)); words.size() > 3 && caller != locations_.end())
    source.caller = caller->second;
  source.in_library = source.file.find("/cccl/") != std::string_view::npos ||
                      (source.caller >= 0 && program_.sources[source.caller].in_library);
  blank_.source = locations_[key] = static_cast<int32_t>(program_.sources.size());
  program_.sources.push_back(source);
}

void Translator::translate_statement() {
  const Operand& guard = statement_.guard;
  blank_.guard = guard.name.empty() ? kNoSlot : source({.name = guard.name}, kPredicate);
  blank_.guard_negated = guard.negated;
  if (translate_flow()) return;
  if (!translate_instruction(*this) || !statement_.modifiers.empty()) unknown();
  for (const auto& [to, from, is_signed] : std::exchange(widenings_, {})) {
    if (is_signed) {
      emit_lanewise([](int32_t value) { return int64_t{value}; }, {to, from});
    } else {
      emit_lanewise([](uint32_t value) { return uint64_t{value}; }, {to, from});
    }
  }
}

void Translator::branch_to(std::string_view label) {
  scopes_.back().branches.emplace_back(program_.code.size(), label);
  emit(nullptr, {}).flow = Flow::branch;
}

bool Translator::translate_flow() {
  const std::string_view opcode = statement_.opcode;
  if (opcode == "bra") {
    branch_to(operand(0).name);
  } else if (opcode == "ret" && call_depth_ > 0) {
    branch_to(kReturn);
  } else if (opcode == "ret" || opcode == "exit") {
    emit(nullptr, {}).flow = Flow::exit;
  } else if (opcode == "trap" || (opcode == "call" && operand(0).name == "__assertfail")) {
    emit([](const Instruction& trap, Warp& warp, Mask active) { warp.fault(trap, std::countr_zero(active), "a trap"); },
         {});
  } else if (opcode == "call") {
    inline_call();
  } else {
    return false;
  }
  return true;
}

// call [(RESULTS),] FUNCTION [, (ARGUMENTS)]
void Translator::inline_call() {
  const size_t named = operand(0).name.empty() ? 1 : 0;
  const Function& function = module_.function(operand(named).name);
  if (++call_depth_ > kDeepestCall) fault("recursion, in " + program_.name);
  Scope callee;
  for (size_t i = 0; i < function.results.size(); ++i)
    callee.symbols[std::string(function.results[i].name)] = look_up(operand(0)[i].name);
  for (size_t i = 0; i < function.parameters.size(); ++i)
    callee.symbols[std::string(function.parameters[i].name)] = look_up(operand(named + 1)[i].name);
  scopes_.push_back(std::move(callee));
  if (blank_.guard != kNoSlot) {
    blank_.guard_negated = !blank_.guard_negated;
    branch_to(kReturn);
  }
  read_body(function.body);
  scopes_.back().labels[kReturn] = std::ssize(program_.code);
  close_scope();
  --call_depth_;
}

}  // namespace simulator
