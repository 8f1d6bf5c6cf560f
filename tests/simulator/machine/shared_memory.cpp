#include "tests/simulator/machine/shared_memory.hpp"

#include <bit>

#include "tests/simulator/machine/program.hpp"

namespace simulator {

void SharedMemory::reset(int64_t bytes, int grain) {
  data_.assign(bytes, std::byte{0xff});
  grain_shift_ = std::countr_zero(static_cast<unsigned>(grain));
  cells_.resize(bytes >> grain_shift_);
  pass_block_barrier();
  block_start_ = now_;
}

const char* SharedMemory::note(Access access, int thread, uint64_t offset, int bytes) {
  const Stamp stamp{now_, static_cast<int16_t>(thread / kLanes), static_cast<int16_t>(thread)};
  const char* problem = nullptr;
  for (uint64_t index = offset >> grain_shift_; index < (offset + bytes) >> grain_shift_; ++index) {
    Cell& cell = cells_[index];
    const bool after_reads = precedes(cell.reads, stamp);
    const bool after_write = precedes(cell.write, stamp) || (cell.atomic && access == Access::atomic);
    if (access != Access::write && cell.write.time < block_start_)
      problem = "a read of shared memory that nothing wrote";
    if (!after_write || (access != Access::read && !after_reads)) problem = "a race in shared memory";
    if (access != Access::read) {
      cell.write = stamp;
      cell.atomic = access == Access::atomic;
    } else if (after_reads) {
      cell.reads = stamp;
    } else {
      cell.reads = {now_, cell.reads.warp == stamp.warp ? stamp.warp : kSeveral, kSeveral};
    }
  }
  return problem;
}

}  // namespace simulator
