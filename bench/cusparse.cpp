#include "bench/cusparse.hpp"

#include <cublas_v2.h>
#include <cuda_runtime_api.h>
#include <cusparse.h>

#include <array>

namespace smoothcut::bench {
namespace {

struct Descriptors {
  cusparseHandle_t handle = nullptr;
  cusparseConstSpMatDescr_t matrix = nullptr;
  cusparseConstDnMatDescr_t in = nullptr;
  cusparseDnMatDescr_t out = nullptr;
  Buffer<char> workspace;
  cublasHandle_t blas = nullptr;
  MatrixBuffer scaled;

  ~Descriptors() {
    cublasDestroy(blas);
    cusparseDestroyDnMat(out);
    cusparseDestroyDnMat(in);
    cusparseDestroySpMat(matrix);
    cusparseDestroy(handle);
  }
};

}  // namespace

std::function<void(int)> cusparse_product(Backend& backend, const Csr& matrix, const int32_t* offsets, ConstMatrix in,
                                          Matrix out, int algorithm, Mixing mixing) {
  const auto d = std::make_shared<Descriptors>();
  cusparseCreate(&d->handle);
  cublasCreate(&d->blas);
  d->scaled = MatrixBuffer(backend, mixing.sum.rows, mixing.sum.cols);
  cusparseCreateConstCsr(&d->matrix, matrix.rows, matrix.cols, matrix.entries, offsets, matrix.indices, matrix.values,
                         CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, CUDA_R_32F);
  cusparseCreateConstDnMat(&d->in, in.rows, in.cols, in.stride, in.data, CUDA_R_32F, CUSPARSE_ORDER_ROW);
  cusparseCreateDnMat(&d->out, out.rows, out.cols, out.stride, out.data, CUDA_R_32F, CUSPARSE_ORDER_ROW);
  const auto chosen =
      std::array{CUSPARSE_SPMM_CSR_ALG1, CUSPARSE_SPMM_CSR_ALG2, CUSPARSE_SPMM_CSR_ALG3}.at(algorithm - 1);
  const auto call = [d, chosen](auto function, auto last) {
    const float one = 1;
    const float zero = 0;
    return function(d->handle, CUSPARSE_OPERATION_NON_TRANSPOSE, CUSPARSE_OPERATION_NON_TRANSPOSE, &one, d->matrix,
                    d->in, &zero, d->out, CUDA_R_32F, chosen, last) == CUSPARSE_STATUS_SUCCESS;
  };
  size_t bytes = 0;
  if (!call(cusparseSpMM_bufferSize, &bytes)) return {};
  d->workspace = Buffer<char>(backend, static_cast<int64_t>(bytes) + 1);
  backend.synchronize();
  if (!call(cusparseSpMM_preprocess, d->workspace.data()) || !call(cusparseSpMM, d->workspace.data())) return {};
  // cuBLAS is column-major, so our rows are its columns.
  const auto mix = [d, in, mixing] {
    const float one = 1;
    const Matrix scaled = d->scaled;
    return scaled.rows == 0 ||
           (cublasSdgmm_64(d->blas, CUBLAS_SIDE_RIGHT, in.cols, in.rows, in.data, in.stride, mixing.weights.data,
                           mixing.weights.stride, scaled.data, scaled.stride) == CUBLAS_STATUS_SUCCESS &&
            cublasSaxpy_64(d->blas, scaled.rows * scaled.stride, &one, scaled.data, 1, mixing.sum.data, 1) ==
                CUBLAS_STATUS_SUCCESS);
  };
  if (!mix()) return {};
  return [d, call, mix](int count) {
    for (int i = 0; i < count; ++i) {
      call(cusparseSpMM, d->workspace.data());
      mix();
    }
    cudaDeviceSynchronize();
  };
}

}  // namespace smoothcut::bench
