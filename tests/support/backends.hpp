// One suite runs on every back end. Each test program says which ones it has.
#pragma once

#include <gtest/gtest.h>

#include "kernels/buffer.hpp"
#include "tests/oracle/matrix.hpp"

namespace smoothcut::testing {

std::vector<std::string> backend_names();
std::unique_ptr<Backend> open_backend(const std::string& name, int64_t memory_limit = 0);

class OnBackend : public ::testing::TestWithParam<std::string> {
 protected:
  Backend& backend() const { return *backend_; }
  static bool is_emulated() { return GetParam() == "emulated"; }
  /// The first where products are exact to float32, the second where tensor cores round their factors.
  static double tolerance(double full, double tensor) { return GetParam().starts_with("cpu") ? full : tensor; }

  /// The padding holds NaN.
  MatrixBuffer to_device(const oracle::Matrix& matrix) const;
  /// All NaN.
  MatrixBuffer poisoned(int64_t rows, int64_t cols) const;
  oracle::Matrix to_host(ConstMatrix matrix) const;

 private:
  std::unique_ptr<Backend> backend_ = open_backend(GetParam());
};

/// No entry may differ by more than `tolerance` times the largest expected magnitude. NaN never passes.
::testing::AssertionResult is_close(const oracle::Matrix& actual, const oracle::Matrix& expected, double tolerance);

}  // namespace smoothcut::testing

#define SMOOTHCUT_BACKEND_SUITE(Suite) \
  INSTANTIATE_TEST_SUITE_P(, Suite, ::testing::ValuesIn(backend_names()), [](const auto& test) { return test.param; })
