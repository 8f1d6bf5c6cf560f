#pragma once

#include <functional>

#include "kernels/buffer.hpp"

namespace smoothcut::bench {

/// With it a product is a step of the sweep: cuBLAS also adds weights(i, 0) in[i] to sum[i], in two passes.
struct Mixing {
  Matrix sum;
  ConstMatrix weights;
};

/// out = matrix in by cuSPARSE's CSR algorithm 1, 2 or 3, with 32-bit offsets and any preprocessing done. The call
/// that is returned queues the product `count` times and waits. It is empty if cuSPARSE refuses.
std::function<void(int count)> cusparse_product(Backend& backend, const Csr& matrix, const int32_t* offsets,
                                                ConstMatrix in, Matrix out, int algorithm, Mixing mixing = {});

}  // namespace smoothcut::bench
