#include "smoothcut/device.hpp"

#include <fmt/ranges.h>

#include "host/api/cuda_module.hpp"
#include "host/api/device.hpp"
#include "host/core/overloaded.hpp"
#include "host/core/refuse.hpp"
#include "host/methods/fields.hpp"
#include "host/nodes/validate.hpp"
#include "kernels/cpu/allowance.hpp"
#include "kernels/cpu/cpu_backend.hpp"
#include "smoothcut/plan.hpp"

namespace smoothcut {
namespace {

constexpr int kMostThreads = 1024;

DeviceInfo info_of(const BackendTraits& traits) {
  return {.name = traits.name,
          .model = traits.model,
          .driver = traits.driver,
          .precision = traits.precision,
          .memory_bytes = traits.memory};
}

std::vector<DeviceInfo> list_gpus() {
  std::vector<DeviceInfo> gpus;
  try {
    const gpu::Module& module = load_cuda_module();
    for (int ordinal = 0; ordinal < module.device_count(); ++ordinal) {
      try {
        gpus.push_back(info_of(module.describe(ordinal)));
      } catch (const DeviceError& error) {
        gpus.push_back({.name = fmt::format("cuda:{}", ordinal), .problem = error.what()});
      }
    }
    if (gpus.empty()) throw DeviceError("CUDA sees no GPU");
  } catch (const DeviceError& error) {
    gpus.push_back({.name = "cuda", .problem = error.what()});
  }
  return gpus;
}

template <class Step>
auto on_gpu(const std::string& name, const Step& step) {
  try {
    return step(load_cuda_module());
  } catch (const DeviceError& error) {
    refuse("the device {} cannot be used: {}", name, error.what());
  }
}

std::unique_ptr<Backend> open_backend(const DeviceOptions& options) {
  if (options.threads < 0 || options.threads > kMostThreads) refuse("threads must be from 1 to {}", kMostThreads);
  if (options.memory_limit < 0) refuse("the memory limit cannot be negative");
  if (options.name == "cpu") return cpu::make_backend(options.threads, options.memory_limit);
  const int ordinal = usable_gpu(options.name);
  return on_gpu(options.name, [&](const gpu::Module& module) { return module.open(ordinal, options.memory_limit); });
}

// Why a GPU cannot take a job; empty if it can. A fault in the job itself is thrown.
std::string obstacle(const DeviceOptions& gpu, const SparseView& adjacency, const FeatureView& features,
                     const Options& options) {
  std::optional<Device> device;
  try {
    device.emplace(gpu);
    plan(*device, adjacency, features, options);
    return {};
  } catch (const InputError& error) {
    if (device) throw;
    return error.what();
  } catch (const Error& error) {
    return error.what();
  }
}

// Roughly the multiply-adds of a fit, with a sparse one counted as five.
double estimated_work(const SparseView& adjacency, const FeatureView& features, const Options& options) {
  const auto nodes = static_cast<double>(adjacency.rows);
  const auto width = static_cast<double>(cols_of(features));
  const double gathers = 5 * (2 * static_cast<double>(adjacency.indices.size()) + nodes);
  const double partition = nodes * (600 * width + 50.0 * options.restarts * options.clusters * options.clusters);
  const auto with_sensor = [&](const SensorOptions& sensor, double sensed_nodes) {
    const double epoch = sensor.max_order * 3.0 * sensor.hidden * (sensed_nodes * sensor.hidden + gathers) +
                         (sensor.loss == Loss::euclidean ? nodes * nodes * width : 0);
    return sensor.epochs.value_or(sensor.max_epochs) * epoch + sensor.max_order * gathers * width + partition;
  };
  return options.runs *
         std::visit(Overloaded{[&](const Auto&) { return 3e6 * nodes + 2e4 * gathers; },
                               [&](const Nasgc& method) { return with_sensor(method, nodes); },
                               [&](const Asgc& method) { return with_sensor(method, 1); },
                               [&](const Hole& method) {
                                 return (method.pretrain_epochs + (method.rounds + 1.0) * method.epochs) *
                                        method.dimensions * (2 * nodes * (width + method.dimensions) + 2 * gathers);
                               },
                               [&](const Agc& method) {
                                 return method.order ? *method.order * gathers * width + partition
                                                     : 20 * (gathers * width + partition);
                               },
                               [&](const auto&) { return partition + 100 * gathers * options.clusters; }},
                    options.method);
}

}  // namespace

int usable_gpu(const std::string& name) {
  int ordinal = 0;
  if (name != "cuda" && !(name.starts_with("cuda:") && parse_number(name.substr(5), ordinal)))
    refuse("there is no device '{}'; choose cpu, cuda or cuda:N", name);
  return on_gpu(name, [&](const gpu::Module& module) {
    const int count = module.device_count();
    if (ordinal < 0 || ordinal >= count)
      throw DeviceError(fmt::format("CUDA sees {} GPU{}", count, count == 1 ? "" : "s"));
    module.describe(ordinal);
    return ordinal;
  });
}

int default_threads() { return cpu::default_threads(); }

std::vector<DeviceInfo> list_devices() {
  std::vector<DeviceInfo> devices = list_gpus();
  devices.insert(devices.begin(), Device().info());
  return devices;
}

DeviceChoice choose_device(const SparseView& adjacency, const FeatureView& features, const Options& options,
                           int64_t memory_limit) {
  // What a few cores do in the time that CUDA takes to start.
  constexpr double kWorthStarting = 5e10;
  if (estimated_work(adjacency, features, options) < kWorthStarting)
    return {"cpu", "the job is too small to repay starting a GPU"};
  const std::vector<DeviceInfo> gpus = list_gpus();
  std::vector<std::string> obstacles;
  for (const DeviceInfo& gpu : gpus) {
    if (!gpu.problem.empty()) continue;
    obstacles.push_back(obstacle({.name = gpu.name, .memory_limit = memory_limit}, adjacency, features, options));
    if (obstacles.back().empty()) return {gpu.name, "the job is large enough for a GPU"};
  }
  if (obstacles.empty()) return {"cpu", gpus.front().problem};
  const std::string reason = fmt::format("{}", fmt::join(obstacles, "; "));
  return {"cpu", reason, "the CPU was used in place of a GPU: " + reason};
}

Device::Device(const DeviceOptions& options) : Device(open_backend(options), options.threads) {}
Device::Device(std::unique_ptr<Backend> backend, int threads) : backend_(std::move(backend)), threads_(threads) {}
Device::Device(Device&& other) noexcept = default;
Device& Device::operator=(Device&& other) noexcept = default;
Device::~Device() = default;

std::uintptr_t Device::stream() const { return backend_->stream(); }

void Device::trim() { backend_->trim(); }

DeviceInfo Device::info() const { return info_of(backend_->traits()); }

}  // namespace smoothcut
