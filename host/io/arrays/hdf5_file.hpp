// An HDF5 file's arrays, and its columns and sparse matrices as AnnData encodes them.
#pragma once

#include "host/io/arrays/store.hpp"
#include "host/io/matlab/hdf5.hpp"

namespace smoothcut::io {

inline bool is_hdf5(std::string_view bytes) { return bytes.starts_with("\x89HDF"); }

/// A name is a path from the top, such as obs/batch. Everything throws InputError for what is missing or damaged.
class Hdf5File {
 public:
  explicit Hdf5File(const File& file);

  bool has(const std::string& name) const { return entries_.contains(name); }
  bool is_group(const std::string& name) const { return entry(name).is_group; }
  /// Whether it is a column of categories, words or whole numbers.
  bool holds_levels(const std::string& name) const {
    return has(name + "/codes") || has(name + "/mask") ||
           (entry(name).shape.size() == 1 && entry(name).type.find_first_of("Oiu") == 0);
  }
  /// The names right inside a group, which need not exist.
  std::vector<std::string> children(const std::string& group) const;
  /// Empty if there is none.
  std::vector<std::string> attribute(const std::string& name, const std::string& key) const;

  /// The number of an array's values.
  int64_t checked_count(const std::string& name) const;
  StoredArray array(const std::string& name) const;
  /// Dense, or sparse in compressed rows or columns.
  Matrix matrix(const std::string& name) const;
  /// Numbers, text or categories, perhaps with a mask. A matrix gives vectors.
  Column column(const std::string& name) const;
  std::vector<std::string> texts(const std::string& name) const;

 private:
  const hdf5::Entry& entry(const std::string& name) const;
  Column levels(const std::string& codes, const std::string& categories) const;

  std::unique_ptr<hdf5::Reader> reader_;
  std::map<std::string, hdf5::Entry> entries_;
  size_t room_;
};

}  // namespace smoothcut::io
