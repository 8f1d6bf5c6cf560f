#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "smoothcut/data.hpp"

namespace smoothcut {

/// A graph with planted clusters of unequal size, power-law degrees and shuffled ids.
struct GeneratorOptions {
  std::int64_t nodes = 5000;
  std::optional<std::int64_t> edges;  ///< Distinct pairs; by default five for each node.
  int features = 128;
  int clusters = 5;
  double inside = 0.8;           ///< The share of edges drawn within a cluster.
  double size_ratio = 3;         ///< Of the largest cluster to the smallest.
  double degree_exponent = 2.5;  ///< Of the power law.
  /// If positive, features are counts of this many words for each node. Otherwise they are dense and signed.
  int words = 0;
  /// Dense: the deviation of each feature around its cluster's mean, whose length is about 1.
  /// Words: how many come from the whole vocabulary for each that comes from the cluster's own part.
  double noise = 0.7;
  std::uint64_t seed = 0;
};

/// The sizes of "arxiv", "reddit" or "products" of the public benchmarks, with features that say little on their own.
/// Throws InputError for any other name.
GeneratorOptions shape_like(std::string_view name);

/// The same options give the same graph, whatever the thread count. Each edge is stored once.
Dataset generate(const GeneratorOptions& options);

}  // namespace smoothcut
