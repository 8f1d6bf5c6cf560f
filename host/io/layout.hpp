// Which columns or arrays hold coordinates and batches. Tables, files of arrays and the Python package share the rule.
#pragma once

#include <functional>

#include "host/io/parts.hpp"
#include "smoothcut/table.hpp"

namespace smoothcut::io {

/// A table's columns or a file's arrays. Only those that matter are ever read.
struct LayoutSource {
  struct Entry {
    std::string name;
    bool is_open = true;       ///< Whether nothing has given it a role, so that it would be a feature.
    bool may_be_batch = true;  ///< False if it is known to hold ids, labels or measures.
  };
  std::vector<Entry> entries;
  /// The entry that an option names. Throws InputError if there is none.
  std::function<size_t(const Given&)> require;
  /// One column for each, or one for each of an array's own.
  std::function<std::vector<Column>(std::span<const size_t>)> read;
  char decimal = '.';
};

enum class LayoutRole : std::uint8_t { none, coordinate, batch, other_coordinate };

struct LayoutChoice {
  LayoutPart part;
  std::vector<LayoutRole> roles;  ///< For each entry. Only those with none can be features.
};

/// Reads what --coordinates and --batch name. Throws InputError, naming the option that settles it, if other entries
/// look like coordinates or like samples, and it matters for lack of a graph.
LayoutChoice read_layout(const LayoutSource& source, Reading& reading);

/// Whether an option's list is just "none".
bool says_none(std::span<const std::string> names);

}  // namespace smoothcut::io
