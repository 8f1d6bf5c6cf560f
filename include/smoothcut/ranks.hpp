// One fit on several processes, which mpirun or srun has started. docs/ranks.md describes it.
#pragma once

#include <functional>
#include <memory>
#include <string_view>
#include <vector>

#include "smoothcut/io.hpp"

namespace smoothcut {

class Communicator;

/// Starts MPI, unless the program has, and then also ends it. Every rank makes the same calls in the same order, from
/// the thread that started MPI. Catch errors while it still exists, and hand them to `fail`.
class Ranks {
 public:
  /// Throws InputError if MPI cannot be loaded, or is not the launcher's.
  Ranks();
  Ranks(const Ranks&) = delete;
  Ranks& operator=(const Ranks&) = delete;
  ~Ranks();

  int rank() const;
  int size() const;

  /// Opens this rank's device, in place of any before. On it, `cluster` and `plan` take this rank's block of rows: the
  /// blocks follow the ranks' order, and the adjacency has a column for every node. The Result is the same on all
  /// ranks, but for `embedding`, which holds the block.
  ///
  /// "cuda" deals a host's GPUs to its ranks in turn, and "auto" does so if every rank has one. Threads and memory that
  /// are left at zero are a fair share of the host's, and the same on all ranks.
  Device& open(const DeviceOptions& options);
  /// What carries that device's data: "MPI", "NCCL", or "MPI through the host, as ..." with the reason.
  std::string_view transport() const;
  /// What that device has had from the other ranks.
  std::int64_t bytes_received() const;

  /// Each rank's value, in the ranks' order. It returns once all have called it.
  std::vector<std::int64_t> gather(std::int64_t value);
  /// Ends every rank within seconds, with a status above zero. Any one rank may call it. If several do, only one's line
  /// goes to standard error.
  [[noreturn]] void fail(int status, std::string_view line);
  /// `poll` is called again and again while this rank waits in MPI. If it throws, the process must exit.
  void while_waiting(std::function<void()> poll);

  /// For host memory.
  Communicator& world() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// The rest is in the target smoothcut::io.

/// `read_input` for a converted folder, without reading or checking its edges and features, which stay mapped. Throws
/// InputError for any other input.
Input map_converted(const Sources& sources);

/// A rank's block of rows, as `cluster` takes it. It refers to the input.
struct OwnRows {
  Layout layout;
  FeatureView features;
  std::int64_t first_row = 0;
  std::shared_ptr<const void> storage;  ///< Keeps the views valid.
};

/// Deals the rows in blocks that have about equally many edges, counted at both ends.
OwnRows own_share(Ranks& ranks, const Input& input);

/// Rank 0 writes the ranks' blocks of rows as one .npy file, a piece at a time. The others leave `out` alone.
void write_npy(Ranks& ranks, std::ostream& out, const DenseView& block);

}  // namespace smoothcut
