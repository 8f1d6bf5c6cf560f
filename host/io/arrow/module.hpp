// How the readers reach Apache Arrow, which is large and optional, and so is loaded on demand.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "smoothcut/table.hpp"

namespace smoothcut::columnar {

struct Request {
  std::span<const std::string_view> files;  ///< Parts of one table. They must outlive what is read from them.
  int threads = 1;
  std::size_t most_bytes = 0;
};

/// Each gives the reason for its failure, or nothing.
struct Module {
  const char* version;
  /// Fills an ArrowArrayStream, whose arrays lie in `memory`.
  std::string (*read)(const Request& request, void* stream, std::shared_ptr<const void>& memory);
  /// For columns of integers, floats and texts.
  std::string (*write_parquet)(const Table& table, std::string& bytes);
};

inline constexpr const char* kModuleFile = "libsmoothcut_arrow.so";
inline constexpr const char* kModuleSymbol = "smoothcut_arrow_module";

}  // namespace smoothcut::columnar

extern "C" [[gnu::visibility("default")]] const smoothcut::columnar::Module* smoothcut_arrow_module();
