// Coordinates and batches among a caller's own columns, by the readers' rule. These functions are in the target
// smoothcut::io.
#pragma once

#include <functional>

#include "smoothcut/io.hpp"

namespace smoothcut {

struct PlaceColumns {
  struct Entry {
    std::string name;
    bool is_open = true;  ///< Whether it has no other role yet.
    bool may_be_batch = true;
  };

  std::vector<Entry> entries;
  std::function<Column(std::size_t)> read;  ///< It is asked only for the entries that matter.
  std::vector<std::string> coordinates;     ///< These two are as in Sources.
  std::vector<std::string> batch;
  bool has_edges = false;
  bool edges_are_spatial = false;
};

struct Places {
  std::vector<double> coordinates;  ///< These two are as in Layout.
  std::vector<std::int32_t> batches;
  std::vector<int> roles;  ///< For each entry; 0 if it is neither.
  Facts counts;
  std::vector<std::string> notes;
  std::vector<std::string> batch_names;
};

/// Throws InputError where the columns leave a doubt that an option must settle.
Places find_places(const PlaceColumns& columns);

/// Whether a column of this name tells samples apart, such as slides.
bool names_a_sample(std::string_view column);

}  // namespace smoothcut
