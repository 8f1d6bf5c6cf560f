// For tests that bring kernels of their own.
#pragma once

#include <cuda_runtime.h>
#include <gtest/gtest.h>

#include <vector>

namespace simulator {

class OnDevice : public ::testing::Test {
 protected:
  OnDevice() { cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking); }
  ~OnDevice() override {
    cudaStreamDestroy(stream);
    for (void* data : allocations_) cudaFree(data);
  }

  template <class T>
  T* unwritten(size_t count) {
    cudaMalloc(&allocations_.emplace_back(), count * sizeof(T));
    return static_cast<T*>(allocations_.back());
  }
  template <class T>
  T* upload(const std::vector<T>& values) {
    T* data = unwritten<T>(values.size());
    cudaMemcpyAsync(data, values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice, stream);
    return data;
  }
  template <class T>
  std::vector<T> download(const T* data, size_t count) {
    std::vector<T> values(count);
    cudaMemcpyAsync(values.data(), data, count * sizeof(T), cudaMemcpyDeviceToHost, stream);
    return values;
  }

  template <class... Parameters, class... Arguments>
  cudaError_t run(void (*kernel)(Parameters...), dim3 blocks, dim3 threads, Arguments... arguments) {
    const cudaLaunchConfig_t config{.gridDim = blocks, .blockDim = threads, .stream = stream};
    const cudaError_t status = cudaLaunchKernelEx(&config, kernel, arguments...);
    cudaStreamSynchronize(stream);
    return status;
  }

  cudaStream_t stream = nullptr;

 private:
  std::vector<void*> allocations_;
};

}  // namespace simulator
