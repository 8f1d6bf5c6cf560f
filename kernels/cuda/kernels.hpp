// The GPU's side of each operation in kernels/backend.hpp.
#pragma once

#include <vector>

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

 private:
  // A recorded graph may point into a buffer that has been outgrown, so those are kept. Doubling bounds the waste.
  void* reserve(std::vector<Buffer<char>>& buffers, int64_t bytes) {
    if (bytes == 0) return nullptr;
    const int64_t held = buffers.empty() ? 0 : buffers.back().size();
    if (held < bytes) buffers.push_back(Buffer<char>::zeros(backend_, greater(bytes, 2 * held)));
    return buffers.back().data();
  }

  Backend& backend_;
  Runtime& runtime_;
  std::vector<Buffer<char>> workspace_;
  std::vector<Buffer<char>> counters_;
};

void for_each(Context& context, int64_t rows, int64_t cols, const ops::Map& op);
void reduce(Context& context, int64_t segments, int64_t length, const ops::Reduction& op);
void propagate(Context& context, const Propagation& step);
void add_node_grams(Context& context, ConstMatrix stack, Matrix grams);
void assign(Context& context, const Assignment& step);
void find_nearest(Context& context, const NearestSearch& search);
double sum_pairs(Context& context, const PairSum& job);
std::unique_ptr<SensorKernels> make_sensor(Context& context, const SensorShape& shape);

}  // namespace smoothcut::gpu
