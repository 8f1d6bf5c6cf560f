#include "host/core/threads.hpp"

#include "kernels/cpu/allowance.hpp"

namespace smoothcut {

ThreadLimit::ThreadLimit(int threads) {
  omp_set_num_threads(cpu::openmp_threads(threads > 0 ? threads : cpu::default_threads()));
}

}  // namespace smoothcut
