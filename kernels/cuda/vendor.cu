#include <cublas_v2.h>
#include <cudaTypedefs.h>
#include <cuda_runtime.h>
#include <thrust/iterator/counting_iterator.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_select.cuh>
#include <limits>
#include <unordered_map>

#include "kernels/cuda/vendor.hpp"
#include "smoothcut/errors.hpp"

namespace smoothcut::gpu {
namespace {

constexpr size_t kBlasWorkspace = size_t{32} << 20;  // What cuBLAS's manual asks for on Hopper.
constexpr int64_t kPinnedBytes = int64_t{4} << 20;
constexpr int64_t kKeptBytes = int64_t{64} << 20;  // So that small calls in a row map no memory and do not wait.
constexpr int64_t kDriverGrowth = int64_t{128}
                                  << 20;  // Kernels are loaded at their first launch, and graphs take room.

void check(cudaError_t status, const char* action) {
  if (status == cudaSuccess) return;
  cudaGetLastError();
  throw DeviceError(std::string("CUDA could not ") + action + ": " + cudaGetErrorString(status));
}

void check(cublasStatus_t status, const char* action) {
  if (status != CUBLAS_STATUS_SUCCESS) {
    throw DeviceError(std::string("cuBLAS could not ") + action + ": " + cublasGetStatusString(status));
  }
}

template <class Function>
Function driver_function(const char* name) {
  void* function = nullptr;
  check(cudaGetDriverEntryPointByVersion(name, &function, 12'000, cudaEnableDefault), "look into the driver");
  if (function == nullptr) throw DeviceError(std::string("the NVIDIA driver has no ") + name);
  return reinterpret_cast<Function>(function);
}

// A stream whose device is current for as long as this lives. That is a state of the calling thread, which PyTorch and
// CuPy read too. It is put back through the driver, since cudaSetDevice would start device 0 if none was current.
class Current {
 public:
  Current(int ordinal, cudaStream_t stream) : stream_(stream) {
    static const auto get_context = driver_function<PFN_cuCtxGetCurrent_v4000>("cuCtxGetCurrent");
    static const auto set_context = driver_function<PFN_cuCtxSetCurrent_v4000>("cuCtxSetCurrent");
    restore_ = set_context;
    get_context(&before_);
    check(cudaSetDevice(ordinal), "select the device");
  }
  Current(const Current&) = delete;
  Current& operator=(const Current&) = delete;
  ~Current() { restore_(before_); }

  operator cudaStream_t() const { return stream_; }

 private:
  cudaStream_t stream_;
  CUcontext before_ = nullptr;
  PFN_cuCtxSetCurrent_v4000 restore_ = nullptr;
};

// For what must not throw. A device that cannot be selected has lost all that it held already.
template <class Release>
void release_on(int ordinal, const Release& release) noexcept {
  try {
    const Current device(ordinal, nullptr);
    release();
  } catch (const DeviceError&) {
    return;
  }
}

struct IsKey {
  SMOOTHCUT_HD bool operator()(uint64_t key) const { return key != 0; }
};

template <class Factor>
void multiply(cublasHandle_t blas, const ProductOf<Factor>& product, float factor, cudaDataType type,
              cublasComputeType_t compute) {
  const auto layout = [](bool transposed) { return transposed ? CUBLAS_OP_T : CUBLAS_OP_N; };
  const float kept = product.accumulate ? 1 : 0;
  // cuBLAS is column-major, so it computes out^T = op(b)^T op(a)^T.
  check(cublasGemmEx_64(blas, layout(product.transpose_b), layout(product.transpose_a), product.out.cols,
                        product.out.rows, product.depth(), &factor, product.b.data, type, product.b.stride,
                        product.a.data, type, product.a.stride, &kept, product.out.data, CUDA_R_32F, product.out.stride,
                        compute, CUBLAS_GEMM_DEFAULT),
        "multiply");
}

}  // namespace

int device_count() {
  int count = 0;
  check(cudaGetDeviceCount(&count), "list its devices");
  return count;
}

DeviceProperties device_properties(int ordinal) {
  cudaDeviceProp device{};
  check(cudaGetDeviceProperties(&device, ordinal), "describe the device");
  int driver = 0;
  check(cudaDriverGetVersion(&driver), "read the driver's version");
  return {.model = device.name,
          .driver = "CUDA " + std::to_string(driver / 1000) + "." + std::to_string(driver % 1000 / 10),
          .memory = static_cast<int64_t>(device.totalGlobalMem),
          .l2_bytes = device.l2CacheSize,
          .shared_bytes = static_cast<int64_t>(device.sharedMemPerBlockOptin),
          .multiprocessors = device.multiProcessorCount,
          .capability = device.major * 10 + device.minor};
}

struct Runtime::State {
  int ordinal = 0;
  cudaStream_t stream = nullptr;
  cudaMemPool_t pool = nullptr;
  cublasHandle_t blas = nullptr;
  void* blas_workspace = nullptr;

  // Uploads take these in turn, so the host fills one while another travels and the device works.
  struct Pinned {
    void* data = nullptr;
    cudaEvent_t sent = nullptr;
  };
  std::array<Pinned, 4> pinned;
  size_t uploads = 0;
  std::unordered_map<const void*, bool> waiting;

  Current current() const { return {ordinal, stream}; }

  int64_t pool_bytes() const {
    uint64_t bytes = 0;
    check(cudaMemPoolGetAttribute(pool, cudaMemPoolAttrReservedMemCurrent, &bytes), "measure the memory pool");
    return static_cast<int64_t>(bytes);
  }

  // Only code that was compiled for Hopper or later waits for the kernel before it, whichever device runs it.
  bool waits_for_earlier_kernel(const void* entry) {
    if (const auto found = waiting.find(entry); found != waiting.end()) return found->second;
    cudaFuncAttributes attributes{};
    check(cudaFuncGetAttributes(&attributes, entry), "load a kernel");
    return waiting[entry] = attributes.ptxVersion >= 90;
  }

  ~State() {
    release_on(ordinal, [&] {
      if (stream != nullptr) cudaStreamSynchronize(stream);
      if (blas != nullptr) cublasDestroy(blas);
      cudaFree(blas_workspace);
      for (const Pinned& buffer : pinned) {
        if (buffer.sent != nullptr) cudaEventDestroy(buffer.sent);
        if (buffer.data != nullptr) cudaFreeHost(buffer.data);
      }
      if (pool != nullptr) cudaMemPoolDestroy(pool);
      if (stream != nullptr) cudaStreamDestroy(stream);
    });
  }
};

Runtime::Runtime(int ordinal) : properties_(device_properties(ordinal)), state_(std::make_unique<State>()) {
  State& state = *state_;
  state.ordinal = ordinal;
  const Current device = state.current();
  check(cudaStreamCreateWithFlags(&state.stream, cudaStreamNonBlocking), "create a stream");

  // A private pool that keeps what is freed makes allocation cheap. `trim` returns it.
  cudaMemPoolProps pool{};
  pool.allocType = cudaMemAllocationTypePinned;
  pool.location = {.type = cudaMemLocationTypeDevice, .id = ordinal};
  check(cudaMemPoolCreate(&state.pool, &pool), "create a memory pool");
  uint64_t keep = std::numeric_limits<uint64_t>::max();
  check(cudaMemPoolSetAttribute(state.pool, cudaMemPoolAttrReleaseThreshold, &keep), "configure the memory pool");

  for (State::Pinned& buffer : state.pinned) {
    check(cudaMallocHost(&buffer.data, kPinnedBytes), "pin host memory");
    check(cudaEventCreateWithFlags(&buffer.sent, cudaEventDisableTiming), "create an event");
  }

  check(cublasCreate(&state.blas), "start");
  check(cublasSetStream(state.blas, state.stream), "take the stream");
  // With a workspace of its own, cuBLAS is repeatable and allocates nothing inside a graph.
  check(cudaMalloc(&state.blas_workspace, kBlasWorkspace), "allocate a workspace");
  check(cublasSetWorkspace(state.blas, state.blas_workspace, kBlasWorkspace), "take its workspace");

  // cuBLAS finishes starting in its first product.
  const Matrix block{static_cast<float*>(allocate(int64_t{2} * 64 * 64 * 4)), 64, 64, 64};
  if (block.data == nullptr) throw DeviceError("CUDA has no memory free");
  zero(block.data, int64_t{64} * 64 * 4);
  gemm({.a = block, .b = block, .out = block.row_range(64, 64)});
  free(block.data);
  synchronize();
}

Runtime::~Runtime() = default;

void* Runtime::allocate(int64_t bytes) {
  void* data = nullptr;
  const cudaError_t status = cudaMallocFromPoolAsync(&data, bytes, state_->pool, state_->current());
  if (status == cudaErrorMemoryAllocation) {
    cudaGetLastError();
    return nullptr;
  }
  check(status, "allocate memory");
  return data;
}

void Runtime::free(void* data) noexcept {
  release_on(state_->ordinal, [&] { cudaFreeAsync(data, state_->stream); });
}

int64_t Runtime::bytes_available() const {
  const Current device = state_->current();
  size_t free = 0;
  size_t total = 0;
  check(cudaMemGetInfo(&free, &total), "measure its free memory");
  return state_->pool_bytes() + std::max<int64_t>(static_cast<int64_t>(free) - kDriverGrowth, 0);
}

void Runtime::trim() noexcept {
  release_on(state_->ordinal, [&] {
    if (state_->pool_bytes() <= kKeptBytes) return;
    synchronize();  // The pool keeps whatever the host has not seen the stream free.
    check(cudaMemPoolTrimTo(state_->pool, kKeptBytes), "trim the memory pool");
  });
}

void Runtime::upload(void* device, const void* host, int64_t bytes) {
  const Current stream = state_->current();
  for (int64_t done = 0; done < bytes; done += kPinnedBytes) {
    const State::Pinned& buffer = state_->pinned[state_->uploads++ % state_->pinned.size()];
    const int64_t count = std::min(kPinnedBytes, bytes - done);
    check(cudaEventSynchronize(buffer.sent), "finish a copy");
    std::memcpy(buffer.data, static_cast<const char*>(host) + done, count);
    check(cudaMemcpyAsync(static_cast<char*>(device) + done, buffer.data, count, cudaMemcpyHostToDevice, stream),
          "copy to the device");
    check(cudaEventRecord(buffer.sent, stream), "mark a copy");
  }
}

void Runtime::download(void* host, const void* device, int64_t bytes) {
  check(cudaMemcpyAsync(host, device, bytes, cudaMemcpyDeviceToHost, state_->current()), "copy from the device");
  synchronize();
}

void Runtime::copy(void* to, const void* from, int64_t bytes) {
  check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToDevice, state_->current()), "copy on the device");
}

void Runtime::zero(void* device, int64_t bytes) {
  check(cudaMemsetAsync(device, 0, bytes, state_->current()), "clear memory");
}

void Runtime::synchronize() { check(cudaStreamSynchronize(state_->current()), "finish its work"); }

std::uintptr_t Runtime::stream() const { return reinterpret_cast<std::uintptr_t>(state_->stream); }

std::function<void()> Runtime::capture(const std::function<void()>& work) {
  cudaGraph_t graph = nullptr;
  const Current stream = state_->current();
  check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal), "start recording");
  try {
    work();
  } catch (...) {
    if (cudaStreamEndCapture(state_->stream, &graph) == cudaSuccess) cudaGraphDestroy(graph);
    cudaGetLastError();
    throw;
  }
  check(cudaStreamEndCapture(state_->stream, &graph), "finish recording");
  cudaGraphExec_t executable = nullptr;
  const cudaError_t status = cudaGraphInstantiate(&executable, graph);
  cudaGraphDestroy(graph);
  check(status, "build a graph");
  const auto destroy = [ordinal = state_->ordinal](cudaGraphExec_t built) {
    release_on(ordinal, [&] { cudaGraphExecDestroy(built); });
  };
  return [owner = std::shared_ptr<CUgraphExec_st>(executable, destroy), state = state_.get()] {
    check(cudaGraphLaunch(owner.get(), state->current()), "replay a graph");
  };
}

void Runtime::launch(const void* entry, const Grid& grid, void* argument) {
  const Current stream = state_->current();
  if (grid.shared_bytes > 48 << 10) {
    // All that there is, since the setting is the process's and another thread may need more.
    check(cudaFuncSetAttribute(entry, cudaFuncAttributeMaxDynamicSharedMemorySize,
                               static_cast<int>(properties().shared_bytes)),
          "ask for shared memory");
  }
  // From Hopper on, a kernel is set up while the one before it runs; see `run_kernel` for the other half.
  cudaLaunchAttribute overlap{};
  overlap.id = cudaLaunchAttributeProgrammaticStreamSerialization;
  overlap.val.programmaticStreamSerializationAllowed = 1;
  const cudaLaunchConfig_t config{.gridDim = dim3(grid.blocks, grid.layers),
                                  .blockDim = dim3(grid.threads),
                                  .dynamicSmemBytes = static_cast<size_t>(grid.shared_bytes),
                                  .stream = stream,
                                  .attrs = &overlap,
                                  .numAttrs = state_->waits_for_earlier_kernel(entry) ? 1U : 0U};
  check(cudaLaunchKernelExC(&config, entry, &argument), "launch a kernel");
}

void Runtime::gemm(const Product& product) {
  const Current device = state_->current();
  multiply(state_->blas, product, 1, CUDA_R_32F,
           product.precision == Precision::tensor ? CUBLAS_COMPUTE_32F_FAST_TF32 : CUBLAS_COMPUTE_32F);
}

void Runtime::gemm(const ProductOf<uint16_t>& product, float factor) {
  const Current device = state_->current();
  multiply(state_->blas, product, factor, CUDA_R_16F, CUBLAS_COMPUTE_32F);
}

int64_t Runtime::select_workspace(int64_t rows) {
  size_t bytes = 0;
  int32_t* none = nullptr;
  check(cub::DeviceSelect::If(nullptr, bytes, thrust::counting_iterator<int32_t>(0), none, none, rows, RowMask{},
                              state_->current()),
        "plan a selection");
  return static_cast<int64_t>(bytes);
}

void Runtime::select(int64_t rows, RowMask mask, int32_t* selected, int32_t* count, void* workspace,
                     int64_t workspace_bytes) {
  auto bytes = static_cast<size_t>(workspace_bytes);
  check(cub::DeviceSelect::If(workspace, bytes, thrust::counting_iterator<int32_t>(0), selected, count, rows, mask,
                              state_->current()),
        "select rows");
}

int64_t Runtime::sort_workspace(int64_t count) const {
  const Current stream = state_->current();
  size_t select = 0;
  size_t sort = 0;
  size_t unique = 0;
  uint64_t* none = nullptr;
  cub::DoubleBuffer<uint64_t> buffers;
  check(cub::DeviceSelect::If(nullptr, select, none, none, none, count, IsKey{}, stream), "plan a sort");
  check(cub::DeviceRadixSort::SortKeys(nullptr, sort, buffers, count, 0, 64, stream), "plan a sort");
  check(cub::DeviceSelect::Unique(nullptr, unique, none, none, none, count, stream), "plan a sort");
  return static_cast<int64_t>(std::max({select, sort, unique}));
}

int64_t Runtime::sort_keys(uint64_t* keys, int64_t count, uint64_t* spare, void* workspace, int64_t workspace_bytes) {
  const Current stream = state_->current();
  auto bytes = static_cast<size_t>(workspace_bytes);
  uint64_t* counter = spare + count;
  check(cub::DeviceSelect::If(workspace, bytes, keys, spare, counter, count, IsKey{}, stream), "drop zeros");
  download(&count, counter, sizeof(count));
  if (count == 0) return 0;
  cub::DoubleBuffer<uint64_t> buffers(spare, keys);
  check(cub::DeviceRadixSort::SortKeys(workspace, bytes, buffers, count, 0, 64, stream), "sort");
  check(cub::DeviceSelect::Unique(workspace, bytes, buffers.Current(), buffers.Alternate(), counter, count, stream),
        "drop repeats");
  download(&count, counter, sizeof(count));
  if (buffers.Alternate() != keys) copy(keys, spare, 8 * count);
  return count;
}

}  // namespace smoothcut::gpu
