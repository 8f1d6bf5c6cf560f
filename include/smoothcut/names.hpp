#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace smoothcut {

/// What the user calls the nodes, features and classes, as UTF-8. An empty list stands for numbers.
struct Names {
  std::vector<std::string> nodes;
  std::vector<std::string> features;
  std::vector<std::string> classes;
  std::int64_t first_node = 0;  ///< The number of the first node, if they have no names.
  /// Whether the input calls them by those numbers, which otherwise only count its rows.
  bool numbers_are_ids = false;
  /// What people call the first nodes, from a column such as `name`. They need not differ, and may be empty.
  std::vector<std::string> captions;
  std::vector<std::string> batches;

  std::string node(std::int64_t index) const {
    return nodes.empty() ? std::to_string(first_node + index) : nodes[index];
  }
  std::string feature(std::int64_t index) const { return features.empty() ? std::to_string(index) : features[index]; }
  std::string class_name(std::int64_t index) const { return classes.empty() ? std::to_string(index) : classes[index]; }
};

}  // namespace smoothcut
