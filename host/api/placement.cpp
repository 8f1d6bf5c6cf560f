#include "host/api/placement.hpp"

#include <fmt/format.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "host/api/cuda_module.hpp"
#include "host/api/device.hpp"
#include "kernels/cpu/allowance.hpp"
#include "kernels/ranks/host_values.hpp"

namespace smoothcut {
namespace {

// The values of the ranks on this host, in their order.
template <class T>
std::vector<T> from_this_host(mpi::World& world, const T& own) {
  const std::vector<int> hosts = from_every_rank(world, world.host());
  const std::vector<T> all = from_every_rank(world, own);
  std::vector<T> here;
  for (int rank = 0; rank < world.size(); ++rank) {
    if (hosts[rank] == world.host()) here.push_back(all[rank]);
  }
  return here;
}

int64_t least_of_all(mpi::World& world, int64_t own) { return std::ranges::min(from_every_rank(world, own)); }

// A launcher may bind each rank to cores of its own, several to one socket, or none to any. A core counts for each of
// the ranks that may use it in equal parts.
int64_t share_of_threads(mpi::World& world) {
  cpu_set_t own;
  if (sched_getaffinity(0, sizeof(own), &own) != 0) std::memset(&own, 0xff, sizeof(own));
  const std::vector<cpu_set_t> masks = from_this_host(world, own);
  if (std::getenv("OMP_NUM_THREADS") != nullptr) return default_threads();  // NOLINT(concurrency-mt-unsafe)
  double cores = 1e-6;
  for (int core = 0; core < CPU_SETSIZE; ++core) {
    const auto has_core = [core](const cpu_set_t& mask) { return CPU_ISSET(core, &mask) != 0; };
    if (has_core(own)) cores += 1.0 / static_cast<double>(std::ranges::count_if(masks, has_core));
  }
  const int64_t quota = cpu::control_group_allowance().cores / std::ssize(masks);
  return std::clamp<int64_t>(std::min(static_cast<int64_t>(cores), quota), 1, default_threads());
}

// `ulimit` is for each process, and the back end heeds it.
int64_t memory_of_host() {
  return std::min(int64_t{sysconf(_SC_PHYS_PAGES)} * sysconf(_SC_PAGESIZE), cpu::control_group_allowance().bytes);
}

// Under srun, a rank may see only the GPU that is meant for it.
int gpu_for(const std::string& name, int64_t local_rank) {
  if (name == "cpu") return -1;
  if (name != "cuda" && name != "auto") return usable_gpu(name);
  std::vector<int> usable;
  const std::vector<DeviceInfo> devices = list_devices();
  for (int ordinal = 0; ordinal + 1 < std::ssize(devices); ++ordinal) {
    if (devices[ordinal + 1].problem.empty()) usable.push_back(ordinal);
  }
  if (usable.empty()) return name == "auto" ? -1 : usable_gpu(name);
  return usable[local_rank % std::ssize(usable)];
}

// What each of the ranks that share this rank's GPU may take. Every process has a context of its own there.
int64_t share_of_gpu(mpi::World& world, Placement& placement) {
  const gpu::Module& module = load_cuda_module();
  const BackendTraits traits = module.describe(placement.gpu);
  const gpu::BusAddress address = module.bus_address(placement.gpu);
  const int64_t sharers = std::ranges::count(from_this_host(world, address), address);
  placement.shared_card = least_of_all(world, -sharers) < -1;
  // NCCL's buffers are given as much again as the driver and cuBLAS.
  const int64_t overhead = traits.overhead * (world.size() > 1 && !placement.shared_card ? 2 : 1);
  return std::max<int64_t>(traits.memory / sharers - overhead, 1);
}

}  // namespace

Placement place_rank(mpi::World& world, const DeviceOptions& options) {
  const std::vector<int> neighbours = from_this_host(world, world.rank());
  Placement placement{options, gpu_for(options.name, std::ranges::find(neighbours, world.rank()) - neighbours.begin())};
  DeviceOptions& device = placement.device;
  if (options.name == "auto" && least_of_all(world, placement.gpu) < 0) {
    placement.gpu = -1;
    device.name = "cpu";
  }
  if (placement.gpu >= 0) device.name = fmt::format("cuda:{}", placement.gpu);

  const int64_t memory =
      placement.gpu >= 0 ? share_of_gpu(world, placement) : memory_of_host() / std::ssize(neighbours);
  const int64_t threads = share_of_threads(world);
  // Steps that every rank repeats must give equal bytes, which takes equal threads, and one plan must suit all.
  device.threads = static_cast<int>(least_of_all(world, options.threads == 0 ? threads : options.threads));
  device.memory_limit = least_of_all(world, options.memory_limit == 0 ? memory : options.memory_limit);
  return placement;
}

}  // namespace smoothcut
