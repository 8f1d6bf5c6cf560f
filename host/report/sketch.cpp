#include "host/report/sketch.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/ops/random.hpp"

namespace smoothcut {
namespace {

constexpr int64_t kMostColumns = 128;

std::span<const float> row_of(const DenseMatrix& matrix, int64_t row) {
  return std::span(matrix.values).subspan(row * matrix.cols, matrix.cols);
}

std::vector<double> mean_of(const DenseMatrix& matrix, std::span<const int32_t> rows) {
  std::vector<double> mean(matrix.cols);
  for (const int32_t row : rows) std::ranges::transform(mean, row_of(matrix, row), mean.begin(), std::plus());
  for (double& value : mean) value /= static_cast<double>(rows.size());
  return mean;
}

}  // namespace

DenseMatrix sketch_of(const DenseMatrix& points) {
  const int64_t width = std::min(points.cols, kMostColumns);
  const ops::Random random(0, ops::Purpose::subspace);
  std::vector<float> signs(points.cols);
  for (int64_t col = 0; col < points.cols; ++col) signs[col] = random.below(2, col) == 0 ? 1 : -1;

  DenseMatrix sketch{points.rows, width, std::vector<float>(points.rows * width)};
  std::vector<int32_t> rows(points.rows);
  for (int32_t row = 0; row < points.rows; ++row) {
    rows[row] = row;
    const std::span<const float> in = row_of(points, row);
    float* out = sketch.values.data() + row * width;
    for (int64_t first = 0; first < points.cols; first += width) {
      const int64_t count = std::min(width, points.cols - first);
      for (int64_t col = 0; col < count; ++col) out[col] += signs[first + col] * in[first + col];
    }
  }
  const std::vector<double> mean = mean_of(sketch, rows);
  for (const int32_t row : rows) {
    for (int64_t col = 0; col < width; ++col) sketch.values[row * width + col] -= static_cast<float>(mean[col]);
  }
  return sketch;
}

std::vector<std::vector<int32_t>> central_nodes(const Run& run, std::span<const int32_t> nodes,
                                                const DenseMatrix& sketch) {
  std::vector<std::vector<int32_t>> rows(run.sizes.size());
  for (int32_t row = 0; row < sketch.rows; ++row) rows[run.clusters[nodes[row]]].push_back(row);
  std::vector<std::vector<int32_t>> found(run.sizes.size());
  for (int32_t cluster = 0; cluster < std::ssize(run.sizes); ++cluster) {
    if (rows[cluster].empty()) continue;
    const std::vector<double> mean = mean_of(sketch, rows[cluster]);
    std::vector<std::pair<double, int32_t>> ranked;
    for (const int32_t row : rows[cluster]) {
      const std::span<const float> values = row_of(sketch, row);
      double along = 0;
      double squares = 0;
      for (int64_t col = 0; col < sketch.cols; ++col) {
        along += values[col] * mean[col];
        squares += double{values[col]} * values[col];
      }
      ranked.emplace_back(squares > 0 ? -along / std::sqrt(squares) : 0, nodes[row]);
    }
    std::ranges::sort(ranked);
    for (const auto& [key, node] : ranked) found[cluster].push_back(node);
  }
  return found;
}

PackedRows pack(const DenseMatrix& sketch) {
  // In few columns one digit would put the points on a visible lattice; in many, the errors average out.
  PackedRows packed{.digits = sketch.cols <= kMostColumns / 2 ? 2 : 1};
  const int middle = (packed.digits == 2 ? kPackingBase * kPackingBase : kPackingBase) / 2;
  packed.text.reserve(sketch.values.size() * packed.digits);
  for (int64_t row = 0; row < sketch.rows; ++row) {
    float scale = 0;
    for (const float value : row_of(sketch, row)) scale = std::max(scale, std::abs(value));
    packed.scales.push_back(scale);
    const double step = scale > 0 ? middle / double{scale} : 0;
    for (const float value : row_of(sketch, row))
      append_digits(packed.text, std::lrint(value * step) + middle, packed.digits);
  }
  return packed;
}

}  // namespace smoothcut
