// How the nodes relate to one another, apart from their features.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "smoothcut/data.hpp"

namespace smoothcut {

enum class GraphOrigin : std::uint8_t { given, features, coordinates };

inline std::string_view name_of(GraphOrigin origin) {
  return origin == GraphOrigin::given ? "given" : origin == GraphOrigin::features ? "features" : "coordinates";
}

inline constexpr std::int32_t kMostBatches = 10'000;

/// Without an adjacency, the graph is that of the nearest neighbours in the coordinates, or else in the prepared
/// features. Coordinates and batches are in host memory.
struct Layout {
  std::optional<SparseView> adjacency;
  /// Empty, or two or three numbers for each node, side by side.
  std::span<const double> coordinates;
  /// Empty, or each node's sample, such as its slide, numbered from 0; -1 for a node without features. Coordinates
  /// link only nodes of one batch, and each batch's offset is taken out of the features.
  std::span<const std::int32_t> batches;

  GraphOrigin origin() const {
    return adjacency ? GraphOrigin::given : coordinates.empty() ? GraphOrigin::features : GraphOrigin::coordinates;
  }
};

/// What a fit made of its layout.
struct LayoutAccount {
  GraphOrigin origin = GraphOrigin::given;
  int neighbours = 0;  ///< That each node looked for; zero if the graph was given.
  int batches = 1;
  SparseMatrix edges;  ///< Unless the graph was given: each edge once, in the row of its lower end.
};

}  // namespace smoothcut
