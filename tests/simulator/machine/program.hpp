// A kernel as the interpreter runs it: instructions that each work on a whole warp, with every name resolved.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "tests/simulator/ptx/syntax.hpp"

namespace simulator {

inline constexpr int kLanes = 32;
using Mask = uint32_t;
inline constexpr Mask kAllLanes = 0xffffffff;

/// Where a register's 32 values start in a warp's file, in bytes. A value takes 8 bytes if its type does, and
/// otherwise 4. Predicates are 0 or 1. Constants are registers too.
using Slot = uint32_t;
inline constexpr Slot kNoSlot = 0;

class Warp;
struct Instruction;
using Handler = void (*)(const Instruction& instruction, Warp& warp, Mask active);

enum class Flow : uint8_t {
  onward,
  together,  ///< It first waits for the lanes that the register `members` names.
  branch,
  barrier,  ///< Its handler, if any, runs when the whole block has arrived.
  exit,
};

struct Instruction {
  Handler run = nullptr;
  Slot guard = kNoSlot;
  bool guard_negated = false;
  Flow flow = Flow::onward;
  Space space = Space::generic;
  bool unchecked = false;  ///< An access that may race, or read what was not written, on purpose.
  std::array<Slot, 14> slots{};
  Slot members = kNoSlot;
  int32_t source = -1;      ///< In Program::sources.
  int64_t number = 0;       ///< A branch's target, an address's offset, or a mode.
  Handler inner = nullptr;  ///< For a handler that wraps another.
};

struct SourceLine {
  std::string_view file;
  int64_t line = 0;
  int32_t caller = -1;
  bool in_library = false;  ///< Whether it is CUB's, or was inlined into CUB.
};

struct Program {
  struct Constant {
    Slot slot;
    int bytes;
    uint64_t value;
  };
  struct Special {
    Slot slot;
    void (*fill)(const Warp& warp, uint32_t* values);
  };
  struct Parameter {
    int64_t offset;
    int64_t bytes;
  };

  std::string name;
  int architecture = 0;
  int64_t most_threads = 0;
  std::vector<Instruction> code;
  std::vector<SourceLine> sources;
  std::vector<Constant> constants;
  std::vector<Special> specials;
  std::vector<Parameter> parameters;
  int64_t parameter_bytes = 0;
  int64_t register_bytes = 256;
  int64_t local_bytes = 0;   ///< For each thread.
  int64_t shared_bytes = 0;  ///< Without what the launch adds.
  int shared_grain = 4;      ///< No access to shared memory is narrower.
  bool has_barriers = false;
  bool polls = false;  ///< Whether a block may wait for one with a lower index, as in CUB's scans.
  bool waits_for_earlier_kernel = false;
};

}  // namespace simulator
