// How the readers reach HDF5. It is in the module that matio has brought it into.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace smoothcut::hdf5 {

/// A group or a data set.
struct Entry {
  bool is_group = false;
  /// NumPy's code for the values as they are read, "O" for text, or nothing if they cannot be read.
  std::string type;
  std::vector<std::int64_t> shape;
  /// Those of text, and those of whole numbers as their digits.
  std::map<std::string, std::vector<std::string>> attributes;
};

/// Each call gives the reason for its failure, or nothing.
class Reader {
 public:
  Reader() = default;
  Reader(const Reader&) = delete;
  Reader& operator=(const Reader&) = delete;
  virtual ~Reader() = default;

  /// Opens the file, or these bytes if there is no path, and lists it. Links to other files are not followed.
  virtual std::string open(const std::string& path, std::string_view bytes, std::map<std::string, Entry>& entries) = 0;
  /// `values` has room for all, row by row.
  virtual std::string read(const std::string& name, std::span<char> values) = 0;
  virtual std::string read(const std::string& name, std::vector<std::string>& texts) = 0;
};

struct Module {
  const char* version;
  /// It reads no array of text that has more bytes.
  std::unique_ptr<Reader> (*make_reader)(std::size_t most_bytes);
};

inline constexpr const char* kModuleSymbol = "smoothcut_hdf5_module";

}  // namespace smoothcut::hdf5

extern "C" [[gnu::visibility("default")]] const smoothcut::hdf5::Module* smoothcut_hdf5_module();
