#include "tests/simulator/ptx/module.hpp"

#include <cstring>

#include "tests/simulator/fault.hpp"

namespace simulator {
namespace {

std::vector<Variable> read_parameters(Tokens& tokens) {
  std::vector<Variable> parameters;
  if (!tokens.accept("(")) return parameters;
  while (!tokens.accept(")")) {
    parameters.push_back(read_variable(tokens));
    tokens.accept(",");
  }
  return parameters;
}

template <class Value>
const Value& look_up(const std::map<std::string_view, Value>& values, std::string_view name) {
  const auto found = values.find(name);
  if (found == values.end()) fault("unknown name in the PTX: " + std::string(name));
  return found->second;
}

}  // namespace

Module::Module(std::string text, GlobalMemory& memory)
    : text_(std::move(text)), tokens_(tokenize(text_)), memory_(memory) {
  for (Tokens tokens(tokens_); !tokens.empty();) {
    if (starts_declaration(tokens.peek())) {
      for (const Variable& variable : read_declaration(tokens)) variables_[variable.name] = variable;
      continue;
    }
    const std::string_view word = tokens.next();
    if (word == ".entry" || word == ".func") {
      read_function(tokens);
    } else if (word == ".target") {
      architecture_ = std::stoi(std::string(tokens.next().substr(std::strlen("sm_"))));
    } else if (word.starts_with(".file")) {
      const std::vector<std::string_view> parts = tokenize(word.substr(std::strlen(".file")));
      files_[static_cast<int64_t>(bits_of(parts.at(0)))] = parts.at(1).substr(1, parts[1].size() - 2);
    }
  }
}

void Module::read_function(Tokens& tokens) {
  Function function{.results = read_parameters(tokens)};
  const std::string_view name = tokens.next();
  function.parameters = read_parameters(tokens);
  while (!tokens.accept("{")) {
    const std::string_view word = tokens.next();
    if (word == ";") return;  // It is defined further on, or not at all.
    if (word != ".maxntid") continue;
    function.most_threads = tokens.next_number();
    while (tokens.accept(",")) function.most_threads *= tokens.next_number();
  }
  function.body = tokens.braced();
  functions_[name] = std::move(function);
}

const Function& Module::function(std::string_view name) const { return look_up(functions_, name); }
const Variable& Module::variable(std::string_view name) const { return look_up(variables_, name); }

uint64_t Module::address_of(const Variable& variable) {
  if (const auto found = addresses_.find(variable.name); found != addresses_.end()) return found->second;
  const uint64_t address = addresses_[variable.name] = memory_.allocate(variable.bytes);
  std::byte* data = memory_.write(address, variable.bytes, "a variable");
  std::memset(data, 0, variable.bytes);
  for (Tokens tokens = variable.initializer; !tokens.empty() && !tokens.accept(";");) {
    const std::string_view word = tokens.next();
    if (word == "generic" || word.find_first_of("{}(),") == 0) continue;
    const uint64_t value = is_number(word) ? bits_of(word) : address_of(this->variable(word));
    std::memcpy(data, &value, variable.type.bytes);
    data += variable.type.bytes;
  }
  return address;
}

}  // namespace simulator
