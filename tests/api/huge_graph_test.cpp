// More than 2^31 stored edges. It needs 8 GiB, so it runs only with --gtest_also_run_disabled_tests.
#include <bit>

#include "tests/support/backends.hpp"

namespace smoothcut::testing {
namespace {

class HugeGraph : public OnBackend {};

TEST_P(HugeGraph, DISABLED_PropagationReachesTheLastEdge) {
  if (GetParam().starts_with("cpu") && GetParam() != backend_names().front()) GTEST_SKIP() << "one CPU is enough";
  constexpr int64_t kDegree = 256;
  constexpr int64_t kRows = (int64_t{1} << 31) / kDegree + 1;
  constexpr int64_t kEntries = kRows * kDegree;
  std::vector<int64_t> offsets(kRows + 1);
  for (int64_t row = 0; row <= kRows; ++row) offsets[row] = row * kDegree;

  // To halve the memory, each entry's value is the word two places after its index. All are zero but for the last
  // entry, which takes 3 of row 1. Read as a value, that 1 multiplies row 0, which is zeros.
  Buffer<int32_t> words = Buffer<int32_t>::zeros(backend(), kEntries + 2);
  const std::array<int32_t, 3> last{1, 0, std::bit_cast<int32_t>(3.0F)};
  backend().upload(words.data() + kEntries - 1, last.data(), sizeof(last));
  const auto* values = reinterpret_cast<const float*>(words.data() + 2);
  const CsrBuffer graph(backend(), 2, offsets, std::move(words), {});
  Csr matrix = graph.view();
  matrix.entries = kEntries;
  matrix.values = values;

  const MatrixBuffer in(backend(), 2, 1, std::vector<float>{0, 5});
  const MatrixBuffer out = poisoned(kRows, 1);
  backend().propagate({matrix, in, out});
  EXPECT_EQ(download(backend(), out.view().row_range(kRows - 2, 2)), (std::vector<float>{0, 15}));
}

SMOOTHCUT_BACKEND_SUITE(HugeGraph);

}  // namespace
}  // namespace smoothcut::testing
