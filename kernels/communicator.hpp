// The seam between ranks. Every rank makes the same calls in the same order. Pointers refer to the device's memory,
// and the work is queued in the back end's order, as its own is.
#pragma once

#include <cstdint>
#include <span>

namespace smoothcut {

/// Rank r's part of an array is the bytes from offsets[r] to offsets[r + 1]. A part may be empty or exceed 2^31 bytes.
using Parts = std::span<const std::int64_t>;

class Communicator {
 public:
  Communicator(int rank, int size) : rank_(rank), size_(size) {}
  Communicator(const Communicator&) = delete;
  Communicator& operator=(const Communicator&) = delete;
  virtual ~Communicator() = default;

  int rank() const { return rank_; }
  int size() const { return size_; }

  /// Adds up in place. Sums of reals are made from the other calls, so that their order is ours.
  virtual void all_reduce(std::int64_t* values, std::int64_t count) = 0;
  /// Each rank holds its own part, and after `finish_all_gather` all parts. Work that is queued between the two calls
  /// runs beside the transfer, and must not touch `data`. No other call of this class may come between them.
  virtual void start_all_gather(void* data, Parts parts) = 0;
  virtual void finish_all_gather() = 0;
  /// Part r of `sent` goes to rank r, and part r of `received` comes from it.
  virtual void exchange(const void* sent, Parts sent_parts, void* received, Parts received_parts) = 0;

 private:
  int rank_;
  int size_;
};

}  // namespace smoothcut
