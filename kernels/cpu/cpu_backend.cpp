#include "kernels/cpu/cpu_backend.hpp"

#include <cstdlib>
#include <cstring>
#include <fstream>

#include "kernels/buffer.hpp"
#include "kernels/cpu/allowance.hpp"
#include "kernels/cpu/kernels.hpp"
#include "kernels/cpu/page_pool.hpp"

namespace smoothcut::cpu {
namespace {

std::string processor_name() {
  std::ifstream info("/proc/cpuinfo");
  for (std::string line; std::getline(info, line);) {
    if (line.starts_with("model name")) return line.substr(line.find(':') + 2);
  }
  return "processor";
}

BackendTraits cpu_traits(int threads, InstructionSet instructions) {
  static const std::string processor = processor_name();
  const char* vectors = instructions >= InstructionSet::avx512 ? "AVX-512"
                        : instructions == InstructionSet::avx2 ? "AVX2"
                                                               : "128-bit vectors";
  return {.name = "cpu",
          .model = processor + ", " + std::to_string(threads) + (threads == 1 ? " thread, " : " threads, ") + vectors,
          .driver = "none",
          .precision =
              instructions == InstructionSet::avx512_bf16 ? "float32; the sensor's products in bfloat16" : "float32",
          .memory = usable_memory(),
          .row_alignment = 16,
          .stage_orders = 4,
          .sensor_features = 512,
          .gemm_advantage = 5,
          .working_set = int64_t{32} << 20,
          .panel_rows = int64_t{96} * greater(threads, 6),
          .panel_cols = 4096,
          .shares_host_memory = true};
}

class CpuBackend final : public Backend {
 public:
  CpuBackend(int threads, int64_t limit, InstructionSet instructions)
      : Backend(cpu_traits(threads, instructions), limit), team_(threads, instructions) {}

  void upload(void* device, const void* host, int64_t bytes) override { copy(device, host, bytes); }
  void download(void* host, const void* device, int64_t bytes) override { copy(host, device, bytes); }
  void copy(void* to, const void* from, int64_t bytes) override {
    in_pieces(bytes, [=](int64_t first, int64_t count) {
      std::memcpy(static_cast<char*>(to) + first, static_cast<const char*>(from) + first, count);
    });
  }
  void zero(void* device, int64_t bytes) override {
    in_pieces(bytes, [=](int64_t first, int64_t count) { std::memset(static_cast<char*>(device) + first, 0, count); });
  }
  void synchronize() override {}
  std::function<void()> record(std::function<void()> work) override { return work; }

  void for_each(int64_t rows, int64_t cols, const ops::Map& op) override { cpu::for_each(team_, rows, cols, op); }
  void reduce(int64_t segments, int64_t length, const ops::Reduction& op) override {
    cpu::reduce(team_, segments, length, op);
  }
  void select(int64_t rows, RowMask mask, int32_t* selected, int32_t* count) override {
    int32_t found = 0;
    for (int32_t row = 0; row < rows; ++row) {
      if (mask(row)) selected[found++] = row;
    }
    *count = found;
  }
  int64_t sort_keys(uint64_t* keys, int64_t count) override { return cpu::sort_keys(team_, keys, count); }
  void transpose(const Transposition& job) override { cpu::transpose(*this, team_, job); }

  int64_t propagation_scratch(int64_t /*rows*/, int64_t /*entries*/, int64_t /*cols*/) const override { return 0; }
  int64_t transposition_scratch(int64_t entries) const override { return 4 * entries; }
  int64_t pair_scratch(const PairShape& shape) const override { return cpu::pair_scratch(shape); }

  void propagate(const Propagation& step) override { cpu::propagate(team_, step); }
  void multiply(const Product& product) override { cpu::multiply(team_, product); }
  void add_node_grams(ConstMatrix stack, Matrix grams) override { cpu::add_node_grams(team_, stack, grams); }
  void assign(const Assignment& step) override { cpu::assign(team_, step); }
  void rank_links(const LinkRanking& job) override { cpu::rank_links(team_, job); }
  CsrBuffer contract(const Contraction& job) override { return cpu::contract(*this, team_, job); }
  void find_nearest(const NearestSearch& search) override { cpu::find_nearest(team_, search); }
  double sum_pairs(const PairSum& job) override { return cpu::sum_pairs(*this, team_, job); }
  std::unique_ptr<SensorKernels> make_sensor(const SensorShape& shape) override {
    return cpu::make_sensor(*this, team_, shape);
  }

 private:
  template <class Body>
  void in_pieces(int64_t bytes, const Body& body) const {
    constexpr int64_t kPiece = int64_t{2} << 20;
    team_.run(ceil_div(bytes, kPiece),
              [&](auto /*simd*/, int64_t piece) { body(piece * kPiece, lesser(kPiece, bytes - piece * kPiece)); });
  }

  void* acquire(int64_t bytes) override {
    return bytes >= PagePool::kPage ? pages_.take(bytes) : std::aligned_alloc(64, round_up(bytes, 64));
  }
  void give_back(void* data) noexcept override {
    if (!pages_.give_back(data)) std::free(data);
  }

  Team team_;
  PagePool pages_;
};

}  // namespace

InstructionSet best_instruction_set() {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw")) {
    // Only AMD's bfloat16 products have been measured to be faster than float32.
    return __builtin_cpu_supports("avx512bf16") && __builtin_cpu_is("amd") ? InstructionSet::avx512_bf16
                                                                           : InstructionSet::avx512;
  }
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return InstructionSet::avx2;
#endif
  return InstructionSet::baseline;
}

std::unique_ptr<Backend> make_backend(int threads, int64_t memory_limit, InstructionSet instructions) {
  return std::make_unique<CpuBackend>(threads > 0 ? threads : default_threads(), memory_limit, instructions);
}

}  // namespace smoothcut::cpu
