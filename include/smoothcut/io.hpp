// Files. These functions are in the target smoothcut::io.
#pragma once

#include <filesystem>
#include <ostream>

#include "smoothcut/data.hpp"

namespace smoothcut {

/// Reads a gnn-benchmark .npz: `adj_*` in compressed rows, `attr_*` likewise or a dense `attr_matrix`, and perhaps
/// `labels`. Throws InputError, naming the file and the cause.
Dataset read_dataset(const std::filesystem::path& path);

/// Writes what `read_dataset` reads. The file appears whole or not at all.
void write_dataset(const std::filesystem::path& path, const Dataset& dataset);

/// Writes NumPy's .npy format.
void write_npy(std::ostream& out, const DenseView& matrix);

}  // namespace smoothcut
