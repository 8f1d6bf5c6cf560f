// What --mpi changes in a command. Without it each of these does what one process does.
#pragma once

#include "smoothcut/ranks.hpp"
#include "smoothcut/report.hpp"

namespace smoothcut::cli {

inline constexpr const char* kMpiFlag = "--mpi";

/// Starts MPI if that flag is among the arguments. It comes before their parsing, so that a fault in them is told once.
void start_ranks(std::span<char* const> arguments);
/// Waits for all ranks, and ends MPI.
void end_ranks();

/// Null without --mpi.
Ranks* ranks();
/// Whether this process prints, and writes the result.
bool is_writer();

/// On ranks, its edges and features are only mapped.
Input read_for_share(const Sources& sources);
/// The rows that this process fits.
OwnRows share_of(const Input& input);

/// Opens this rank's device, and says in the outcome what the ranks are.
Device& open_on_ranks(Outcome& outcome);

/// Puts the largest rank's memory and traffic in the outcome.
void gather_peaks(Outcome& outcome);
/// The writer calls these two as it writes, in this order: the first if the embedding is wanted, and the second before
/// any earlier result is touched, so that it stays if a rank has gone.
void write_embedding(std::ostream& out, const Result& result);
void await_ranks();
/// What the other ranks do meanwhile.
void serve_writer(const Outcome& outcome);

}  // namespace smoothcut::cli
