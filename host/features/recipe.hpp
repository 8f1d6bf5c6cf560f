// What preparation learns. It is a plain value in host memory, so it can be saved, and applied to other rows.
#pragma once

#include "host/features/raw.hpp"
#include "smoothcut/options.hpp"

namespace smoothcut {

struct Recipe {
  std::vector<Block> blocks;
  ColumnRules rules;
  bool dense = false;  ///< How the result is stored.
  /// Whether a row of zeros is a node without features, as it is among words but not among numbers.
  bool empty_rows_are_absent = true;
  double unit = 1;  ///< With Preparation::scale, the factor that gives the user's values back.
};

/// A matrix that is mostly zero is held sparse and any other dense, however it came.
inline bool is_mostly_zero(int64_t nonzeros, int64_t rows, int64_t cols) { return nonzeros < rows * cols / 2; }

/// Except that the full preparation holds so few columns dense, unless they are words.
inline constexpr int64_t kFewColumns = 32;

/// Arranges `raw`, which holds `features`, as the recipe needs it.
Recipe fit_recipe(Backend& backend, const FeatureView& features, RawFeatures& raw, Preparation how);

/// The same for rows that it was not fitted on.
void arrange_for(const Recipe& recipe, RawFeatures& raw);

}  // namespace smoothcut
