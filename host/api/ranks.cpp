#include "smoothcut/ranks.hpp"

#include <algorithm>
#include <cstdlib>
#include <optional>

#include "host/api/placement.hpp"
#include "host/api/through_host.hpp"
#include "host/core/module.hpp"
#include "kernels/ranks/host_values.hpp"

namespace smoothcut {
namespace {

// A process that does not know its launcher's protocol takes itself for the only rank, and would do the whole fit.
std::string launcher_fault(int ranks) {
  for (const char* name : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"}) {
    const char* started = std::getenv(name);  // NOLINT(concurrency-mt-unsafe)
    if (started == nullptr) continue;
    if (ranks > 1 || std::string_view(started) == "1") break;
    return fmt::format(
        "{} ranks were started ({}), but MPI sees only this one; use the mpirun of the MPI that Smoothcut was built "
        "with, or srun --mpi=pmix",
        started, name);
  }
  return {};
}

const mpi::Module& load_mpi() {
  try {
    return load_module<mpi::Module, InputError>(mpi::kModuleFile, mpi::kModuleSymbol, "MPI");
  } catch (const InputError& error) {
    throw InputError(
        fmt::format("{}; install an MPI, such as Debian's libopenmpi-dev, and build with it", error.what()));
  }
}

const nccl::Module* find_nccl() {
  try {
    return &load_module<nccl::Module, DeviceError>(nccl::kModuleFile, nccl::kModuleSymbol, "NCCL");
  } catch (const DeviceError&) {
    return nullptr;
  }
}

// Passes each call on, and counts the bytes that it brings from other ranks.
class Counting final : public Communicator {
 public:
  explicit Counting(Communicator& inner) : Communicator(inner.rank(), inner.size()), inner_(inner) {}

  int64_t bytes() const { return bytes_; }

  // As in a ring, which takes the least.
  void all_reduce(int64_t* values, int64_t count) override {
    bytes_ += 2 * count * int64_t{sizeof(int64_t)} * (size() - 1) / size();
    inner_.all_reduce(values, count);
  }
  void start_all_gather(void* data, Parts parts) override {
    add(parts);
    inner_.start_all_gather(data, parts);
  }
  void finish_all_gather() override { inner_.finish_all_gather(); }
  void exchange(const void* sent, Parts sent_parts, void* received, Parts received_parts) override {
    add(received_parts);
    inner_.exchange(sent, sent_parts, received, received_parts);
  }

 private:
  void add(Parts parts) { bytes_ += parts.back() - parts.front() - (parts[rank() + 1] - parts[rank()]); }

  Communicator& inner_;
  int64_t bytes_ = 0;
};

}  // namespace

struct Ranks::State {
  std::unique_ptr<mpi::World> world;
  std::optional<Device> device;
  std::unique_ptr<Communicator> on_gpu;
  std::optional<Counting> counting;
  std::string_view transport;
};

Ranks::Ranks() : state_(std::make_unique<State>()) {
  state_->world = load_mpi().start();
  if (const std::string fault = launcher_fault(size()); !fault.empty()) {
    state_.reset();
    throw InputError(fault);
  }
}

Ranks::~Ranks() = default;

int Ranks::rank() const { return state_->world->rank(); }
int Ranks::size() const { return state_->world->size(); }
Communicator& Ranks::world() const { return *state_->world; }
std::string_view Ranks::transport() const { return state_->transport; }
int64_t Ranks::bytes_received() const { return state_->counting ? state_->counting->bytes() : 0; }

Device& Ranks::open(const DeviceOptions& options) {
  State& state = *state_;
  state.on_gpu.reset();
  state.device.reset();
  const Placement placement = place_rank(*state.world, options);
  Device& device = state.device.emplace(placement.device);
  state.transport = "MPI";
  if (placement.gpu >= 0) {
    // NCCL does not take two ranks on one GPU.
    const nccl::Module* module = placement.shared_card ? nullptr : find_nccl();
    if (std::ranges::min(gather(module == nullptr ? 0 : 1)) == 1) {
      state.on_gpu = module->open(world(), placement.gpu, device.stream());
      state.transport = "NCCL";
    } else {
      state.on_gpu = through_host(device.backend(), world());
      state.transport = placement.shared_card ? "MPI through the host, as ranks share a GPU"
                                              : "MPI through the host, as NCCL could not be loaded";
    }
  }
  device.backend().set_ranks(&state.counting.emplace(state.on_gpu ? *state.on_gpu : world()));
  return device;
}

std::vector<int64_t> Ranks::gather(int64_t value) { return from_every_rank(world(), value); }

void Ranks::fail(int status, std::string_view line) {
  state_->world->fail(std::max(status, 1), line);
  std::abort();
}

void Ranks::while_waiting(std::function<void()> poll) { state_->world->while_waiting(std::move(poll)); }

}  // namespace smoothcut
