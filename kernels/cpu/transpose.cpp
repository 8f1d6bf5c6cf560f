// A counting sort by column. Each share of the rows counts its own columns, so it knows where its entries go without
// asking the others. Speed is bound by the scattered writes.
#include <algorithm>
#include <ranges>

#include "kernels/buffer.hpp"
#include "kernels/cpu/kernels.hpp"

namespace smoothcut::cpu {

void transpose(Backend& backend, const Team& team, const Transposition& job) {
  constexpr int64_t kLeastEntries = 65'536;
  constexpr int64_t kLookAhead = 16;
  const Csr& in = job.in;
  // The counters never take more room than the entries do.
  const int64_t shares = std::clamp<int64_t>(in.entries / (2 * in.cols + kLeastEntries), 1, team.threads());
  const auto storage = Buffer<int64_t>::zeros(backend, shares * in.cols);
  const MatrixOf<int64_t> places{storage.data(), shares, in.cols, in.cols};
  const auto first_row = [&](int64_t share) {
    return *std::ranges::partition_point(std::views::iota(int64_t{0}, in.rows),
                                         [&](int64_t row) { return in.offsets[row] < in.entries * share / shares; });
  };

  team.run(shares, [&](auto /*simd*/, int64_t share) {
    int64_t* counts = places.row(share);
    for (int64_t e = in.offsets[first_row(share)], end = in.offsets[first_row(share + 1)]; e < end; ++e)
      ++counts[in.indices[e]];
  });
  int64_t total = 0;
  for (int64_t col = 0; col < in.cols; ++col) {
    job.offsets[col] = total;
    for (int64_t share = 0; share < shares; ++share) total += std::exchange(places(share, col), total);
  }
  job.offsets[in.cols] = total;
  team.run(shares, [&](auto /*simd*/, int64_t share) {
    int64_t* next = places.row(share);
    for (int64_t row = first_row(share), last = first_row(share + 1); row < last; ++row) {
      for (int64_t e = in.offsets[row], end = in.offsets[row + 1]; e < end; ++e) {
        __builtin_prefetch(next + in.indices[lesser(e + 2 * kLookAhead, in.entries - 1)]);
        __builtin_prefetch(job.indices + next[in.indices[lesser(e + kLookAhead, in.entries - 1)]], 1);
        const int64_t at = next[in.indices[e]]++;
        job.indices[at] = static_cast<int32_t>(row);
        if (in.values != nullptr) job.values[at] = in.values[e];
      }
    }
  });
}

}  // namespace smoothcut::cpu
