// Twins of NCCL's calls, after its user guide and nccl.h 2.28. Ranks are processes, which pass messages as files in a
// folder that the unique id names. These rules of NCCL's are enforced:
// - Each rank has a device of its own, which is current when it joins. Joining waits for all ranks.
// - A call only queues work on its stream, and the calls of a group are queued at its end.
// - Ranks issue collectives in one order, and a send meets a receive, with equal counts and types.
// - A send blocks its stream until it is received, unless the two are in one group with all that they depend on.
#include <unistd.h>

#include <chrono>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <thread>

#include "tests/simulator/fault.hpp"
#include "tests/simulator/runtime/state.hpp"
#pragma GCC visibility push(default)
#include <nccl.h>
#pragma GCC visibility pop

namespace simulator {
namespace {

namespace fs = std::filesystem;

// NOLINTNEXTLINE(performance-enum-size): it travels in a header that has no padding.
enum class Call : int64_t { join, all_reduce, broadcast, point_to_point };

// What both ends must agree on.
struct Envelope {
  Call call;
  int64_t count;
  int64_t type;
  int64_t root;

  bool operator==(const Envelope&) const = default;
};

void await(const fs::path& path, bool present) {
  using namespace std::chrono_literals;
  const auto deadline = std::chrono::steady_clock::now() + 300s;
  for (; fs::exists(path) != present; std::this_thread::sleep_for(200us)) {
    if (std::chrono::steady_clock::now() > deadline) fault("an NCCL call that no other rank matches, which would hang");
  }
}

}  // namespace
}  // namespace simulator

using namespace simulator;

struct ncclComm {  // NOLINT(readability-identifier-naming)
  fs::path folder;
  int rank;
  int size;
  Device& device;
  std::vector<int64_t> sent = std::vector<int64_t>(size);
  std::vector<int64_t> received = std::vector<int64_t>(size);
  std::vector<fs::path> unread{};
  int64_t queued = 0;

  fs::path message(int from, int to, int64_t number) const {
    return folder / (std::to_string(from) + '-' + std::to_string(to) + '-' + std::to_string(number));
  }
  void send(int peer, const Envelope& envelope, const void* data, int64_t bytes) {
    const fs::path draft = message(rank, peer, -1);
    std::ofstream(draft, std::ios::binary)
        .write(reinterpret_cast<const char*>(&envelope), sizeof(envelope))
        .write(static_cast<const char*>(data), bytes);
    fs::rename(draft, unread.emplace_back(message(rank, peer, sent[peer]++)));
  }
  void receive(int peer, const Envelope& expected, void* data, int64_t bytes) {
    const fs::path path = message(peer, rank, received[peer]++);
    await(path, true);
    Envelope envelope{};
    std::ifstream file(path, std::ios::binary);
    file.read(reinterpret_cast<char*>(&envelope), sizeof(envelope));
    if (envelope != expected) fault("ranks make NCCL calls that differ in their order, count, type or root");
    if (!file.read(static_cast<char*>(data), bytes)) fault("a message of NCCL's twin is cut off");
    fs::remove(path);
  }
  void await_readers() {
    for (const fs::path& path : std::exchange(unread, {})) await(path, false);
  }
  const void* source(const void* data, int64_t bytes) const {
    return device.memory.read(address_of(data), bytes, "NCCL");
  }
  void* target(void* data, int64_t bytes) const { return device.memory.write(address_of(data), bytes, "NCCL"); }
};

namespace {

// In a group, all sending comes before all receiving, so that its calls progress together.
struct Operation {
  ncclComm_t ranks;
  cudaStream_t stream;
  Work send;
  Work receive;
};

thread_local int depth = 0;
thread_local std::vector<Operation> group;

void queue_group() {
  if (group.empty()) return;
  const auto lock = enter();
  ncclComm_t ranks = group.front().ranks;
  cudaStream_t stream = group.front().stream;
  for (const Operation& operation : group) {
    if (operation.ranks != ranks || operation.stream != stream) fault("a group of several communicators or streams");
  }
  if (is_recording()) fault("an NCCL call while recording");
  if (&checked(stream).device != &ranks->device) fault("an NCCL call on a stream of another device");
  ++ranks->queued;
  stream->push([ranks, operations = std::exchange(group, {})] {
    for (const Work Operation::* half : {&Operation::send, &Operation::receive}) {
      for (const Operation& operation : operations) {
        if (operation.*half) (operation.*half)();
      }
    }
    ranks->await_readers();
    --ranks->queued;
  });
}

ncclResult_t issue(Operation operation) {
  group.push_back(std::move(operation));
  if (depth == 0) queue_group();
  return ncclSuccess;
}

int64_t bytes_of(size_t count, ncclDataType_t type) {
  if (type != ncclInt8 && type != ncclInt64) fault("unknown NCCL type " + std::to_string(type));
  return static_cast<int64_t>(count) * (type == ncclInt8 ? 1 : 8);
}

bool is_rank(int rank, int size) { return rank >= 0 && rank < size; }

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
ncclResult_t ncclGetUniqueId(ncclUniqueId* id) {
  const std::string pattern = fs::temp_directory_path() / "simulated-nccl-XXXXXX";
  *id = {};
  pattern.copy(id->internal, sizeof(id->internal) - 1);
  return mkdtemp(id->internal) != nullptr ? ncclSuccess : ncclSystemError;
}

ncclResult_t ncclCommInitRank(ncclComm_t* joined, int size, ncclUniqueId id, int rank) {
  if (!is_rank(rank, size)) return ncclInvalidArgument;
  if (!fs::is_directory(id.internal)) fault("an NCCL id that ncclGetUniqueId did not give");
  if (current_device() < 0) fault("joining NCCL before a device is chosen");
  auto ranks = std::make_unique<ncclComm>(id.internal, rank, size, current());
  const Envelope envelope{Call::join, size};
  for (int peer = 0; peer < size; ++peer) ranks->send(peer, envelope, &current().ordinal, sizeof(int));
  for (int peer = 0, ordinal = 0; peer < size; ++peer) {
    ranks->receive(peer, envelope, &ordinal, sizeof(int));
    if (peer != rank && ordinal == current().ordinal) fault("two NCCL ranks on one device");
  }
  ranks->await_readers();
  *joined = ranks.release();
  return ncclSuccess;
}

ncclResult_t ncclCommDestroy(ncclComm_t ranks) {
  if (ranks->queued > 0) fault("destroying an NCCL communicator whose work has not finished");
  // Rank 0 clears up once all have left.
  const std::ofstream left(ranks->folder / ("left-" + std::to_string(ranks->rank)));
  for (int peer = 0; ranks->rank == 0 && peer < ranks->size; ++peer)
    await(ranks->folder / ("left-" + std::to_string(peer)), true);
  if (ranks->rank == 0) fs::remove_all(ranks->folder);
  delete ranks;
  return ncclSuccess;
}

ncclResult_t ncclCommGetAsyncError(ncclComm_t /*ranks*/, ncclResult_t* error) {
  *error = ncclSuccess;
  return ncclSuccess;
}

const char* ncclGetErrorString(ncclResult_t error) {
  return error == ncclSystemError ? "system error" : "invalid usage";
}
const char* ncclGetLastError(ncclComm_t /*ranks*/) { return ""; }

ncclResult_t ncclGroupStart() {
  ++depth;
  return ncclSuccess;
}

ncclResult_t ncclGroupEnd() {
  if (depth == 0) return ncclInvalidUsage;
  if (--depth == 0) queue_group();
  return ncclSuccess;
}

ncclResult_t ncclSend(const void* data, size_t count, ncclDataType_t type, int peer, ncclComm_t ranks,
                      cudaStream_t stream) {
  if (!is_rank(peer, ranks->size)) return ncclInvalidArgument;
  const int64_t bytes = bytes_of(count, type);
  const Envelope envelope{Call::point_to_point, bytes, type};
  return issue({ranks, stream, [=] { ranks->send(peer, envelope, ranks->source(data, bytes), bytes); }});
}

ncclResult_t ncclRecv(void* data, size_t count, ncclDataType_t type, int peer, ncclComm_t ranks, cudaStream_t stream) {
  if (!is_rank(peer, ranks->size)) return ncclInvalidArgument;
  const int64_t bytes = bytes_of(count, type);
  const Envelope envelope{Call::point_to_point, bytes, type};
  return issue({ranks, stream, {}, [=] { ranks->receive(peer, envelope, ranks->target(data, bytes), bytes); }});
}

ncclResult_t ncclBroadcast(const void* from, void* to, size_t count, ncclDataType_t type, int root, ncclComm_t ranks,
                           cudaStream_t stream) {
  if (!is_rank(root, ranks->size)) return ncclInvalidArgument;
  const int64_t bytes = bytes_of(count, type);
  const Envelope envelope{Call::broadcast, bytes, type, root};
  const auto send = [=] {
    for (int peer = 0; ranks->rank == root && peer < ranks->size; ++peer)
      ranks->send(peer, envelope, ranks->source(from, bytes), bytes);
  };
  return issue({ranks, stream, send, [=] { ranks->receive(root, envelope, ranks->target(to, bytes), bytes); }});
}

ncclResult_t ncclAllReduce(const void* from, void* to, size_t count, ncclDataType_t type, ncclRedOp_t operation,
                           ncclComm_t ranks, cudaStream_t stream) {
  if (type != ncclInt64 || operation != ncclSum) fault("an NCCL reduction other than a sum of 64-bit integers");
  const int64_t bytes = bytes_of(count, type);
  const Envelope envelope{Call::all_reduce, bytes, type};
  const auto send = [=] {
    for (int peer = 0; peer < ranks->size; ++peer) ranks->send(peer, envelope, ranks->source(from, bytes), bytes);
  };
  const auto receive = [=] {
    std::vector<int64_t> sums(count);
    std::vector<int64_t> terms(count);
    for (int peer = 0; peer < ranks->size; ++peer) {
      ranks->receive(peer, envelope, terms.data(), bytes);
      for (size_t i = 0; i < count; ++i) sums[i] += terms[i];
    }
    std::memcpy(ranks->target(to, bytes), sums.data(), bytes);
  };
  return issue({ranks, stream, send, receive});
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
