// The twin of kernels/cuda/vendor.cu. It refuses what the real calls refuse.
#include "kernels/cuda/vendor.hpp"

#include <bit>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "smoothcut/errors.hpp"
#include "tests/emulator/memory.hpp"

namespace smoothcut::gpu {
namespace {

void require(bool condition, const char* rule) {
  if (!condition) throw DeviceError(std::string("emulated device: ") + rule);
}

// cuBLAS's rule: a leading dimension is at least the row's length, and at least 1.
template <class T>
void require_matrix(const emulator::Memory& memory, MatrixOf<T> matrix) {
  require(matrix.stride >= greater<int64_t>(matrix.cols, 1), "a leading dimension is too small");
  const int64_t elements = (matrix.rows - 1) * matrix.stride + matrix.cols;
  require(matrix.rows * matrix.cols == 0 || memory.holds(matrix.data, elements * int64_t{sizeof(T)}),
          "a matrix is not in device memory");
}

template <class Factor, class Widen>
std::function<void()> product_of(const emulator::Memory& memory, const ProductOf<Factor>& p, float factor,
                                 Widen widen) {
  require_matrix(memory, p.a);
  require_matrix(memory, p.b);
  require_matrix(memory, p.out);
  require((p.transpose_a ? p.a.cols : p.a.rows) == p.out.rows && (p.transpose_b ? p.b.rows : p.b.cols) == p.out.cols &&
              (p.transpose_b ? p.b.cols : p.b.rows) == p.depth(),
          "a product's shapes disagree");
  return [=] {
    for (int64_t i = 0; i < p.out.rows; ++i) {
      for (int64_t j = 0; j < p.out.cols; ++j) {
        float sum = 0;
        for (int64_t k = 0; k < p.depth(); ++k)
          sum += widen(p.transpose_a ? p.a(k, i) : p.a(i, k)) * widen(p.transpose_b ? p.b(j, k) : p.b(k, j));
        p.out(i, j) = factor * sum + (p.accumulate ? p.out(i, j) : 0);
      }
    }
  };
}

}  // namespace

int device_count() { return 1; }

// So small that little inputs already take the paths with column slices and shared work.
DeviceProperties device_properties(int /*ordinal*/) {
  return {.model = "emulated device",
          .driver = "none",
          .memory = int64_t{1} << 30,
          .l2_bytes = 64 << 10,
          .multiprocessors = 4,
          .capability = 90};
}

struct Runtime::State {
  using Work = std::function<void()>;
  emulator::Memory memory;
  std::optional<std::vector<Work>> recording;

  void submit(const Work& work) {
    if (recording) {
      recording->push_back(work);
    } else {
      const emulator::Memory::Access access(memory);
      work();
    }
  }
  void require_not_recording() const { require(!recording, "allocating, copying or waiting while recording"); }
};

Runtime::Runtime(int ordinal) : properties_(device_properties(ordinal)), state_(std::make_unique<State>()) {}
Runtime::~Runtime() = default;

void* Runtime::allocate(int64_t bytes) {
  state_->require_not_recording();
  return state_->memory.allocate(bytes);
}

void Runtime::free(void* data) noexcept {
  if (state_->recording) emulator::fail("freeing while recording");
  state_->memory.free(data);
}

void Runtime::upload(void* device, const void* host, int64_t bytes) {
  state_->require_not_recording();
  require(state_->memory.holds(device, bytes), "uploading to what is not device memory");
  state_->submit([=] { std::memcpy(device, host, bytes); });
}

void Runtime::download(void* host, const void* device, int64_t bytes) {
  state_->require_not_recording();
  require(state_->memory.holds(device, bytes), "downloading from what is not device memory");
  state_->submit([=] { std::memcpy(host, device, bytes); });
}

void Runtime::copy(void* to, const void* from, int64_t bytes) {
  require(state_->memory.holds(to, bytes) && state_->memory.holds(from, bytes), "copying what is not device memory");
  state_->submit([=] { std::memcpy(to, from, bytes); });
}

void Runtime::zero(void* device, int64_t bytes) {
  require(state_->memory.holds(device, bytes), "clearing what is not device memory");
  state_->submit([=] { std::memset(device, 0, bytes); });
}

void Runtime::synchronize() { state_->require_not_recording(); }

std::uintptr_t Runtime::stream() const { return reinterpret_cast<std::uintptr_t>(state_.get()); }

std::function<void()> Runtime::capture(const std::function<void()>& work) {
  state_->require_not_recording();
  state_->recording.emplace();
  try {
    work();
  } catch (...) {
    state_->recording.reset();
    throw;
  }
  return [steps = std::exchange(state_->recording, {}).value_or(std::vector<State::Work>{}), state = state_.get()] {
    for (const State::Work& step : steps) state->submit(step);
  };
}

void Runtime::launch(const void* entry, const Grid& grid, void* argument, size_t argument_bytes) {
  require(grid.blocks >= 1 && grid.blocks < int64_t{1} << 31 && grid.layers >= 1 && grid.layers <= 65'535 &&
              grid.threads >= 1 && grid.threads <= 1024,
          "a launch has an impossible shape");
  require(grid.shared_bytes <= 48 << 10, "a launch asks for more than 48 KiB of shared memory");
  require(argument_bytes <= 4096, "a kernel's arguments take more than 4 KiB");
  std::vector<const char*> frozen(ceil_div(static_cast<int64_t>(argument_bytes), 8));
  std::memcpy(static_cast<void*>(frozen.data()), argument, argument_bytes);
  for (const char* word : frozen) require(!state_->memory.is_host_pointer(word), "a kernel was given a host pointer");
  state_->submit([=] {
    emulator::run_grid(reinterpret_cast<emulator::Entry>(const_cast<void*>(entry)), grid,
                       static_cast<const void*>(frozen.data()));
  });
}

void Runtime::gemm(const Product& product) {
  const uint32_t kept = product.precision == Precision::tensor ? 0xffffe000U : 0xffffffffU;  // TF32 has 10 bits.
  state_->submit(product_of(state_->memory, product, 1,
                            [kept](float x) { return std::bit_cast<float>(std::bit_cast<uint32_t>(x) & kept); }));
}

void Runtime::gemm(const ProductOf<uint16_t>& product, float factor) {
  state_->submit(product_of(state_->memory, product, factor, emulator::from_half));
}

int64_t Runtime::select_workspace(int64_t rows) { return 256 + rows / 64; }

void Runtime::select(int64_t rows, RowMask mask, int32_t* selected, int32_t* count, void* workspace,
                     int64_t workspace_bytes) {
  const emulator::Memory& memory = state_->memory;
  require(workspace_bytes >= select_workspace(rows) && memory.holds(workspace, workspace_bytes),
          "a selection has too little workspace");
  require(memory.holds(selected, 4 * rows) && memory.holds(count, 4) &&
              (mask.last_orders == nullptr || memory.holds(mask.last_orders, 4 * rows)),
          "a selection's arrays are not in device memory");
  state_->submit([=] {
    std::memset(workspace, 0xff, workspace_bytes);
    *count = 0;
    for (int32_t row = 0; row < rows; ++row) {
      if (mask(row)) selected[(*count)++] = row;
    }
  });
}

int64_t Runtime::sort_workspace(int64_t count) { return 256 + count / 8; }

int64_t Runtime::sort_keys(uint64_t* keys, int64_t count, uint64_t* spare, void* workspace, int64_t workspace_bytes) {
  state_->require_not_recording();
  const emulator::Memory& memory = state_->memory;
  require(memory.holds(keys, 8 * count) && memory.holds(spare, 8 * count + 8),
          "a sort's arrays are not in device memory");
  require(workspace_bytes >= sort_workspace(count) && memory.holds(workspace, workspace_bytes),
          "a sort has too little workspace");
  const emulator::Memory::Access access(memory);
  std::set<uint64_t> distinct(keys, keys + count);
  distinct.erase(0);
  std::memset(keys, 0xff, 8 * count);
  std::copy(distinct.begin(), distinct.end(), keys);
  return std::ssize(distinct);
}

}  // namespace smoothcut::gpu
