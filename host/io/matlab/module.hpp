// How the readers reach matio. It brings in HDF5 and some thirty other libraries, so it is loaded on demand.
#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace smoothcut::matlab {

/// A real matrix, column by column.
struct Variable {
  std::string problem;  ///< Why it could not be read; the rest is then empty.
  std::string type;     ///< NumPy's code for its values.
  std::int64_t rows = 0;
  std::int64_t cols = 0;
  std::string_view values;
  std::span<const std::uint32_t> row_indices;  ///< These two if it is sparse.
  std::span<const std::uint32_t> column_offsets;
  std::shared_ptr<const void> owner;
};

struct Listing {
  struct Entry {
    std::string name;
    bool is_sparse = false;
  };
  std::string problem;
  std::vector<Entry> entries;
};

/// Neither matio nor HDF5 may be entered by two threads at once. The module's own functions hold this.
inline std::mutex entered;

struct Module {
  const char* version;
  Listing (*list)(const char* path);
  /// A dense matrix of more than `most_values` is not read.
  Variable (*read)(const char* path, const char* name, std::int64_t most_values);
};

inline constexpr const char* kModuleFile = "libsmoothcut_matlab.so";
inline constexpr const char* kModuleSymbol = "smoothcut_matlab_module";

}  // namespace smoothcut::matlab

extern "C" [[gnu::visibility("default")]] const smoothcut::matlab::Module* smoothcut_matlab_module();
