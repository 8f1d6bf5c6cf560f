// Flat indices beyond 2^31. These need 11 GiB, so they run only with --gtest_also_run_disabled_tests.
#include "host/nodes/sparse.hpp"
#include "smoothcut/smoothcut.hpp"
#include "tests/support/backends.hpp"

namespace smoothcut::testing {
namespace {

class Huge : public OnBackend {};

TEST_P(Huge, DISABLED_PropagationReachesTheLastRow) {
  constexpr int32_t kRows = (1 << 24) + 8;
  const MatrixBuffer in(backend(), kRows, 128);
  const Buffer<int32_t> hot(backend(), std::vector<int32_t>(kRows, 127));
  backend().for_each(in, ops::OneHot{hot.data(), in});
  const Matrix last = in.view().row_range(kRows - 1, 1);
  backend().for_each(last, ops::Copy{last, last, 5});
  const MatrixBuffer out = poisoned(1, 128);
  const SparseMatrix matrix{kRows, {0, 2}, {kRows - 2, kRows - 1}, {1, 10}};
  backend().propagate({upload(backend(), matrix).view(), in, out});
  EXPECT_EQ(to_host(out)(0, 127), 51);
}

TEST_P(Huge, DISABLED_AFitReadsTheLastFeatures) {
  if (GetParam().starts_with("cpu") && GetParam() != backend_names().front()) GTEST_SKIP() << "one CPU is enough";
  constexpr int64_t kNodes = 4'400'000;
  constexpr int64_t kWidth = 512;
  constexpr int64_t kBeyond = (int64_t{1} << 31) / kWidth;
  std::vector<float> values(kNodes * kWidth, 1);
  std::vector<int32_t> labels(kNodes);
  std::fill(values.begin() + kBeyond * kWidth, values.end(), 2.0F);
  std::fill(labels.begin() + kBeyond, labels.end(), 1);
  const std::vector<int64_t> no_edges(kNodes + 1);
  Device device(open_backend(GetParam(), int64_t{11} << 30), 0);
  const Result result = cluster(device, {kNodes, kNodes, no_edges}, DenseView{kNodes, kWidth, values}, {.clusters = 2});
  EXPECT_EQ(result.best().clusters, labels);
}

SMOOTHCUT_BACKEND_SUITE(Huge);

}  // namespace
}  // namespace smoothcut::testing
