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

// Standard scores are clipped here, so that outliers do not take clusters.
constexpr double kOutlier = 5;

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
    for (int64_t e = matrix.offsets[row]; e < matrix.offsets[row + 1]; ++e)
      out.values[row * out.cols + matrix.indices[e]] = matrix.values[e];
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

bool are_words(const SparseMatrix& matrix) { return !matrix.values.empty() && std::ranges::min(matrix.values) > 0; }
bool are_words(const DenseMatrix& /*matrix*/) { return false; }

template <class Visit>
void for_each_entry(SparseMatrix& matrix, const Visit& visit) {
  for (size_t e = 0; e < matrix.values.size(); ++e) visit(matrix.indices[e], matrix.values[e]);
}
template <class Visit>
void for_each_entry(DenseMatrix& matrix, const Visit& visit) {
  for (int64_t row = 0; row < matrix.rows; ++row) {
    for (int64_t col = 0; col < matrix.cols; ++col) visit(col, matrix.values[row * matrix.cols + col]);
  }
}

template <class Matrix>
void measure_columns(Matrix& matrix, FeatureStatistics& statistics) {
  statistics.sums = statistics.uses = statistics.variances = std::vector<double>(matrix.cols);
  for_each_entry(matrix, [&](int64_t col, double value) {
    statistics.sums[col] += value;
    statistics.uses[col] += 1;
    statistics.variances[col] += value * value;
  });
  const auto rows = static_cast<double>(matrix.view().rows);
  for (int64_t col = 0; col < matrix.cols; ++col) {
    statistics.variances[col] =
        std::max(0.0, statistics.variances[col] / rows - std::pow(statistics.sums[col] / rows, 2));
  }
}

float clipped(double standard_score) { return static_cast<float>(std::clamp(standard_score, -kOutlier, kOutlier)); }

void weigh(SparseMatrix& matrix) {
  const bool words = are_words(matrix);
  if (words) for_each_entry(matrix, [](int64_t, float& value) { value = std::sqrt(value); });  // Tames large counts.
  FeatureStatistics columns;
  measure_columns(matrix, columns);
  if (!words) {  // Centring would fill the matrix, and zero is its typical value already.
    for_each_entry(matrix, [&](int64_t col, float& value) {
      value = columns.variances[col] > 0 ? clipped(value / std::sqrt(columns.variances[col])) : 0;
    });
    return;
  }
  // A word's mean value where it occurs is its unit, or an earlier idf.
  std::vector<double> weights(matrix.cols);
  for (int64_t col = 0; col < matrix.cols; ++col) {
    const double idf = 1 + std::log((1.0 + static_cast<double>(matrix.rows())) / (1 + columns.uses[col]));
    weights[col] = columns.uses[col] > 0 ? idf * columns.uses[col] / columns.sums[col] : 0;
  }
  for_each_entry(matrix, [&](int64_t col, float& value) { value = static_cast<float>(value * weights[col]); });
  for (int64_t row = 0; row < matrix.rows(); ++row) {
    const std::span<float> values = row_values(matrix, row);
    if (const double square = squared_length(values); square > 0) multiply(values, 1 / std::sqrt(square));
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
    for (int64_t col = 0; col < matrix.cols; ++col) values[col] = clipped((values[col] - means[col]) * scales[col]);
  }
}

}  // namespace

PreparedFeatures prepare(const FeatureView& features, Preparation preparation, InputCounts& counts) {
  PreparedFeatures prepared{natural_form(features, counts)};
  std::visit(
      [&](auto& matrix) {
        const int64_t rows = matrix.view().rows;
        counts.features = matrix.cols;
        FeatureStatistics& statistics = prepared.statistics;
        for (int64_t row = 0; row < rows; ++row) {
          statistics.described.push_back(std::ranges::any_of(row_values(matrix, row), [](float x) { return x != 0; }));
        }
        counts.empty_feature_rows = std::ranges::count(statistics.described, false);
        if (preparation == Preparation::binary)
          std::ranges::replace_if(matrix.values, [](float x) { return x != 0; }, 1.0F);
        if (preparation == Preparation::none || preparation == Preparation::binary) return;
        statistics.are_words = are_words(matrix);
        if (preparation == Preparation::full) weigh(matrix);
        if (const double length = std::sqrt(squared_length(matrix.values) / static_cast<double>(rows)); length > 0) {
          multiply(matrix.values, kRowLength / length);
          if (preparation == Preparation::scale) prepared.unit = length / kRowLength;
        }
        if (preparation != Preparation::full) return;
        measure_columns(matrix, statistics);
        for (int64_t row = 0; statistics.are_words && row < rows; ++row) {
          const std::span<float> values = row_values(matrix, row);
          statistics.row_sums.push_back(std::accumulate(values.begin(), values.end(), 0.0F));
        }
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
