// Puts the graph, the features and the labels on one list of nodes.
#pragma once

#include "host/io/parts.hpp"

namespace smoothcut::io {

struct Nodes {
  int64_t count = 0;
  IdList ids;                   ///< Empty if the nodes are rows.
  std::optional<int> base;      ///< The number of the first row, if anything has fixed it.
  int64_t ordered = 0;          ///< This many at the start are in the order of a file's rows.
  std::vector<int32_t> of_row;  ///< If the graph is a matrix whose rows have moved: the node of each.
};

struct Joined {
  Nodes nodes;
  Matrix adjacency;
  Matrix features;
};

/// The nodes are the feature rows, and then those that only the graph names.
Joined join(GraphPart graph, const std::optional<FeaturePart>& features, Reading& reading);

/// Where labels came from, which tells whose order they are in if they have no ids.
enum class LabelOrigin : std::uint8_t { graph, features, own_file };

struct NodeLabels {
  std::vector<int32_t> classes;    ///< From 0, or -1.
  std::vector<std::string> names;  ///< Empty if the classes were these same numbers.
};

/// Labels never add a node, so that they cannot change the clusters. `what` is "labels" or "clusters".
NodeLabels join_labels(const LabelPart& labels, LabelOrigin origin, const Nodes& nodes, const std::string& what,
                       Reading& reading);

/// Fills `nodes` and `first_node`.
void name_nodes(Names& names, const Nodes& nodes, const IdTable& ids);

}  // namespace smoothcut::io
