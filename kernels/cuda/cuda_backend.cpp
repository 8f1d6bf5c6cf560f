#include "kernels/cuda/kernels.hpp"
#include "kernels/cuda/module.hpp"
#include "smoothcut/errors.hpp"

namespace smoothcut::gpu {
namespace {

BackendTraits describe(int ordinal) {
  const DeviceProperties device = device_properties(ordinal);
  if (device.capability < 80) {
    throw DeviceError(device.model + " is older than compute capability 8.0, which Smoothcut needs");
  }
  return {.name = "cuda:" + std::to_string(ordinal),
          .model = device.model,
          .driver = device.driver,
          .precision = "float32 storage; float16, bfloat16 and TF32 products summed in float32",
          .memory = device.memory,
          .overhead = int64_t{1} << 30,
          .row_alignment = 8,
          .stage_orders = 8,
          .gemm_advantage = 60,
          .working_set = int64_t{256} << 20,
          .panel_rows = 2048,
          .panel_cols = 20480,
          .scheduling_bytes = 2 * device.l2_bytes};
}

class CudaBackend final : public Backend {
 public:
  CudaBackend(int ordinal, int64_t limit)
      : Backend(describe(ordinal), limit), runtime_(ordinal), context_(*this, runtime_) {}

  void upload(void* device, const void* host, int64_t bytes) override { runtime_.upload(device, host, bytes); }
  void download(void* host, const void* device, int64_t bytes) override { runtime_.download(host, device, bytes); }
  void copy(void* to, const void* from, int64_t bytes) override { runtime_.copy(to, from, bytes); }
  void zero(void* device, int64_t bytes) override { runtime_.zero(device, bytes); }
  void synchronize() override { runtime_.synchronize(); }
  std::uintptr_t stream() const override { return runtime_.stream(); }
  std::function<void()> record(std::function<void()> work) override {
    std::function<void()> replay = runtime_.capture(work);
    return [replay = std::move(replay), scratch = context_.scratch()] { replay(); };
  }
  void trim() noexcept override {
    context_.drop_scratch();
    runtime_.trim();
  }

  int64_t propagation_scratch(int64_t rows, int64_t entries, int64_t cols) const override {
    return gpu::propagation_scratch(rows, entries, cols);
  }
  int64_t transposition_scratch(int64_t entries) const override {
    return 8 * (2 * entries + 1) + runtime_.sort_workspace(entries);
  }
  int64_t pair_scratch(const PairShape& shape) const override { return gpu::pair_scratch(shape); }

  void for_each(int64_t rows, int64_t cols, const ops::Map& op) override { gpu::for_each(context_, rows, cols, op); }
  void reduce(int64_t segments, int64_t length, const ops::Reduction& op) override {
    gpu::reduce(context_, segments, length, op);
  }
  void select(int64_t rows, RowMask mask, int32_t* selected, int32_t* count) override {
    const int64_t bytes = runtime_.select_workspace(rows);
    runtime_.select(rows, mask, selected, count, context_.workspace<char>(bytes), bytes);
  }
  int64_t sort_keys(uint64_t* keys, int64_t count) override {
    if (count == 0) return 0;
    const Buffer<uint64_t> spare(*this, count + 1);
    const Buffer<char> workspace(*this, runtime_.sort_workspace(count));
    return runtime_.sort_keys(keys, count, spare.data(), workspace.data(), workspace.size());
  }
  void transpose(const Transposition& job) override {
    const int64_t count = job.in.entries;
    if (count >= int64_t{1} << ops::kPlaceBits) throw MemoryError("a matrix on a GPU holds fewer than 2^33 entries");
    const Buffer<uint64_t> keys(*this, count);
    for_each(1, count, ops::KeyByColumn{job.in.indices, keys.data()});
    sort_keys(keys.data(), count);
    for_each(1, greater(count, job.in.cols + 1),
             ops::ReadColumnKeys{job.in, keys.data(), job.offsets, job.indices, job.values});
  }

  void propagate(const Propagation& step) override { gpu::propagate(context_, step); }
  void propagate_chain(const Chain& chain) override {
    if (!propagate_in_one_launch(context_, chain)) Backend::propagate_chain(chain);
  }
  void multiply(const Product& product) override { runtime_.gemm(product); }
  void add_node_grams(ConstMatrix stack, Matrix grams) override { gpu::add_node_grams(context_, stack, grams); }
  void assign(const Assignment& step) override { gpu::assign(context_, step); }
  void rank_links(const LinkRanking& job) override { gpu::rank_links(context_, job); }
  CsrBuffer contract(const Contraction& job) override { return gpu::contract(context_, job); }
  void find_nearest(const NearestSearch& search) override { gpu::find_nearest(context_, search); }
  double sum_pairs(const PairSum& job) override { return gpu::sum_pairs(context_, job); }
  std::unique_ptr<SensorKernels> make_sensor(const SensorShape& shape) override {
    return gpu::make_sensor(context_, shape);
  }

 private:
  void* acquire(int64_t bytes) override { return runtime_.allocate(bytes); }
  void give_back(void* data) noexcept override { runtime_.free(data); }
  int64_t bytes_available() const override { return runtime_.bytes_available(); }

  Runtime runtime_;
  Context context_;
};

std::unique_ptr<Backend> open(int ordinal, int64_t memory_limit) {
  return std::make_unique<CudaBackend>(ordinal, memory_limit);
}

}  // namespace
}  // namespace smoothcut::gpu

const smoothcut::gpu::Module* smoothcut_cuda_module() {
  namespace gpu = smoothcut::gpu;
  static constexpr gpu::Module kModule{SMOOTHCUT_VERSION, gpu::device_count, gpu::describe, gpu::open,
                                       gpu::bus_address};
  return &kModule;
}
