// Each command is a file that declares its options and what it does with them.
#pragma once

#include <CLI/CLI.hpp>

#include "smoothcut/smoothcut.hpp"

namespace smoothcut::cli {

void add_cluster(CLI::App& app);
void add_assign(CLI::App& app);
void add_info(CLI::App& app);
void add_score(CLI::App& app);
void add_convert(CLI::App& app);
void add_generate(CLI::App& app);
void add_devices(CLI::App& app);
void add_download(CLI::App& app);
void add_bench(CLI::App& app);

void add_threads_option(CLI::App& command, int& threads);
void add_memory_option(CLI::App& command, int64_t& limit, const char* help);
/// --device, --threads and --memory-limit.
void add_device_options(CLI::App& command, DeviceOptions& options);
/// The options that shape a generated graph, apart from its cluster count and seed.
std::vector<CLI::Option*> add_shape_options(CLI::App& command, GeneratorOptions& options);

}  // namespace smoothcut::cli
