#include <cblas.h>

#include "kernels/cpu/kernels.hpp"

namespace smoothcut::cpu {

void multiply(const Team& team, const Product& product) {
  if (product.gate.closed()) return;
  const auto narrow = [](int64_t extent) { return static_cast<blasint>(extent); };
  const auto layout = [](bool transposed) { return transposed ? CblasTrans : CblasNoTrans; };
  // OpenBLAS takes its thread count from the calling thread's OpenMP setting.
  const int threads_before = omp_get_max_threads();
  omp_set_num_threads(team.threads());
  cblas_sgemm(CblasRowMajor, layout(product.transpose_a), layout(product.transpose_b), narrow(product.out.rows),
              narrow(product.out.cols), narrow(product.depth()), 1, product.a.data, narrow(product.a.stride),
              product.b.data, narrow(product.b.stride), product.accumulate ? 1 : 0, product.out.data,
              narrow(product.out.stride));
  omp_set_num_threads(threads_before);
}

}  // namespace smoothcut::cpu
