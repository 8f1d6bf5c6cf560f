// The sample of the embedding, made small enough to travel in the page, which draws the map from it.
#pragma once

#include <string>
#include <vector>

#include "smoothcut/cluster.hpp"

namespace smoothcut {

/// Centred rows of at most 128 columns. Wider ones are folded with random signs, which keeps distances in expectation.
DenseMatrix sketch_of(const DenseMatrix& points);

/// For each cluster, its sampled nodes, by their cosine with its mean. The least distance would
/// favour short rows, such as those of nodes with hardly any features.
std::vector<std::vector<int32_t>> central_nodes(const Run& run, std::span<const int32_t> nodes,
                                                const DenseMatrix& sketch);

/// A value is its row's scale times a number from -1 to 1, written in base 91 with the characters from '#'.
struct PackedRows {
  int digits = 0;
  std::vector<float> scales;
  std::string text;
};

PackedRows pack(const DenseMatrix& sketch);

inline constexpr int kPackingBase = 91;
/// Appends a whole number from 0, in one or two of those digits.
inline void append_digits(std::string& text, int64_t level, int digits) {
  if (digits == 2) text += static_cast<char>('#' + level / kPackingBase);
  text += static_cast<char>('#' + level % kPackingBase);
}

}  // namespace smoothcut
