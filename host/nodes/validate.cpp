#include "host/nodes/validate.hpp"

#include <algorithm>
#include <cmath>

#include "host/core/refuse.hpp"
#include "host/nodes/resident.hpp"
#include "host/nodes/sparse.hpp"
#include "kernels/cpu/cpu_backend.hpp"

namespace smoothcut {
namespace {

void check_extents(std::string_view name, int64_t rows, int64_t cols) {
  if (rows < 0 || cols < 0 || rows > kMaxExtent || cols > kMaxExtent) {
    refuse("the {} is {} x {}, and each side must be from 0 to {}", name, rows, cols, kMaxExtent);
  }
}

[[noreturn]] void refuse_value(std::string_view name, float value, int64_t row, int64_t col) {
  if (std::isfinite(value)) refuse("the edge from node {} to node {} has the negative weight {}", row, col, value);
  refuse("the {} holds {} at row {}, column {}", name, std::isnan(value) ? "NaN" : "an infinite value", row, col);
}

// The values of an adjacency may be left out, and cannot be negative.
void check(const Readers& readers, std::string_view name, const SparseView& matrix, int64_t before,
           bool is_adjacency = false) {
  check_extents(name, matrix.rows, matrix.cols);
  const int64_t entries = std::ssize(matrix.indices);
  if (std::ssize(matrix.offsets) != matrix.rows + 1) {
    refuse("the {} has {} rows but {} row offsets, not {}", name, matrix.rows, matrix.offsets.size(), matrix.rows + 1);
  }
  if (std::ssize(matrix.values) != entries && (!is_adjacency || !matrix.values.empty())) {
    refuse("the {} has {} indices but {} values", name, entries, matrix.values.size());
  }
  Backend* const reader = readers.of(matrix.on_device);
  if (reader == nullptr) return;
  const auto at = [&]<class T>(std::span<const T> items, int64_t i) {
    return download(*reader, items.data() + i, 1).front();
  };
  const auto row_of = [&](int64_t entry) {
    const std::vector<int64_t> offsets = download(*reader, matrix.offsets.data(), matrix.rows + 1);
    return before + std::ranges::upper_bound(offsets, entry) - offsets.begin() - 1;
  };

  if (at(matrix.offsets, 0) != 0 || at(matrix.offsets, matrix.rows) != entries ||
      find_first(*reader, matrix.rows, ops::FallingOffset{matrix.offsets.data()}) >= 0) {
    refuse("the row offsets of the {} do not rise from 0 to its {} entries", name, entries);
  }
  const ops::OutOfRange<int32_t> bad_column{matrix.indices.data(), 0, static_cast<int32_t>(matrix.cols - 1)};
  if (const int64_t e = find_first(*reader, entries, bad_column); e >= 0) {
    refuse("row {} of the {} names column {}, but it has {} columns", row_of(e), name, at(matrix.indices, e),
           matrix.cols);
  }
  const ops::OutOfRange<float> bad_value{matrix.values.data(), is_adjacency ? 0 : -kLargestFloat, kLargestFloat};
  if (const int64_t e = find_first(*reader, std::ssize(matrix.values), bad_value); e >= 0) {
    refuse_value(name, at(matrix.values, e), row_of(e), at(matrix.indices, e));
  }
}

void check(const Readers& readers, std::string_view name, const DenseView& matrix, int64_t before) {
  check_extents(name, matrix.rows, matrix.cols);
  if (std::ssize(matrix.values) != matrix.rows * matrix.cols) {
    refuse("the {} is {} x {} but has {} values", name, matrix.rows, matrix.cols, matrix.values.size());
  }
  Backend* const reader = readers.of(matrix.on_device);
  if (reader == nullptr) return;
  for_each_block(*reader, matrix, [&](int64_t first, ConstMatrix block) {
    const int64_t e =
        find_first(*reader, block.rows * block.cols, ops::OutOfRange<float>{block.data, -kLargestFloat, kLargestFloat});
    if (e >= 0)
      refuse_value(name, download(*reader, block.data + e, 1).front(), before + first + e / block.cols, e % block.cols);
  });
}

template <class T>
bool ascend_below(const std::vector<T>& items, int64_t end) {
  return std::ranges::adjacent_find(items, std::greater_equal{}) == items.end() &&
         (items.empty() || (items.front() >= 0 && items.back() < end));
}

void check_features(const FeatureView& features, Backend* device, int64_t before) {
  const Readers readers(device);
  std::visit([&](const auto& matrix) { check(readers, "feature matrix", matrix, before); }, features);
  validate(description_of(features), rows_of(features), cols_of(features));
}

}  // namespace

void validate(const FeatureDescription& description, int64_t rows, int64_t cols) {
  int64_t next = 0;
  for (const Block& block : description.blocks) {
    if (block.first != next || block.width < 1 || block.width > cols - next || block.kind > Kind::vector)
      refuse("the blocks of the feature matrix do not follow one another, at column {} of {}", next, cols);
    next += block.width;
  }
  if (next > 0 && next < cols) refuse("the blocks of the feature matrix cover {} of its {} columns", next, cols);
  if (!ascend_below(description.absent_rows, rows) || !ascend_below(description.missing_cells, rows * cols))
    refuse("the absent rows and missing cells of the feature matrix must lie in it, and ascend");
}

const FeatureDescription& description_of(const FeatureView& features) {
  static const FeatureDescription unknown;
  const FeatureDescription* description = std::visit([](const auto& matrix) { return matrix.description; }, features);
  return description == nullptr ? unknown : *description;
}

int64_t rows_of(const FeatureView& features) {
  return std::visit([](const auto& matrix) { return matrix.rows; }, features);
}

int64_t cols_of(const FeatureView& features) {
  return std::visit([](const auto& matrix) { return matrix.cols; }, features);
}

Readers::Readers(Backend* device) : device_(device), host_(cpu::make_backend(0, 0)) {}
Readers::~Readers() = default;

Backend* Readers::of(bool on_device) const {
  if (!on_device) return host_.get();
  if (device_ != nullptr && device_->traits().shares_host_memory) refuse("arrays on a GPU cannot be used on the CPU");
  return device_;
}

void validate(const SparseView& adjacency, const FeatureView& features, Backend* device) {
  validate_block(adjacency, features, device, 0, adjacency.rows);
}

void validate_block(const SparseView& adjacency, const FeatureView& features, Backend* device, int64_t first,
                    int64_t nodes) {
  if (nodes != adjacency.cols) refuse("the adjacency matrix is {} x {}, and must be square", nodes, adjacency.cols);
  if (rows_of(features) != adjacency.rows) {
    refuse("the graph has {} nodes but the feature matrix has {} rows", adjacency.rows, rows_of(features));
  }
  check(Readers(device), "adjacency matrix", adjacency, first, true);
  check_features(features, device, first);
}

void validate_features(const FeatureView& features, Backend* device) { check_features(features, device, 0); }

void validate(const DenseView& points, Backend* device) { check(Readers(device), "matrix of points", points, 0); }

}  // namespace smoothcut
