// The GPU's side of each operation in kernels/backend.hpp.
#pragma once

#include <array>
#include <memory>

#include "kernels/buffer.hpp"
#include "kernels/cuda/vendor.hpp"

namespace smoothcut::gpu {

/// What launch code needs: the stream, and memory that lasts for one operation.
class Context {
 public:
  Context(Backend& backend, Runtime& runtime) : backend_(backend), runtime_(runtime) {}

  Backend& backend() const { return backend_; }
  Runtime& runtime() const { return runtime_; }

  template <class T>
  T* workspace(int64_t count) {
    return static_cast<T*>(reserve(workspace_, count * int64_t{sizeof(T)}));
  }
  /// Zeroed counters for `arrives_last`, which leaves them zero.
  int32_t* counters(int64_t count) { return static_cast<int32_t*>(reserve(counters_, count * 4)); }

  /// What a graph that was just recorded may point into. While the graph holds these, they outlast being outgrown.
  std::array<std::shared_ptr<void>, 2> scratch() const { return {workspace_, counters_}; }
  void drop_scratch() { workspace_ = counters_ = nullptr; }

 private:
  void* reserve(std::shared_ptr<Buffer<char>>& buffer, int64_t bytes) {
    if (bytes == 0) return nullptr;
    if (buffer == nullptr || buffer->size() < bytes) {
      buffer.reset();
      buffer = std::make_shared<Buffer<char>>(Buffer<char>::zeros(backend_, bytes));
    }
    return buffer->data();
  }

  Backend& backend_;
  Runtime& runtime_;
  std::shared_ptr<Buffer<char>> workspace_;
  std::shared_ptr<Buffer<char>> counters_;
};

void for_each(Context& context, int64_t rows, int64_t cols, const ops::Map& op);
void reduce(Context& context, int64_t segments, int64_t length, const ops::Reduction& op);
void propagate(Context& context, const Propagation& step);
/// Returns false, and does nothing, if the graph is too large for that.
bool propagate_in_one_launch(Context& context, const Chain& chain);
int64_t propagation_scratch(int64_t rows, int64_t entries, int64_t cols);
void add_node_grams(Context& context, ConstMatrix stack, Matrix grams);
void assign(Context& context, const Assignment& step);
void rank_links(Context& context, const LinkRanking& job);
CsrBuffer contract(Context& context, const Contraction& job);
void find_nearest(Context& context, const NearestSearch& search);
int64_t pair_scratch(const PairShape& shape);
double sum_pairs(Context& context, const PairSum& job);
std::unique_ptr<SensorKernels> make_sensor(Context& context, const SensorShape& shape);

}  // namespace smoothcut::gpu
