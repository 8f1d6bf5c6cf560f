// How the CUDA back end treats contexts, memory and graphs, and how a device is chosen.
#include <cuda_runtime_api.h>

#include <thread>

#include "smoothcut/smoothcut.hpp"
#include "tests/simulator/simulator.hpp"
#include "tests/support/backends.hpp"

namespace smoothcut::testing {
namespace {

using simulator::kMebibyte;
using simulator::settings;
using ::testing::IsSubstring;

// No test starts device 2, so it can stand for one that cannot be started.
class Gpu : public ::testing::Test {
 protected:
  Gpu() { settings() = {.devices = 2, .memory = 2048 * kMebibyte}; }
  ~Gpu() override { settings() = {}; }

  // Leaves so much free on a device that has been started.
  static int64_t all_but(int64_t mebibytes) {
    return settings().memory - simulator::kContextBytes - mebibytes * kMebibyte;
  }

  Result fit(Device& device, const ProgressCallback& progress = {}) const {
    return cluster(device, data.adjacency.view(), data.feature_view(), options, progress);
  }

  Dataset data = generate({.nodes = 70, .edges = 300, .features = 9, .clusters = 3});
  Options options{.method = Nasgc{{.hidden = 20, .max_order = 5, .halt_bias = -1, .head_scale = 1, .epochs = 3}},
                  .clusters = 3,
                  .restarts = 2,
                  .keep_embedding = true};
};

TEST_F(Gpu, EveryInstructionOfEveryKernelIsKnown) {
  const Device device({.name = "cuda"});
  EXPECT_GT(simulator::translate_kernels("smoothcut"), 100);
}

TEST_F(Gpu, TheOrderOfBlocksAndWarpsChangesNoByte) {
  Device device({.name = "cuda"});
  for (const Method& method : {options.method, Method{Auto{}}}) {
    options.method = method;
    const Result first = fit(device);
    ++settings().seed;
    const Result second = fit(device);
    EXPECT_EQ(first.best().losses, second.best().losses);
    EXPECT_EQ(first.embedding.values, second.embedding.values);
    EXPECT_EQ(first.best().clusters, second.best().clusters);
  }
}

TEST_F(Gpu, RecordingFreezesArguments) {
  const Device device({.name = "cuda"});
  Backend& backend = device.backend();
  const Buffer<float> buffer(backend, 1);
  float value = 1;
  const auto replay = backend.record([&] { backend.for_each(1, ops::Fill<float>{buffer.data(), value}); });
  value = 2;
  replay();
  EXPECT_EQ(buffer.download().front(), 1);
}

TEST_F(Gpu, RecordingRefusesToAllocateFreeUploadOrWait) {
  const Device device({.name = "cuda"});
  Backend& backend = device.backend();
  Buffer<float> buffer(backend, 1);
  EXPECT_THROW(backend.record([&] { Buffer<float>(backend, 1); }), DeviceError);
  EXPECT_THROW(backend.record([&] { buffer.upload(std::vector{1.0F}); }), DeviceError);
  EXPECT_THROW(backend.record([&] { backend.synchronize(); }), DeviceError);
  EXPECT_DEATH(backend.record([&] { buffer = {}; }), "freeing while recording");
}

TEST_F(Gpu, AGraphKeepsTheScratchMemoryThatItPointsInto) {
  const Device device({.name = "cuda"});
  Backend& backend = device.backend();
  const auto selected = Buffer<int32_t>::zeros(backend, 100'001);
  const auto select = [&](int64_t rows) { backend.select(rows, {}, selected.data() + 1, selected.data()); };
  select(10);
  const auto replay = backend.record([&] { select(10); });
  select(100'000);
  backend.trim();
  replay();
  EXPECT_EQ(selected.download(0, 1).front(), 10);
}

TEST_F(Gpu, AThreadWithoutAContextIsLeftWithoutOne) {
  std::thread([&] {
    {
      Device device({.name = "cuda:1"});
      fit(device);
      EXPECT_EQ(simulator::current_device(), -1);
    }
    EXPECT_EQ(simulator::current_device(), -1);
  }).join();
}

TEST_F(Gpu, TheCallersDeviceStaysCurrent) {
  ASSERT_EQ(cudaSetDevice(0), cudaSuccess);
  {
    Device device({.name = "cuda:1"});
    fit(device);
  }
  EXPECT_EQ(simulator::current_device(), 0);
}

TEST_F(Gpu, AFinishedFitGivesItsMemoryBack) {
  Device device({.name = "cuda"});
  const int64_t idle = simulator::bytes_held(0);
  device.backend().release(device.backend().allocate(200 * kMebibyte), 200 * kMebibyte);
  device.backend().synchronize();
  EXPECT_GT(simulator::bytes_held(0), idle + 190 * kMebibyte);
  fit(device);
  EXPECT_LE(simulator::bytes_held(0), idle + 64 * kMebibyte);
  EXPECT_EQ(device.backend().bytes_in_use(), 0);
}

TEST_F(Gpu, AllOfTheDefaultLimitCanBeAllocated) {
  settings().memory = 1200 * kMebibyte;
  const Device device({.name = "cuda"});
  Backend& backend = device.backend();
  EXPECT_EQ(backend.memory_limit(), 176 * kMebibyte);
  EXPECT_NO_THROW(backend.require_available(backend.memory_limit()));
  EXPECT_NO_THROW(Buffer<char>(backend, backend.memory_limit()));
}

// A job that is worth a GPU, and needs over 100 MiB of one. It is only planned.
class LargeJob : public Gpu {
 protected:
  LargeJob() {
    data = generate({.nodes = 30'000, .features = 500, .clusters = 3});
    options = {.method = Agc{}, .clusters = 3};
  }
  DeviceChoice choose() const { return choose_device(data.adjacency.view(), data.feature_view(), options); }
};

TEST_F(LargeJob, ACardThatIsPartlyTakenRefusesBeforeAnyWork) {
  settings().taken = {all_but(200)};
  Device device({.name = "cuda"});
  const int64_t uploaded = simulator::counts().bytes_to_device;
  try {
    fit(device);
    ADD_FAILURE() << "it was not refused";
  } catch (const MemoryError& error) {
    EXPECT_PRED_FORMAT2(IsSubstring, "other work leaves only 32 MiB of its 2048 MiB", error.what());
  }
  EXPECT_EQ(simulator::counts().bytes_to_device, uploaded);
}

TEST_F(LargeJob, TakesTheFirstGpuWithRoom) {
  EXPECT_EQ(choose().name, "cuda:0");
  settings().taken = {all_but(200)};
  EXPECT_EQ(choose().name, "cuda:1");
  EXPECT_EQ(choose().note, "");
}

TEST_F(LargeJob, GoesBackToTheCpuAndSaysWhy) {
  settings().devices = 3;
  settings().taken = {all_but(200), all_but(4), settings().memory};
  const DeviceChoice choice = choose();
  EXPECT_EQ(choice.name, "cpu");
  EXPECT_PRED_FORMAT2(IsSubstring, "on cuda:0, but other work leaves only", choice.note);
  EXPECT_PRED_FORMAT2(IsSubstring, "cuda:1 cannot be used: cuBLAS could not start", choice.note);
  EXPECT_PRED_FORMAT2(IsSubstring, "cuda:2 cannot be used: CUDA could not select the device: out of memory",
                      choice.note);
  EXPECT_THROW(Device({.name = "cuda:2"}), InputError);

  settings() = {.memory = 1050 * kMebibyte};
  EXPECT_PRED_FORMAT2(IsSubstring, "which has a limit of", choose().note);
}

TEST_F(LargeJob, AFaultOfItsOwnIsNoReasonToGoBack) {
  options.clusters = 1;
  EXPECT_THROW(choose(), InputError);
}

}  // namespace
}  // namespace smoothcut::testing
