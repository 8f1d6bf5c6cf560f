// Finds the features in which some parts of the nodes differ from each other.
#pragma once

#include "host/report/contrast.hpp"
#include "smoothcut/profiles.hpp"

namespace smoothcut {

/// One rule ranks all kinds of column: Cohen's d between a part and the others together. It is taken of a lone number's
/// ranks, of the root of a count's or a word's share of its row, and of any other value as it is.
class TraitFinder {
 public:
  /// The features are in host memory, and outlive this. The diagnosis, if any, saves finding their kinds again.
  TraitFinder(const FeatureView& features, const Diagnosis* diagnosis);

  /// How many rows cost as much as reading so many values.
  int64_t rows_for(int64_t values) const;
  const Block& block_of(int64_t feature) const { return blocks_[block_of_[feature]]; }
  /// For each part, strongest first.
  std::vector<std::vector<Trait>> find(std::span<const Part> parts);

 private:
  struct Sums {
    Moments scores;
    double values = 0;
    double present = 0;
  };
  struct Cell {
    int32_t col;
    float value;
    float score;
  };
  /// Sums for the columns that some rows have.
  struct Totals {
    std::vector<Sums> sums;
    std::vector<int32_t> touched;

    void add(std::span<const Cell> cells, double weight);
    void clear();
  };

  template <class Visit>
  void for_each_row(const Part& part, const Visit& visit);
  void score_cells();
  void add_block_traits(std::vector<Trait>& traits, const Extent& inside, const Extent& all) const;
  void trim(std::vector<Trait>& traits) const;

  const FeatureView& features_;
  std::vector<Block> blocks_;
  std::vector<int32_t> block_of_;  ///< For each column.
  std::vector<int32_t> whole_of_;  ///< For each block: the first that is part of the same whole.
  std::vector<int32_t> lone_;      ///< The columns that stand alone.
  std::vector<int32_t> place_of_;  ///< For each column: its place among those, or -1.
  std::vector<Cell> cells_;        ///< The row in hand, without its zeros.
  std::vector<float> depths_;      ///< Of each whole, in that row.
  Totals all_;
  Totals inside_;
};

}  // namespace smoothcut
