// Twins of the calls about devices, contexts and errors.
#include <cstring>
#include <utility>

#include "tests/simulator/fault.hpp"
#include "tests/simulator/runtime/state.hpp"

namespace simulator {
namespace {

thread_local Device* context = nullptr;
thread_local cudaError_t last_error = cudaSuccess;

// Never destroyed, as a program may close a device while it exits.
std::map<int, Device>& devices() {
  static auto& all = *new std::map<int, Device>;
  return all;
}

bool exists(int ordinal) { return ordinal >= 0 && ordinal < settings().devices; }

// The driver's two calls, which return CUDA_SUCCESS.
int get_context(Device** found) {
  *found = context;
  return 0;
}
int set_context(Device* chosen) {
  context = chosen;
  return 0;
}

}  // namespace

int64_t Device::bytes_free() const {
  const std::vector<int64_t>& taken = settings().taken;
  return settings().memory - held - (ordinal < std::ssize(taken) ? taken[ordinal] : 0);
}

bool Device::take(int64_t bytes) {
  if (bytes > bytes_free()) return false;
  held += bytes;
  return true;
}

std::unique_lock<std::recursive_mutex> enter() {
  static std::recursive_mutex mutex;
  return std::unique_lock(mutex);
}

cudaError_t fail(cudaError_t error) { return last_error = error; }

Device& current() {
  if (context == nullptr && cudaSetDevice(0) != cudaSuccess) fault("a call without a context cannot start device 0");
  return *context;
}

int current_device() { return context == nullptr ? -1 : context->ordinal; }

int64_t bytes_held(int device) {
  const auto lock = enter();
  return devices().contains(device) ? devices().at(device).held : 0;
}

}  // namespace simulator

using namespace simulator;

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
cudaError_t cudaGetDeviceCount(int* count) {
  *count = static_cast<int>(settings().devices);
  return *count > 0 ? cudaSuccess : fail(cudaErrorNoDevice);
}

cudaError_t cudaGetDevice(int* ordinal) {
  *ordinal = std::max(current_device(), 0);
  return cudaSuccess;
}

cudaError_t cudaSetDevice(int ordinal) {
  const auto lock = enter();
  if (!exists(ordinal)) return fail(cudaErrorInvalidDevice);
  Device& device = devices()[ordinal];
  device.ordinal = ordinal;
  if (device.held == 0 && !device.take(kContextBytes)) return fail(cudaErrorMemoryAllocation);
  context = &device;
  return cudaSuccess;
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int ordinal) {
  if (!exists(ordinal)) return fail(cudaErrorInvalidDevice);
  *properties = {.name = "simulated GPU"};
  properties->totalGlobalMem = settings().memory;
  properties->l2CacheSize = static_cast<int>(settings().l2_bytes);
  properties->sharedMemPerBlockOptin = 227 << 10;
  properties->multiProcessorCount = static_cast<int>(settings().multiprocessors);
  properties->major = kCapability / 10;
  properties->minor = kCapability % 10;
  return cudaSuccess;
}

cudaError_t cudaDeviceGetPCIBusId(char* text, int length, int ordinal) {
  if (!exists(ordinal)) return fail(cudaErrorInvalidDevice);
  std::snprintf(text, length, "0000:%02x:00.0", ordinal);
  return cudaSuccess;
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int ordinal) {
  if (!exists(ordinal)) return fail(cudaErrorInvalidDevice);
  const std::map<cudaDeviceAttr, int64_t> values{{cudaDevAttrMultiProcessorCount, settings().multiprocessors},
                                                 {cudaDevAttrMaxGridDimX, 0x7fffffff},
                                                 {cudaDevAttrMaxSharedMemoryPerBlock, 48 << 10},
                                                 {cudaDevAttrComputeCapabilityMajor, kCapability / 10},
                                                 {cudaDevAttrComputeCapabilityMinor, kCapability % 10}};
  if (!values.contains(attribute)) fault("unknown device attribute " + std::to_string(attribute));
  *value = static_cast<int>(values.at(attribute));
  return cudaSuccess;
}

cudaError_t cudaMemGetInfo(size_t* free, size_t* total) {
  const auto lock = enter();
  *free = std::max<int64_t>(current().bytes_free(), 0);
  *total = settings().memory;
  return cudaSuccess;
}

cudaError_t cudaDriverGetVersion(int* version) {
  *version = CUDART_VERSION;
  return cudaSuccess;
}

cudaError_t cudaGetDriverEntryPointByVersion(const char* name, void** function, unsigned /*version*/,
                                             unsigned long long /*flags*/,
                                             cudaDriverEntryPointQueryResult* /*result*/) {
  *function = nullptr;
  if (std::strcmp(name, "cuCtxGetCurrent") == 0) *function = reinterpret_cast<void*>(get_context);
  if (std::strcmp(name, "cuCtxSetCurrent") == 0) *function = reinterpret_cast<void*>(set_context);
  return cudaSuccess;
}

cudaError_t cudaGetLastError() { return std::exchange(last_error, cudaSuccess); }
cudaError_t cudaPeekAtLastError() { return last_error; }

const char* cudaGetErrorString(cudaError_t error) {
  if (error == cudaErrorMemoryAllocation) return "out of memory";
  if (error == cudaErrorNoDevice) return "no CUDA-capable device is detected";
  if (error == cudaErrorInvalidDevice) return "invalid device ordinal";
  if (error == cudaErrorStreamCaptureUnsupported) return "operation not permitted when stream is capturing";
  return "invalid argument";
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
