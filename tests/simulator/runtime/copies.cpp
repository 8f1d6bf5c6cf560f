// Twins of the calls that copy and fill. Pinned memory is read and written when the stream gets there, and other host
// memory before the call returns.
#include <cstring>

#include "tests/simulator/runtime/state.hpp"

using namespace simulator;

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
cudaError_t cudaMemsetAsync(void* data, int value, size_t size, cudaStream_t stream) {
  const auto lock = enter();
  GlobalMemory* memory = &checked(stream).device.memory;
  const auto bytes = static_cast<int64_t>(size);
  if (bytes == 0) return cudaSuccess;
  if (!memory->holds(address_of(data), bytes)) return fail(cudaErrorInvalidValue);
  stream->push([=] { std::memset(memory->write(address_of(data), bytes, "a fill"), value, bytes); });
  return cudaSuccess;
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t size, cudaMemcpyKind kind, cudaStream_t stream) {
  const auto lock = enter();
  GlobalMemory* memory = &checked(stream).device.memory;
  const auto bytes = static_cast<int64_t>(size);
  if (bytes == 0) return cudaSuccess;
  const bool to_host = kind == cudaMemcpyDeviceToHost;
  const bool from_host = kind == cudaMemcpyHostToDevice;
  if (memory->holds(address_of(to), bytes) == to_host || memory->holds(address_of(from), bytes) == from_host)
    return fail(cudaErrorInvalidValue);
  const bool at_once = (to_host && !is_pinned(to)) || (from_host && !is_pinned(from));
  if (at_once && stream->recording) return fail(cudaErrorStreamCaptureUnsupported);
  stream->push([=] {
    if (to_host) {
      counts().bytes_to_host += bytes;
      std::memcpy(to, memory->read(address_of(from), bytes, "a copy to the host"), bytes);
    } else if (from_host) {
      counts().bytes_to_device += bytes;
      std::memcpy(memory->write(address_of(to), bytes, "a copy from the host"), from, bytes);
    } else {
      memory->copy(address_of(to), address_of(from), bytes);
    }
  });
  if (at_once) stream->run_until(stream->queued());
  return cudaSuccess;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
