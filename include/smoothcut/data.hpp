// The arrays that go in. Views own nothing, and the library never writes through them.
#pragma once

#include <cstdint>
#include <span>
#include <variant>
#include <vector>

namespace smoothcut {

/// Compressed sparse rows, as in SciPy. A row's entries may come in any order.
struct SparseView {
  std::int64_t rows = 0;
  std::int64_t cols = 0;
  std::span<const std::int64_t> offsets;  ///< rows + 1 of them, from 0.
  std::span<const std::int32_t> indices;
  std::span<const float> values;  ///< Those of an adjacency may be left out, and are then all 1.
  bool on_device = false;         ///< Whether the arrays are in the memory of the GPU that they are passed to.
};

/// Rows that lie side by side.
struct DenseView {
  std::int64_t rows = 0;
  std::int64_t cols = 0;
  std::span<const float> values;
  bool on_device = false;
  /// Set this only if the values lie in a read-only mapping of a file. Their pages are then given up after each use.
  bool mapped = false;
};

using FeatureView = std::variant<SparseView, DenseView>;

struct SparseMatrix {
  std::int64_t cols = 0;
  std::vector<std::int64_t> offsets{0};
  std::vector<std::int32_t> indices;
  std::vector<float> values;

  std::int64_t rows() const { return std::ssize(offsets) - 1; }
  SparseView view() const { return {rows(), cols, offsets, indices, values}; }
};

struct DenseMatrix {
  std::int64_t rows = 0;
  std::int64_t cols = 0;
  std::vector<float> values;

  DenseView view() const { return {rows, cols, values}; }
};

/// A graph with its features, as read from a file or generated.
struct Dataset {
  SparseMatrix adjacency;
  std::variant<SparseMatrix, DenseMatrix> features;
  /// Empty, or one class for each node, where -1 means unlabelled. No fit ever sees them.
  std::vector<std::int32_t> labels;

  FeatureView feature_view() const {
    return std::visit([](const auto& matrix) -> FeatureView { return matrix.view(); }, features);
  }
};

}  // namespace smoothcut
