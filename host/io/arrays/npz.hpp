// NumPy's .npz format: a zip archive of .npy files.
#pragma once

#include <zip.h>

#include <deque>
#include <filesystem>
#include <memory>

#include "host/io/arrays/store.hpp"

namespace smoothcut::io {

using ZipArchive = std::unique_ptr<zip_t, decltype(&zip_discard)>;

ArrayStore open_npz(const File& file);

/// Nothing appears at the path until `commit`.
class NpzWriter {
 public:
  explicit NpzWriter(const std::filesystem::path& path);

  template <class T>
  void add(const std::string& name, const std::vector<T>& values, std::vector<std::int64_t> shape = {}) {
    if (shape.empty()) shape = {std::ssize(values)};
    add_file(name,
             npy_header<T>(shape).append(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)));
  }
  void commit();

 private:
  void add_file(const std::string& name, std::string bytes);

  std::deque<std::string> contents_;  // The archive reads them when it is closed.
  ZipArchive archive_;
};

}  // namespace smoothcut::io
