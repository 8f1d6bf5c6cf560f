// Twins of the calls that allocate. A pool takes the device's memory in pages, and has no fragmentation.
#include <algorithm>
#include <set>

#include "tests/simulator/fault.hpp"
#include "tests/simulator/runtime/state.hpp"

struct CUmemPoolHandle_st {  // NOLINT(readability-identifier-naming)
  simulator::Device& device;
  uint64_t threshold = 0;
  int64_t reserved = 0;
  int64_t used = 0;
  int64_t busy = 0;  // The most in use since the host last waited, which it cannot know to be free.

  // Returns false if the device has no room.
  bool reserve(int64_t bytes) {
    constexpr int64_t kPage = 2 * simulator::kMebibyte;
    const int64_t more = (bytes + kPage - 1) / kPage * kPage - reserved;
    if (more > 0 && more > device.bytes_free()) return false;
    device.held += more;
    reserved += more;
    return true;
  }
  void trim(uint64_t kept) {
    if (kept < static_cast<uint64_t>(reserved)) reserve(std::max(busy, static_cast<int64_t>(kept)));
  }
};

namespace simulator {
namespace {

struct Allocation {
  Device* device;
  cudaMemPool_t pool;
  int64_t bytes;
};

struct Ledger {
  std::set<cudaMemPool_t> pools;
  std::map<const void*, Allocation> on_devices;
  std::map<const char*, std::vector<char>> pinned;
};

Ledger& ledger() {
  static auto& all = *new Ledger;
  return all;
}

void* allocate(const Allocation& allocation) {
  auto* data = reinterpret_cast<void*>(allocation.device->memory.allocate(allocation.bytes));
  ledger().on_devices[data] = allocation;
  return data;
}

Allocation strike_out(const void* data) {
  if (is_recording()) fault("freeing while recording");
  const auto entry = ledger().on_devices.extract(data);
  if (entry.empty()) fault("freeing what is not allocated");
  return entry.mapped();
}

}  // namespace

void release_freed_memory(cudaStream_t stream) {
  for (cudaMemPool_t pool : ledger().pools) {
    if (&pool->device != &stream->device) continue;
    pool->busy = pool->used;
    pool->trim(pool->threshold);
  }
}

bool is_pinned(const void* host) {
  const auto* byte = static_cast<const char*>(host);
  const auto after = ledger().pinned.upper_bound(byte);
  return after != ledger().pinned.begin() && byte < std::prev(after)->first + std::prev(after)->second.size();
}

}  // namespace simulator

using namespace simulator;

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
cudaError_t cudaMalloc(void** data, size_t bytes) {
  const auto lock = enter();
  if (is_recording()) return fail(cudaErrorStreamCaptureUnsupported);
  if (!current().take(static_cast<int64_t>(bytes))) return fail(cudaErrorMemoryAllocation);
  *data = allocate({&current(), nullptr, static_cast<int64_t>(bytes)});
  return cudaSuccess;
}

cudaError_t cudaFree(void* data) {
  const auto lock = enter();
  if (data == nullptr) return cudaSuccess;
  const Allocation allocation = strike_out(data);
  allocation.device->held -= allocation.bytes;
  allocation.device->memory.free(address_of(data));
  return cudaSuccess;
}

cudaError_t cudaMallocHost(void** data, size_t bytes) {
  const auto lock = enter();
  if (is_recording()) return fail(cudaErrorStreamCaptureUnsupported);
  std::vector<char> buffer(bytes);
  *data = buffer.data();
  ledger().pinned[static_cast<char*>(*data)] = std::move(buffer);
  return cudaSuccess;
}

cudaError_t cudaFreeHost(void* data) {
  const auto lock = enter();
  return ledger().pinned.erase(static_cast<char*>(data)) > 0 ? cudaSuccess : fail(cudaErrorInvalidValue);
}

cudaError_t cudaMemPoolCreate(cudaMemPool_t* pool, const cudaMemPoolProps* properties) {
  const auto lock = enter();
  if (properties->location.id != current().ordinal) fault("a pool on a device that is not current");
  *pool = *ledger().pools.insert(new CUmemPoolHandle_st{current()}).first;
  return cudaSuccess;
}

cudaError_t cudaMemPoolDestroy(cudaMemPool_t pool) {
  const auto lock = enter();
  if (pool->used > 0) fault("device memory was not freed");
  pool->reserve(0);
  ledger().pools.erase(pool);
  delete pool;
  return cudaSuccess;
}

cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t pool, cudaMemPoolAttr attribute, void* value) {
  if (attribute != cudaMemPoolAttrReleaseThreshold) fault("unknown pool attribute " + std::to_string(attribute));
  pool->threshold = *static_cast<uint64_t*>(value);
  return cudaSuccess;
}

cudaError_t cudaMemPoolGetAttribute(cudaMemPool_t pool, cudaMemPoolAttr attribute, void* value) {
  const auto lock = enter();
  if (attribute != cudaMemPoolAttrReservedMemCurrent) fault("unknown pool attribute " + std::to_string(attribute));
  *static_cast<uint64_t*>(value) = pool->reserved;
  return cudaSuccess;
}

cudaError_t cudaMemPoolTrimTo(cudaMemPool_t pool, size_t kept) {
  const auto lock = enter();
  pool->trim(kept);
  return cudaSuccess;
}

// CUDA would record an allocation in the graph, but Backend::record forbids that.
cudaError_t cudaMallocFromPoolAsync(void** data, size_t size, cudaMemPool_t pool, cudaStream_t stream) {
  const auto lock = enter();
  if (checked(stream).recording) return fail(cudaErrorStreamCaptureUnsupported);
  const auto bytes = static_cast<int64_t>(size);
  if (pool->used + bytes > pool->reserved && !pool->reserve(pool->used + bytes)) return fail(cudaErrorMemoryAllocation);
  pool->used += bytes;
  pool->busy = std::max(pool->busy, pool->used);
  *data = allocate({&pool->device, pool, bytes});
  return cudaSuccess;
}

cudaError_t cudaFreeAsync(void* data, cudaStream_t stream) {
  const auto lock = enter();
  const Allocation allocation = strike_out(data);
  allocation.pool->used -= allocation.bytes;
  checked(stream).push([=] { allocation.device->memory.free(address_of(data)); });
  return cudaSuccess;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
