#include <fmt/format.h>

#include <cmath>

#include "tools/cli/commands.hpp"

namespace smoothcut::cli {
namespace {

// Such as 4GiB, 1.5 GB or 500000000.
int64_t parse_bytes(const std::string& text) {
  std::map<std::string, double> units{{"", 1}, {"b", 1}};
  int power = 0;
  for (const std::string prefix : {"k", "m", "g", "t"}) {
    ++power;
    units[prefix + "b"] = std::pow(1000, power);
    units[prefix + "ib"] = units[prefix] = std::pow(1024, power);
  }
  char* unit = nullptr;
  const double number = std::strtod(text.c_str(), &unit);
  const auto factor = units.find(CLI::detail::to_lower(CLI::detail::trim_copy(unit)));
  const double bytes = factor == units.end() ? 0 : number * factor->second;
  if (!(bytes >= 1 && bytes < 1e18))
    throw InputError(fmt::format("--memory-limit cannot be '{}'; it takes a size such as 4GiB", text));
  return static_cast<int64_t>(bytes);
}

}  // namespace

void add_threads_option(CLI::App& command, int& threads) {
  command.add_option("--threads", threads, "CPU threads; by default all cores")
      ->type_name("N")
      ->check(CLI::Range(1, 1024).description(""));
}

void add_memory_option(CLI::App& command, int64_t& limit, const char* help) {
  const auto set = [&limit](const std::string& text) { limit = parse_bytes(text); };
  command.add_option_function<std::string>("--memory-limit", set, help)->type_name("SIZE");
}

void add_device_options(CLI::App& command, DeviceOptions& options) {
  options.name = "auto";
  command.add_option("--device", options.name, "auto, cpu, cuda or cuda:N")->type_name("NAME")->capture_default_str();
  add_threads_option(command, options.threads);
  add_memory_option(command, options.memory_limit, "The most memory to take on the device that computes, such as 4GiB");
}

void add_devices(CLI::App& app) {
  app.add_subcommand("devices", "List what can compute, and why a GPU cannot")
      ->footer("Example:\n  smoothcut devices")
      ->callback([] {
        for (const DeviceInfo& device : list_devices()) {
          if (device.problem.empty()) {
            fmt::print("{:<8}{}, {:.1f} GiB{}\n", device.name, device.model,
                       static_cast<double>(device.memory_bytes) / (1U << 30U),
                       device.name == "cpu" ? "" : ", driver for " + device.driver);
          } else {
            fmt::print("{:<8}cannot be used: {}\n", device.name, device.problem);
          }
        }
      });
}

}  // namespace smoothcut::cli
