#include <cmath>

#include "tests/support/backends.hpp"

namespace smoothcut::testing {

MatrixBuffer OnBackend::poisoned(int64_t rows, int64_t cols) const {
  MatrixBuffer buffer(backend(), rows, cols);
  backend().for_each(rows * buffer.view().stride, ops::Fill<float>{buffer.view().data, NAN});
  return buffer;
}

MatrixBuffer OnBackend::to_device(const oracle::Matrix& matrix) const {
  const MatrixBuffer plain(backend(), matrix.rows, matrix.cols,
                           std::vector<float>(matrix.values.begin(), matrix.values.end()));
  MatrixBuffer buffer = poisoned(matrix.rows, matrix.cols);
  backend().for_each(buffer, ops::Copy{plain, buffer});
  return buffer;
}

oracle::Matrix OnBackend::to_host(ConstMatrix matrix) const {
  const std::vector<float> values = download(backend(), matrix);
  oracle::Matrix out(matrix.rows, matrix.cols);
  out.values.assign(values.begin(), values.end());
  return out;
}

::testing::AssertionResult is_close(const oracle::Matrix& actual, const oracle::Matrix& expected, double tolerance) {
  if (actual.rows != expected.rows || actual.cols != expected.cols)
    return ::testing::AssertionFailure() << "the shapes differ";
  double scale = 0;
  for (const double value : expected.values) scale = std::max(scale, std::abs(value));
  for (size_t i = 0; i < expected.values.size(); ++i) {
    if (!(std::abs(actual.values[i] - expected.values[i]) <= tolerance * scale)) {
      return ::testing::AssertionFailure()
             << "entry (" << i / expected.cols << ", " << i % expected.cols << ") is " << actual.values[i] << ", not "
             << expected.values[i] << "; the scale is " << scale;
    }
  }
  return ::testing::AssertionSuccess();
}

}  // namespace smoothcut::testing
