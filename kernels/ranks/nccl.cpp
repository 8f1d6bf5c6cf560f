// The communicator for ranks that each have a GPU. NCCL works on a stream of its own, which two events tie to the back
// end's: it begins after the work that was queued before a call, and the work after the call waits for its end.
#include <cuda_runtime_api.h>
#include <nccl.h>

#include <string>

#include "kernels/ranks/host_values.hpp"
#include "kernels/ranks/modules.hpp"
#include "smoothcut/errors.hpp"

namespace smoothcut::nccl {
namespace {

void check(cudaError_t status) {
  if (status != cudaSuccess)
    throw DeviceError(std::string("CUDA could not order a transfer between ranks: ") + cudaGetErrorString(status));
}

void check(ncclResult_t status, const char* action) {
  if (status == ncclSuccess) return;
  throw DeviceError(std::string("NCCL could not ") + action + ": " + ncclGetErrorString(status) + " " +
                    ncclGetLastError(nullptr));
}

size_t bytes_of(Parts parts, int rank) { return parts[rank + 1] - parts[rank]; }

class NcclCommunicator final : public Communicator {
 public:
  NcclCommunicator(Communicator& world, int ordinal, std::uintptr_t stream)
      : Communicator(world.rank(), world.size()),
        ordinal_(ordinal),
        work_(reinterpret_cast<cudaStream_t>(stream)) {  // NOLINT(performance-no-int-to-ptr)
    check(cudaSetDevice(ordinal));
    // NCCL moves data with kernels. Without priority they would queue behind the blocks of the work beside them.
    int highest = 0;
    check(cudaDeviceGetStreamPriorityRange(nullptr, &highest));
    check(cudaStreamCreateWithPriority(&side_, cudaStreamNonBlocking, highest));
    for (cudaEvent_t* event : {&ready_, &done_}) check(cudaEventCreateWithFlags(event, cudaEventDisableTiming));
    ncclUniqueId id{};
    if (rank() == 0) check(ncclGetUniqueId(&id), "start");
    check(ncclCommInitRank(&ranks_, size(), from_every_rank(world, id).front(), rank()), "join the ranks");
  }

  ~NcclCommunicator() override {
    cudaSetDevice(ordinal_);
    cudaStreamSynchronize(side_);
    ncclCommDestroy(ranks_);
    for (cudaEvent_t event : {ready_, done_}) cudaEventDestroy(event);
    cudaStreamDestroy(side_);
  }

  void all_reduce(int64_t* values, int64_t count) override {
    if (count == 0) return;
    start([&] { check(ncclAllReduce(values, values, count, ncclInt64, ncclSum, ranks_, side_), "queue a sum"); });
    finish();
  }

  // ncclAllGather takes only equal parts.
  void start_all_gather(void* data, Parts parts) override {
    start([&] {
      for (int root = 0; root < size(); ++root) {
        char* part = static_cast<char*>(data) + parts[root];
        if (const size_t bytes = bytes_of(parts, root); bytes > 0)
          check(ncclBroadcast(part, part, bytes, ncclInt8, root, ranks_, side_), "queue a broadcast");
      }
    });
  }
  void finish_all_gather() override { finish(); }

  void exchange(const void* sent, Parts sent_parts, void* received, Parts received_parts) override {
    start([&] {
      for (int peer = 0; peer < size(); ++peer) {
        const char* from = static_cast<const char*>(sent) + sent_parts[peer];
        char* to = static_cast<char*>(received) + received_parts[peer];
        if (const size_t bytes = bytes_of(sent_parts, peer); bytes > 0)
          check(ncclSend(from, bytes, ncclInt8, peer, ranks_, side_), "queue a transfer");
        if (const size_t bytes = bytes_of(received_parts, peer); bytes > 0)
          check(ncclRecv(to, bytes, ncclInt8, peer, ranks_, side_), "queue a transfer");
      }
    });
    finish();
  }

 private:
  template <class Calls>
  void start(const Calls& calls) {
    check(cudaSetDevice(ordinal_));
    ncclResult_t earlier = ncclSuccess;
    check(ncclCommGetAsyncError(ranks_, &earlier), "report its state");
    check(earlier, "finish a transfer");
    check(cudaEventRecord(ready_, work_));
    check(cudaStreamWaitEvent(side_, ready_));
    check(ncclGroupStart(), "start a group");
    calls();
    check(ncclGroupEnd(), "queue a group");
    check(cudaEventRecord(done_, side_));
  }

  void finish() {
    check(cudaSetDevice(ordinal_));
    check(cudaStreamWaitEvent(work_, done_));
  }

  int ordinal_;
  cudaStream_t work_;
  cudaStream_t side_ = nullptr;
  cudaEvent_t ready_ = nullptr;
  cudaEvent_t done_ = nullptr;
  ncclComm_t ranks_ = nullptr;
};

std::unique_ptr<Communicator> open(Communicator& world, int ordinal, std::uintptr_t stream) {
  return std::make_unique<NcclCommunicator>(world, ordinal, stream);
}

}  // namespace
}  // namespace smoothcut::nccl

const smoothcut::nccl::Module* smoothcut_nccl_module() {
  static constexpr smoothcut::nccl::Module kModule{SMOOTHCUT_VERSION, smoothcut::nccl::open};
  return &kModule;
}
