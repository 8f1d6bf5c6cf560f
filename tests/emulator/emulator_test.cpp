// The emulated device must refuse what a real one would get wrong. CMakeLists.txt adds the tests in which a barrier
// or a bound is taken out of a real kernel.
#include "kernels/cuda/launch.cuh"
#include "smoothcut/smoothcut.hpp"
#include "tests/support/backends.hpp"

namespace smoothcut::testing {
namespace {

class Emulator : public ::testing::Test {
 protected:
  std::unique_ptr<Backend> backend = open_backend("emulated");
  gpu::Runtime runtime{0};
  gpu::Context context{*backend, runtime};
};

struct DivergentBarrier {
  static constexpr int kThreads = 64;
  void operator()() const {
    if (threadIdx.x < 32) __syncthreads();
  }
};

TEST_F(Emulator, RefusesAHostPointer) {
  std::vector<float> host(4);
  EXPECT_THROW(backend->for_each(4, ops::Fill<float>{host.data(), 1}), DeviceError);
  EXPECT_THROW(backend->zero(host.data(), 16), DeviceError);
}

TEST_F(Emulator, KeepsTheHostOutOfDeviceMemory) {
  const Buffer<float> buffer(*backend, 4);
  EXPECT_DEATH(*static_cast<volatile float*>(buffer.data()) = 1, "SEGV");
}

TEST_F(Emulator, EnforcesLaunchLimits) {
  EXPECT_THROW(gpu::launch(context, {.blocks = 1, .threads = 2048}, DivergentBarrier{}), DeviceError);
  EXPECT_THROW(gpu::launch(context, {.blocks = 1, .threads = 32, .shared_bytes = 50'000}, DivergentBarrier{}),
               DeviceError);
  EXPECT_THROW(gpu::launch(context, {.blocks = 1, .threads = 32, .layers = 70'000}, DivergentBarrier{}), DeviceError);
  EXPECT_DEATH(gpu::launch(context, {.blocks = 1, .threads = 128}, DivergentBarrier{}), "launch bounds");
}

TEST_F(Emulator, FindsADivergentBarrier) {
  EXPECT_DEATH(gpu::launch(context, {.blocks = 1, .threads = 64}, DivergentBarrier{}), "deadlock");
}

TEST_F(Emulator, FreezesRecordedArguments) {
  const Buffer<float> buffer(*backend, 1);
  float value = 1;
  const auto replay = backend->record([&] { backend->for_each(1, ops::Fill<float>{buffer.data(), value}); });
  value = 2;
  replay();
  EXPECT_EQ(buffer.download().front(), 1);
}

TEST_F(Emulator, RefusesToAllocateOrWaitWhileRecording) {
  EXPECT_THROW(backend->record([&] { Buffer<float>(*backend, 1); }), DeviceError);
  EXPECT_THROW(backend->record([&] { backend->synchronize(); }), DeviceError);
}

TEST_F(Emulator, TheOrderOfBlocksAndThreadsChangesNoByte) {
  const Dataset data = generate({.nodes = 70, .edges = 300, .features = 9, .clusters = 3});
  const Options options{.method = Nasgc{{.hidden = 20, .max_order = 5, .halt_bias = -1, .head_scale = 1, .epochs = 3}},
                        .clusters = 3,
                        .restarts = 2,
                        .keep_embedding = true};
  Device device(std::move(backend), 1);
  emulator::reshuffle(1);
  const Result first = cluster(device, data.adjacency.view(), data.feature_view(), options);
  emulator::reshuffle(2);
  const Result second = cluster(device, data.adjacency.view(), data.feature_view(), options);
  EXPECT_EQ(first.best().losses, second.best().losses);
  EXPECT_EQ(first.embedding.values, second.embedding.values);
  EXPECT_EQ(first.best().clusters, second.best().clusters);
}

}  // namespace
}  // namespace smoothcut::testing
