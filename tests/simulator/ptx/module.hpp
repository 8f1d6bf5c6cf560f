// The PTX of one object file, as it is loaded on one device.
#pragma once

#include <map>

#include "tests/simulator/machine/global_memory.hpp"
#include "tests/simulator/ptx/syntax.hpp"

namespace simulator {

struct Function {
  std::vector<Variable> results;
  std::vector<Variable> parameters;
  int64_t most_threads = 1024;
  Tokens body;
};

class Module {
 public:
  Module(std::string text, GlobalMemory& memory);
  Module(const Module&) = delete;
  Module& operator=(const Module&) = delete;

  /// 90 for sm_90.
  int architecture() const { return architecture_; }
  const Function& function(std::string_view name) const;
  const Variable& variable(std::string_view name) const;
  /// Of a global variable, which is allocated at the first call.
  uint64_t address_of(const Variable& variable);
  /// The source file that a `.loc` line means by this number.
  std::string_view file(int64_t number) const { return files_.at(number); }

 private:
  void read_function(Tokens& tokens);

  std::string text_;
  std::vector<std::string_view> tokens_;
  GlobalMemory& memory_;
  int architecture_ = 0;
  std::map<std::string_view, Function> functions_;
  std::map<std::string_view, Variable> variables_;
  std::map<std::string_view, uint64_t> addresses_;
  std::map<int64_t, std::string_view> files_;
};

}  // namespace simulator
