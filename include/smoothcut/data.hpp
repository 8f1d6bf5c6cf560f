// The arrays that go in. Views own nothing, and the library never writes through them.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <variant>
#include <vector>

namespace smoothcut {

/// What a column of features, or a block of like columns, holds. docs/columns.md gives the treatment of each.
enum class Kind : std::uint8_t {
  number,
  amount,  ///< A number with a heavy tail.
  count,   ///< Several of them share a depth, as genes do.
  flag,
  category,  ///< A column of 0 and 1 for each level.
  date,
  text,    ///< A column for each word.
  vector,  ///< Columns that share one scale.
};

/// Neighbouring columns that are treated as one. Blocks of several kinds may stand between two parts of a whole, which
/// then have the same kind and name.
struct Block {
  std::string name;
  Kind kind = Kind::number;
  std::int64_t first = 0;
  std::int64_t width = 1;

  bool operator==(const Block&) const = default;
};

/// What is known of a feature matrix beyond its values. It lies in host memory.
struct FeatureDescription {
  /// All columns, from left to right. If there are none, they are found from the values.
  std::vector<Block> blocks;
  /// row * cols + column, ascending. A missing number holds its column's median. A missing category or text is all
  /// zeros, and is listed under its first column.
  std::vector<std::int64_t> missing_cells;
  /// The nodes that have no features, ascending. Their rows hold zeros, and their cells are not listed above.
  std::vector<std::int32_t> absent_rows;
};

/// Compressed sparse rows, as in SciPy. A row's entries may come in any order, and those for one place add up.
struct SparseView {
  std::int64_t rows = 0;
  std::int64_t cols = 0;
  std::span<const std::int64_t> offsets;  ///< rows + 1 of them, from 0.
  std::span<const std::int32_t> indices;
  std::span<const float> values;  ///< Those of an adjacency may be left out, and are then all 1.
  bool on_device = false;         ///< Whether the arrays are in the memory of the GPU that they are passed to.
  const FeatureDescription* description = nullptr;  ///< Only for features.
  /// Whether the entries only mark places, as in a list without weights. The values are then 1, and repeats count once.
  bool pattern = false;
  bool mapped = false;  ///< As in DenseView, for the indices and the values.
};

/// Rows that lie side by side.
struct DenseView {
  std::int64_t rows = 0;
  std::int64_t cols = 0;
  std::span<const float> values;
  bool on_device = false;
  /// Set this only if the values lie in a read-only mapping of a file. Their pages are then given up after each use.
  bool mapped = false;
  const FeatureDescription* description = nullptr;
};

using FeatureView = std::variant<SparseView, DenseView>;

struct SparseMatrix {
  std::int64_t cols = 0;
  std::vector<std::int64_t> offsets{0};
  std::vector<std::int32_t> indices;
  std::vector<float> values;
  bool pattern = false;

  std::int64_t rows() const { return std::ssize(offsets) - 1; }
  SparseView view() const { return {rows(), cols, offsets, indices, values, false, nullptr, pattern}; }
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
