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
  // It would copy as much of a tall factor at once as its buffer holds, far beyond the caches and our count of memory.
  const int64_t step = product.transpose_a ? product.out.rows : int64_t{2048} * team.threads();
  for (int64_t first = 0; first < product.out.rows; first += step) {
    cblas_sgemm(CblasRowMajor, layout(product.transpose_a), layout(product.transpose_b),
                narrow(lesser(step, product.out.rows - first)), narrow(product.out.cols), narrow(product.depth()), 1,
                product.a.row(first), narrow(product.a.stride), product.b.data, narrow(product.b.stride),
                product.accumulate ? 1 : 0, product.out.row(first), narrow(product.out.stride));
  }
  omp_set_num_threads(threads_before);
}

}  // namespace smoothcut::cpu
