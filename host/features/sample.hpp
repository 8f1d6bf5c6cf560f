// An even sample of rows, in host memory. Kinds and robust scales come from it, so their cost does not grow with the
// graph.
#pragma once

#include "smoothcut/data.hpp"

namespace smoothcut {

class Backend;

/// Which rows to draw, ascending, if so many columns hold numbers. None of them is absent.
std::vector<std::int32_t> rows_to_sample(std::int64_t rows, std::span<const std::int32_t> absent, std::int64_t width);

struct RowSample {
  /// A row for each column of the features: its values that are neither zero nor missing, under their places in the
  /// sample.
  SparseMatrix columns;
  std::vector<std::int32_t> missing;  ///< For each column.

  std::int64_t size() const { return columns.cols; }
};

/// `device` is needed only for features that are on it.
RowSample draw_sample(Backend* device, const FeatureView& features);

}  // namespace smoothcut
