// Each command is a file that declares its options and what it does with them.
#pragma once

#include <CLI/CLI.hpp>

#include "smoothcut/smoothcut.hpp"

namespace smoothcut::cli {

void add_cluster(CLI::App& app);
void add_generate(CLI::App& app);
void add_devices(CLI::App& app);
void add_download(CLI::App& app);
void add_bench(CLI::App& app);

/// --device, --threads and --memory-limit.
void add_device_options(CLI::App& command, DeviceOptions& options);
/// The options that shape a generated graph, apart from its cluster count and seed.
std::vector<CLI::Option*> add_shape_options(CLI::App& command, GeneratorOptions& options);

}  // namespace smoothcut::cli
