// A planted fault of each kind that the simulated GPU must catch, most of them beside their mended twin.
// CMakeLists.txt adds the tests in which a barrier or a bound is taken out of a real kernel.
#include <numeric>

#include "tests/simulator/simulator.hpp"
#include "tests/simulator/tests/on_device.cuh"

namespace simulator {
namespace {

using Faults = OnDevice;

__global__ void __launch_bounds__(64) write_at(int* data, int first) {
  data[first + static_cast<int>(threadIdx.x)] = 1;
}
__global__ void copy_first(const int* from, int* to) { *to = *from; }

TEST_F(Faults, AnOverrunAtEitherEnd) {
  int* data = unwritten<int>(40);
  EXPECT_EQ(run(write_at, 1, 40, data, 0), cudaSuccess);
  EXPECT_DEATH(run(write_at, 1, 41, data, 0), "outside device memory, in thread 40 .*faults_test.cu:");
  EXPECT_DEATH(run(write_at, 1, 40, data, -1), "outside device memory, in thread 0 ");
}

TEST_F(Faults, AUseAfterFreeing) {
  int* data = nullptr;
  cudaMalloc(&data, 4);
  cudaFree(data);
  unwritten<int>(1);
  EXPECT_DEATH(run(write_at, 1, 1, data, 0), "outside device memory");
}

TEST_F(Faults, AMisalignedAccess) {
  EXPECT_DEATH(run(write_at, 1, 1, reinterpret_cast<int*>(unwritten<char>(8) + 2), 0), "misaligned");
}

TEST_F(Faults, AHostPointerOnTheDeviceAndTheReverse) {
  int host = 0;
  EXPECT_DEATH(run(write_at, 1, 1, &host, 0), "outside device memory");
  EXPECT_EQ(cudaMemsetAsync(&host, 0, 4, stream), cudaErrorInvalidValue);
  EXPECT_EXIT(*unwritten<volatile int*>(1) = nullptr, ::testing::KilledBySignal(SIGSEGV), "");
}

TEST_F(Faults, MemoryOfAnotherDevice) {
  int* data = unwritten<int>(1);
  const auto from_second_device = [&] {
    settings().devices = 2;
    cudaSetDevice(1);
    cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
    run(write_at, 1, 1, data, 0);
  };
  EXPECT_DEATH(from_second_device(), "outside device memory");
}

TEST_F(Faults, AReadOfWhatNothingWrote) {
  int* data = unwritten<int>(3);
  EXPECT_DEATH(run(copy_first, 1, 1, data, data + 1), "nothing wrote");
  cudaMemcpyAsync(data + 1, data, 4, cudaMemcpyDeviceToDevice, stream);
  EXPECT_DEATH(download(data + 1, 1), "nothing wrote, in a copy to the host");
}

enum class Barrier : uint8_t { none, warp, block };

__device__ void wait_at(Barrier barrier) {
  if (barrier == Barrier::warp) __syncwarp();
  if (barrier == Barrier::block) __syncthreads();
}

// Each thread writes its cell, reads another, and writes its own again.
__global__ void exchange(int* out, unsigned partner, Barrier first, Barrier second) {
  __shared__ int cells[128];
  cells[threadIdx.x] = static_cast<int>(threadIdx.x);
  wait_at(first);
  out[threadIdx.x] = cells[threadIdx.x ^ partner];
  wait_at(second);
  cells[threadIdx.x] = 0;
}

TEST_F(Faults, RacesInSharedMemory) {
  int* out = unwritten<int>(64);
  run(exchange, 3, 64, out, 32, Barrier::block, Barrier::block);
  EXPECT_EQ(download(out, 64)[1], 33);
  run(exchange, 3, 64, out, 1, Barrier::warp, Barrier::warp);
  EXPECT_EQ(download(out, 64)[1], 0);
  EXPECT_DEATH(run(exchange, 1, 64, out, 1, Barrier::none, Barrier::block), "a race in shared memory");
  EXPECT_DEATH(run(exchange, 1, 64, out, 32, Barrier::block, Barrier::none), "a race in shared memory");
  EXPECT_DEATH(run(exchange, 1, 64, out, 32, Barrier::block, Barrier::warp), "a race in shared memory");
}

TEST_F(Faults, SharedMemoryThatIsUnwrittenOrAbsent) {
  int* out = unwritten<int>(64);
  EXPECT_DEATH(run(exchange, 1, 64, out, 64, Barrier::block, Barrier::block), "shared memory that nothing wrote");
  EXPECT_DEATH(run(exchange, 1, 64, out, 128, Barrier::block, Barrier::block), "outside shared memory");
}

__global__ void barrier_for(unsigned threads) {
  if (threadIdx.x < threads) __syncthreads();
}

__global__ void shuffle_in_part(int* out) {
  if (threadIdx.x < 16) out[threadIdx.x] = __shfl_xor_sync(~0U, static_cast<int>(threadIdx.x), 1);
  __syncthreads();
}

__global__ void shuffle_from_gone(int* out) {
  if (threadIdx.x < 16) out[threadIdx.x] = __shfl_xor_sync(0xffff, static_cast<int>(threadIdx.x), 16);
}

TEST_F(Faults, DivergentBarriersAndShuffles) {
  EXPECT_EQ(run(barrier_for, 1, 64, 64), cudaSuccess);
  EXPECT_DEATH(run(barrier_for, 1, 64, 32), "a divergent barrier");
  EXPECT_DEATH(run(barrier_for, 1, 64, 50), "a divergent barrier");
  EXPECT_DEATH(run(shuffle_in_part, 1, 32, unwritten<int>(32)), "a divergent warp");
  EXPECT_DEATH(run(shuffle_from_gone, 1, 32, unwritten<int>(32)), "a lane that takes no part");
}

__global__ void note_arrival(int* arrivals, int* count) {
  if (threadIdx.x % 32 == 0)
    arrivals[atomicAdd(count, 1)] = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x) / 32;
}

TEST_F(Faults, AResultThatDependsOnTheOrderOfBlocksOrWarps) {
  const auto order = [&](unsigned blocks) {
    int* arrivals = unwritten<int>(32);
    run(note_arrival, blocks, 1024 / blocks, arrivals, upload(std::vector{0}));
    return download(arrivals, 32);
  };
  for (const unsigned blocks : {1, 32}) {
    const std::vector<int> first = order(blocks);
    EXPECT_NE(first, order(blocks));
    EXPECT_EQ(std::accumulate(first.begin(), first.end(), 0), 31 * 32 / 2);
  }
}

TEST_F(Faults, APinnedBufferThatIsFilledAgainTooSoon) {
  int* pinned = nullptr;
  cudaMallocHost(reinterpret_cast<void**>(&pinned), 4);
  int* data = unwritten<int>(1);
  *pinned = 1;
  cudaMemcpyAsync(data, pinned, 4, cudaMemcpyHostToDevice, stream);
  *pinned = 2;
  EXPECT_EQ(download(data, 1)[0], 2);
  cudaFreeHost(pinned);
}

TEST_F(Faults, LaunchesBeyondTheLimits) {
  int* data = unwritten<int>(128);
  EXPECT_NE(run(write_at, 1, 128, data, 0), cudaSuccess);
  EXPECT_NE(run(barrier_for, 1, 2048, 0), cudaSuccess);
  EXPECT_NE(run(barrier_for, 0, 32, 0), cudaSuccess);
  EXPECT_NE(run(barrier_for, {1, 70'000}, 32, 0), cudaSuccess);
  const cudaLaunchConfig_t config{.gridDim = 1, .blockDim = 32, .dynamicSmemBytes = 50'000, .stream = stream};
  EXPECT_NE(cudaLaunchKernelEx(&config, barrier_for, 0), cudaSuccess);
  cudaGetLastError();
}

TEST_F(Faults, ADependentLaunchThatDoesNotWait) {
  cudaLaunchAttribute overlap{.id = cudaLaunchAttributeProgrammaticStreamSerialization};
  overlap.val.programmaticStreamSerializationAllowed = 1;
  const cudaLaunchConfig_t config{.gridDim = 1, .blockDim = 32, .stream = stream, .attrs = &overlap, .numAttrs = 1};
  EXPECT_DEATH(cudaLaunchKernelEx(&config, barrier_for, 0), "a dependent launch");
}

__global__ void divide(int* data) { data[0] /= data[1]; }
__global__ void signal_event() { asm volatile("pmevent 1;"); }
__global__ void saturate(int* data) { asm("add.sat.s32 %0, %0, 1;" : "+r"(*data)); }

TEST_F(Faults, ADivisionByZero) { EXPECT_DEATH(run(divide, 1, 1, upload(std::vector{1, 0})), "division by zero"); }

TEST_F(Faults, AnUnknownInstructionOrModifier) {
  EXPECT_DEATH(run(signal_event, 1, 1), "unknown instruction pmevent");
  EXPECT_DEATH(run(saturate, 1, 1, upload(std::vector{1})), "unknown instruction add.sat.s32");
}

}  // namespace
}  // namespace simulator
