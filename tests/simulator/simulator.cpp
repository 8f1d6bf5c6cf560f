// Reads the settings that tools/simulate-gpu passes on, and writes the counts that it asks for.
#include "tests/simulator/simulator.hpp"

#include <cstdlib>
#include <fstream>
#include <sstream>

namespace simulator {
namespace {

const char* variable(const std::string& name) { return std::getenv(("SIMULATED_GPU_" + name).c_str()); }

Settings from_environment() {
  Settings read;
  if (const char* text = variable("DEVICES")) read.devices = std::stoll(text);
  if (const char* text = variable("MEMORY")) read.memory = std::stoll(text) * kMebibyte;
  if (const char* text = variable("SEED")) read.seed = std::stoull(text);
  if (const char* text = variable("TAKEN")) {
    std::istringstream list(text);
    for (std::string item; std::getline(list, item, ',');) read.taken.push_back(std::stoll(item) * kMebibyte);
  }
  if (variable("SMALL") != nullptr) {
    read.multiprocessors = 4;
    read.l2_bytes = 64 << 10;
  }
  read.counts_sectors = variable("COUNTS") != nullptr;
  return read;
}

// One line of JSON for each process that used a device.
[[gnu::destructor]] void write_counts() {
  const Counts& all = counts();
  if (variable("COUNTS") == nullptr || all.kernels.empty()) return;
  std::ofstream file(variable("COUNTS"), std::ios::app);
  file << R"({"launches": )" << all.launches << R"(, "replays": )" << all.replays << R"(, "waits": )" << all.waits
       << R"(, "bytes_to_device": )" << all.bytes_to_device << R"(, "bytes_to_host": )" << all.bytes_to_host
       << R"(, "kernels": {)";
  const char* separator = "\"";
  for (const auto& [name, kernel] : all.kernels) {
    file << separator << name << R"(": {"launches": )" << kernel.launches << R"(, "instructions": )"
         << kernel.instructions << R"(, "sectors": )" << kernel.sectors << R"(, "bytes_used": )" << kernel.bytes_used
         << "}";
    separator = ", \"";
  }
  file << "}}\n";
}

}  // namespace

// These two are never destroyed, as a program may close a device while it exits.
Settings& settings() {
  static auto& current = *new Settings(from_environment());
  return current;
}

Counts& counts() {
  static auto& current = *new Counts;
  return current;
}

KernelCounts& KernelCounts::operator+=(const KernelCounts& other) {
  launches += other.launches;
  instructions += other.instructions;
  sectors += other.sectors;
  bytes_used += other.bytes_used;
  return *this;
}

KernelCounts Counts::all_kernels() const {
  KernelCounts total;
  for (const auto& [name, kernel] : kernels) total += kernel;
  return total;
}

}  // namespace simulator
