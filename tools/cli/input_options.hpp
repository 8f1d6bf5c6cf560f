// The options that name a graph's files and say how to read them.
#pragma once

#include <CLI/CLI.hpp>

#include "smoothcut/io.hpp"

namespace smoothcut::cli {

/// Returns the positional option, GRAPH.
CLI::Option* add_input_options(CLI::App& command, Sources& sources);

void add_mpi_flag(CLI::App& command);

inline Sources on_threads(Sources sources, int threads) {
  sources.threads = threads;
  return sources;
}

/// To standard error.
void print_notes(std::span<const std::string> notes);

}  // namespace smoothcut::cli
