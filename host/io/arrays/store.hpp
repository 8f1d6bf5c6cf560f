// Named arrays: an .npz file, a MATLAB file, a folder of .npy files, or one .npy file.
#pragma once

#include "host/io/arrays/npy.hpp"
#include "host/io/folder.hpp"
#include "host/io/parts.hpp"

namespace smoothcut::io {

/// A sparse matrix is there as SciPy saves it: as `data`, `indices`, `indptr` and so on, behind a common prefix.
struct ArrayStore {
  std::string format;
  std::vector<std::string> names;
  std::function<StoredArray(const std::string&)> open;

  std::optional<std::string> find(const std::string& name) const {
    return std::ranges::count(names, name) > 0 ? std::optional(name) : std::nullopt;
  }
  /// Throws InputError if there is no such array.
  StoredArray require(const std::string& name) const;
  /// The stored name of a part of a sparse matrix. The part may be in any case.
  std::optional<std::string> find_part(std::string_view prefix, std::string_view part) const;
  StoredArray require_part(const std::string& prefix, const std::string& part) const;
};

ArrayStore open_npy_file(const File& file);
ArrayStore open_npy_folder(const Folder& folder);
/// Versions 5 to 7.3.
ArrayStore open_matlab(const File& file);
/// Version 4, which has no signature.
ArrayStore open_matlab4(const File& file);

/// One array, or those of one sparse matrix.
struct Item {
  std::string name;
  std::optional<std::string> prefix;  ///< Of a sparse matrix's arrays.
};
std::vector<Item> items_of(const ArrayStore& store);
/// The one that an option names: exactly, or else in another case. Throws InputError unless there is just one.
const Item& item_named(const std::vector<Item>& items, const Given& given);
/// The first few, for a message.
std::string names_of(const std::vector<Item>& items);

/// A vector is one column.
Matrix read_matrix(const ArrayStore& store, const Item& item);

/// The graph, the features and the labels among a store's items, as far as a file in this role supplies them.
Parts read_arrays(const ArrayStore& store, Role role, Reading& reading);

/// A square matrix as a graph.
GraphPart graph_of(const Matrix& matrix);
/// One row or column of whole numbers, or a row for each node with at most one entry that is not zero.
LabelPart labels_of(const Matrix& matrix, IdTable& ids);

}  // namespace smoothcut::io
