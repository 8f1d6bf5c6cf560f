#include "bench/cusparse.hpp"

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

  ~Descriptors() {
    cusparseDestroyDnMat(out);
    cusparseDestroyDnMat(in);
    cusparseDestroySpMat(matrix);
    cusparseDestroy(handle);
  }
};

}  // namespace

std::function<void(int)> cusparse_product(Backend& backend, const Csr& matrix, const int32_t* offsets, ConstMatrix in,
                                          Matrix out, int algorithm) {
  const auto d = std::make_shared<Descriptors>();
  cusparseCreate(&d->handle);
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
  return [d, call](int count) {
    for (int i = 0; i < count; ++i) call(cusparseSpMM, d->workspace.data());
    cudaDeviceSynchronize();
  };
}

}  // namespace smoothcut::bench
