// NumPy's .npz format: a zip archive of .npy files.
#pragma once

#include <zip.h>

#include <deque>
#include <filesystem>
#include <memory>

#include "host/io/npy.hpp"

namespace smoothcut {

using ZipArchive = std::unique_ptr<zip_t, decltype(&zip_discard)>;

class NpzReader {
 public:
  explicit NpzReader(const std::filesystem::path& path);

  std::vector<std::string> names() const;
  bool has(const std::string& name) const;
  template <class T>
  Array<T> read(const std::string& name) const {
    return read_npy<T>(open(name));
  }

 private:
  ByteSource open(const std::string& name) const;

  ZipArchive archive_;
  std::int64_t file_bytes_;
};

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

}  // namespace smoothcut
