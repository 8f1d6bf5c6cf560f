// The twin of cuBLAS: Eigen's product, on factors that are rounded as the tensor cores would have them.
#include "tests/simulator/runtime/state.hpp"
// The runtime's header comes first, so that it is read with the visibility that state.hpp gives it.
#pragma GCC visibility push(default)
#include <cublas_v2.h>
#pragma GCC visibility pop

#include <Eigen/Core>
#include <algorithm>
#include <cstring>
#include <span>

#include "tests/simulator/fault.hpp"
#include "tests/simulator/instructions/narrow_floats.hpp"

struct cublasContext {  // NOLINT(readability-identifier-naming)
  simulator::Device& device;
  cudaStream_t stream = nullptr;
};

namespace simulator {
namespace {

// Column-major, as it lies in memory.
struct Matrix {
  uint64_t address;
  cudaDataType type;
  int64_t rows;
  int64_t cols;
  int64_t stride;

  int64_t entry_bytes() const { return type == CUDA_R_32F ? 4 : 2; }
  uint64_t column(int64_t index) const { return address + index * stride * entry_bytes(); }
  bool is_valid() const { return rows >= 0 && cols >= 0 && stride >= std::max<int64_t>(rows, 1); }
};

Eigen::MatrixXf read(const GlobalMemory& memory, const Matrix& matrix, bool as_tf32) {
  Eigen::MatrixXf values(matrix.rows, matrix.cols);
  for (int64_t j = 0; j < matrix.cols && matrix.rows > 0; ++j) {
    const std::byte* column = memory.read(matrix.column(j), matrix.rows * matrix.entry_bytes(), "a product");
    const auto* narrow = reinterpret_cast<const uint16_t*>(column);
    float* out = values.col(j).data();
    if (matrix.type == CUDA_R_32F) std::memcpy(out, column, matrix.rows * sizeof(float));
    if (matrix.type == CUDA_R_16F)
      std::transform(narrow, narrow + matrix.rows, out, [](uint16_t x) { return from_half(x); });
    if (matrix.type == CUDA_R_16BF)
      std::transform(narrow, narrow + matrix.rows, out, [](uint16_t x) { return from_bfloat(x); });
  }
  if (as_tf32) {
    for (float& value : std::span(values.data(), values.size())) {
      const auto rounded = std::bit_cast<float>((std::bit_cast<uint32_t>(value) + 0x1000) & 0xffffe000U);
      value = std::isnan(value) ? value : rounded;
    }
  }
  return values;
}

struct Product {
  Matrix a;
  Matrix b;
  Matrix out;
  bool transpose_a;
  bool transpose_b;
  float factor;
  float kept;
  bool as_tf32;

  void run(GlobalMemory& memory) const {
    const auto operand = [&](const Matrix& matrix, bool transposed) -> Eigen::MatrixXf {
      if (transposed) return read(memory, matrix, as_tf32).transpose();
      return read(memory, matrix, as_tf32);
    };
    Eigen::MatrixXf sums = factor * operand(a, transpose_a) * operand(b, transpose_b);
    if (kept != 0) sums += kept * read(memory, out, false);
    const int64_t bytes = out.rows * out.entry_bytes();
    for (int64_t j = 0; j < out.cols; ++j)
      std::memcpy(memory.write(out.column(j), bytes, "a product"), sums.col(j).data(), bytes);
  }
};

}  // namespace
}  // namespace simulator

using namespace simulator;

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
cublasStatus_t cublasCreate(cublasHandle_t* handle) {
  const auto lock = enter();
  if (!current().take(kBlasBytes)) return CUBLAS_STATUS_ALLOC_FAILED;
  *handle = new cublasContext{current()};
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasDestroy(cublasHandle_t handle) {
  const auto lock = enter();
  handle->device.held -= kBlasBytes;
  delete handle;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t stream) {
  handle->stream = stream;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetWorkspace(cublasHandle_t handle, void* data, size_t bytes) {
  const auto lock = enter();
  const bool valid =
      address_of(data) % 256 == 0 && handle->device.memory.holds(address_of(data), static_cast<int64_t>(bytes));
  return valid ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_INVALID_VALUE;
}

const char* cublasGetStatusString(cublasStatus_t status) {
  return status == CUBLAS_STATUS_ALLOC_FAILED ? "the resource allocation failed" : "an invalid value was used";
}

cublasStatus_t cublasGemmEx_64(cublasHandle_t handle, cublasOperation_t on_a, cublasOperation_t on_b, int64_t m,
                               int64_t n, int64_t k, const void* factor, const void* a, cudaDataType a_type,
                               int64_t a_stride, const void* b, cudaDataType b_type, int64_t b_stride, const void* kept,
                               void* out, cudaDataType out_type, int64_t out_stride, cublasComputeType_t compute,
                               cublasGemmAlgo_t /*algorithm*/) {
  const auto lock = enter();
  CUstream_st& stream = checked(handle->stream);
  if (a_type != b_type || (a_type != CUDA_R_32F && a_type != CUDA_R_16F && a_type != CUDA_R_16BF) ||
      out_type != CUDA_R_32F || (compute != CUBLAS_COMPUTE_32F && compute != CUBLAS_COMPUTE_32F_FAST_TF32)) {
    fault("a product of unknown types");
  }
  const bool transpose_a = on_a != CUBLAS_OP_N;
  const bool transpose_b = on_b != CUBLAS_OP_N;
  const Product product{{address_of(a), a_type, transpose_a ? k : m, transpose_a ? m : k, a_stride},
                        {address_of(b), b_type, transpose_b ? n : k, transpose_b ? k : n, b_stride},
                        {address_of(out), out_type, m, n, out_stride},
                        transpose_a,
                        transpose_b,
                        *static_cast<const float*>(factor),
                        *static_cast<const float*>(kept),
                        compute == CUBLAS_COMPUTE_32F_FAST_TF32};
  if (!product.a.is_valid() || !product.b.is_valid() || !product.out.is_valid()) return CUBLAS_STATUS_INVALID_VALUE;
  if (m == 0 || n == 0) return CUBLAS_STATUS_SUCCESS;
  if (!stream.recording) ++counts().launches;
  stream.push([product, memory = &stream.device.memory] {
    ++counts().kernels["cuBLAS"].launches;
    product.run(*memory);
  });
  return CUBLAS_STATUS_SUCCESS;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
