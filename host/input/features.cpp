#include "host/input/features.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "host/support.hpp"

namespace smoothcut {
namespace {

// The root-mean-square length of a row after scaling. It makes the sensor's initial weights, which shrink with
// the number of features, give inputs in the gates' responsive range.
constexpr double kRowLength = 4;

// Identical entries count once; different values for one place add up, as in SciPy.
SparseMatrix canonical(const SparseView& matrix, InputCounts& counts) {
  SparseMatrix out{.cols = matrix.cols};
  out.indices.reserve(matrix.indices.size());
  out.values.reserve(matrix.values.size());
  std::vector<std::pair<int32_t, float>> entries;
  for (int64_t row = 0; row < matrix.rows; ++row) {
    entries.clear();
    for (int64_t e = matrix.offsets[row]; e < matrix.offsets[row + 1]; ++e) {
      if (matrix.values[e] != 0) entries.emplace_back(matrix.indices[e], matrix.values[e]);
    }
    if (!std::ranges::is_sorted(entries)) std::ranges::sort(entries);
    for (size_t i = 0; i < entries.size(); ++i) {
      if (i > 0 && entries[i].first == entries[i - 1].first) {
        ++counts.repeated_feature_entries;
        if (entries[i] != entries[i - 1]) out.values.back() += entries[i].second;
      } else {
        out.indices.push_back(entries[i].first);
        out.values.push_back(entries[i].second);
      }
    }
    out.offsets.push_back(std::ssize(out.indices));
  }
  return out;
}

SparseMatrix compressed(const DenseView& matrix) {
  SparseMatrix out{.cols = matrix.cols};
  for (int64_t row = 0; row < matrix.rows; ++row) {
    for (int32_t col = 0; col < matrix.cols; ++col) {
      const float value = matrix.values[row * matrix.cols + col];
      if (value == 0) continue;
      out.indices.push_back(col);
      out.values.push_back(value);
    }
    out.offsets.push_back(std::ssize(out.indices));
  }
  return out;
}

DenseMatrix expanded(const SparseMatrix& matrix) {
  DenseMatrix out{matrix.rows(), matrix.cols, std::vector<float>(matrix.rows() * matrix.cols)};
  for (int64_t row = 0; row < out.rows; ++row) {
    for (int64_t e = matrix.offsets[row]; e < matrix.offsets[row + 1]; ++e) out.values[row * out.cols + matrix.indices[e]] = matrix.values[e];
  }
  return out;
}

bool mostly_zero(int64_t nonzeros, int64_t rows, int64_t cols) { return nonzeros < rows * cols / 2; }

// A matrix that is mostly zero is held sparse and any other dense, however it came.
std::variant<SparseMatrix, DenseMatrix> natural_form(const FeatureView& features, InputCounts& counts) {
  if (const auto* dense = std::get_if<DenseView>(&features)) {
    const int64_t nonzeros = std::ssize(dense->values) - std::ranges::count(dense->values, 0.0F);
    if (mostly_zero(nonzeros, dense->rows, dense->cols)) return compressed(*dense);
    return DenseMatrix{dense->rows, dense->cols, {dense->values.begin(), dense->values.end()}};
  }
  SparseMatrix sparse = canonical(std::get<SparseView>(features), counts);
  if (mostly_zero(std::ssize(sparse.values), sparse.rows(), sparse.cols)) return sparse;
  return expanded(sparse);
}

std::span<float> row_values(SparseMatrix& matrix, int64_t row) {
  return std::span(matrix.values).subspan(matrix.offsets[row], matrix.offsets[row + 1] - matrix.offsets[row]);
}
std::span<float> row_values(DenseMatrix& matrix, int64_t row) {
  return std::span(matrix.values).subspan(row * matrix.cols, matrix.cols);
}

double squared_length(std::span<const float> values) {
  return std::transform_reduce(values.begin(), values.end(), 0.0, std::plus{}, [](double x) { return x * x; });
}

void multiply(std::span<float> values, double factor) {
  for (float& value : values) value = static_cast<float>(value * factor);
}

void weigh(SparseMatrix& matrix) {
  std::vector<double> weights(matrix.cols);
  for (const int32_t col : matrix.indices) ++weights[col];
  for (double& weight : weights) weight = 1 + std::log((1.0 + static_cast<double>(matrix.rows())) / (1 + weight));
  for (int64_t row = 0; row < matrix.rows(); ++row) {
    const std::span<float> values = row_values(matrix, row);
    if (values.empty()) continue;
    multiply(values, 1 / std::sqrt(squared_length(values)));  // First, so that the weights cannot overflow.
    for (size_t i = 0; i < values.size(); ++i) values[i] *= static_cast<float>(weights[matrix.indices[matrix.offsets[row] + i]]);
    multiply(values, 1 / std::sqrt(squared_length(values)));
  }
}

void weigh(DenseMatrix& matrix) {
  // Sums of differences from the first row lose nothing to a large offset.
  const std::vector<double> origin(matrix.values.begin(), matrix.values.begin() + matrix.cols);
  std::vector<double> means(matrix.cols);
  std::vector<double> scales(matrix.cols);
  for (int64_t row = 0; row < matrix.rows; ++row) {
    for (int64_t col = 0; col < matrix.cols; ++col) {
      const double difference = matrix.values[row * matrix.cols + col] - origin[col];
      means[col] += difference;
      scales[col] += difference * difference;
    }
  }
  for (int64_t col = 0; col < matrix.cols; ++col) {
    const double shift = means[col] / static_cast<double>(matrix.rows);
    const double variance = scales[col] / static_cast<double>(matrix.rows) - shift * shift;
    means[col] = origin[col] + shift;
    scales[col] = variance > 0 ? 1 / std::sqrt(variance) : 0;
  }
#pragma omp parallel for if (std::ssize(matrix.values) > kParallelItems)
  for (int64_t row = 0; row < matrix.rows; ++row) {
    const std::span<float> values = row_values(matrix, row);
    for (int64_t col = 0; col < matrix.cols; ++col) values[col] = static_cast<float>((values[col] - means[col]) * scales[col]);
  }
}

}  // namespace

PreparedFeatures prepare(const FeatureView& features, Preparation preparation, InputCounts& counts) {
  PreparedFeatures prepared{natural_form(features, counts)};
  std::visit(
      [&](auto& matrix) {
        const int64_t rows = matrix.view().rows;
        counts.features = matrix.cols;
        for (int64_t row = 0; row < rows; ++row) {
          counts.empty_feature_rows += std::ranges::all_of(row_values(matrix, row), [](float x) { return x == 0; }) ? 1 : 0;
        }
        if (preparation == Preparation::none) return;
        if (preparation == Preparation::full) weigh(matrix);
        const double length = std::sqrt(squared_length(matrix.values) / static_cast<double>(rows));
        if (length == 0) return;
        multiply(matrix.values, kRowLength / length);
        if (preparation == Preparation::scale) prepared.unit = length / kRowLength;
      },
      prepared.matrix);
  return prepared;
}

SparseMatrix transpose(const SparseMatrix& matrix) {
  SparseMatrix out{matrix.rows(), std::vector<int64_t>(matrix.cols + 1), std::vector<int32_t>(matrix.indices.size()),
                   std::vector<float>(matrix.values.size())};
  for (const int32_t col : matrix.indices) ++out.offsets[col + 1];
  std::partial_sum(out.offsets.begin(), out.offsets.end(), out.offsets.begin());
  std::vector<int64_t> next = out.offsets;
  for (int32_t row = 0; row < matrix.rows(); ++row) {
    for (int64_t e = matrix.offsets[row]; e < matrix.offsets[row + 1]; ++e) {
      const int64_t at = next[matrix.indices[e]]++;
      out.indices[at] = row;
      out.values[at] = matrix.values[e];
    }
  }
  return out;
}

}  // namespace smoothcut
