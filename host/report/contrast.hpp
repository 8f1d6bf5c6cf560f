// Whether, and how much, a part of the nodes differs from the rest in one column.
#pragma once

#include "host/report/parts.hpp"
#include "smoothcut/profiles.hpp"

namespace smoothcut {

/// Some sampled rows, and the nodes that they stand for.
struct Extent {
  double rows = 0;
  double weight = 0;

  void add(double row_weight) {
    rows += 1;
    weight += row_weight;
  }
};

/// Weighted sums.
struct Moments {
  double sum = 0;
  double squares = 0;

  void add(double value, double weight) {
    sum += weight * value;
    squares += weight * value * value;
  }
};

/// Cohen's d between a part and the rest of all. It is 0 if it is small, or if chance could give it in one of so many
/// columns.
double strength_of(const Moments& part, const Extent& part_extent, const Moments& all, const Extent& all_extent,
                   int64_t columns);

/// A sampled row's value in a column that stands alone.
struct RowValue {
  float value;
  int32_t part;
};

/// Gives a trait to each part whose ranks stand out. `weights` has the nodes that a row of each part stands for.
/// `pattern` has the feature, and the measure that suits it; where medians do not show the difference, means do.
void add_ranked_traits(std::vector<RowValue> values, std::span<const double> weights, const Trait& pattern,
                       int64_t columns, std::span<std::vector<Trait>> traits);

}  // namespace smoothcut
