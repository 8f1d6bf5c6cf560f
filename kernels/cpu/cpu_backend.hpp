#pragma once

#include <memory>

#include "kernels/backend.hpp"

namespace smoothcut::cpu {

/// With the last, the sensor multiplies in bfloat16.
enum class InstructionSet : std::uint8_t { baseline, avx2, avx512, avx512_bf16 };

InstructionSet best_instruction_set();

/// Zero, for the threads or the limit, means all that the process may use.
std::unique_ptr<Backend> make_backend(int threads, int64_t memory_limit,
                                      InstructionSet instructions = best_instruction_set());

}  // namespace smoothcut::cpu
