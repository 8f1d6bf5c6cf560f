// Files. These functions are in the target smoothcut::io.
#pragma once

#include <filesystem>
#include <memory>
#include <ostream>

#include "smoothcut/cluster.hpp"
#include "smoothcut/names.hpp"

namespace smoothcut {

/// A graph's files, and what they leave open.
struct Sources {
  std::filesystem::path graph;
};

/// What was read. Copies share the arrays.
struct Input {
  SparseView adjacency;
  FeatureView features;
  std::span<const std::int32_t> labels;  ///< Empty, or one class for each node, where -1 means unlabelled.
  Names names;
  Facts counts;                         ///< What was merged, filled in or ignored.
  std::vector<std::string> notes;       ///< What a user should know about that.
  std::shared_ptr<const void> storage;  ///< Keeps the views valid.
};

/// Throws InputError, naming the file and the cause.
Input read_input(const Sources& sources);

/// Reads a gnn-benchmark .npz: `adj_*` in compressed rows, `attr_*` likewise or a dense `attr_matrix`, and perhaps
/// `labels`. Throws InputError, naming the file and the cause.
Dataset read_dataset(const std::filesystem::path& path);

/// Writes what `read_dataset` reads. The file appears whole or not at all.
void write_dataset(const std::filesystem::path& path, const Dataset& dataset);

/// Writes NumPy's .npy format.
void write_npy(std::ostream& out, const DenseView& matrix);

}  // namespace smoothcut
