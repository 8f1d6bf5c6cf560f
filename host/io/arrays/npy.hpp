// NumPy's .npy format, versions 1 to 3. Numbers and text are read; pickles never are.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <ostream>
#include <span>
#include <string>
#include <vector>

#include "host/io/file.hpp"

namespace smoothcut::io {

/// A stream of known length. `read` fills the whole span or throws.
struct ByteSource {
  std::string name;
  std::int64_t size = 0;
  std::function<void(std::span<char>)> read;
  const char* end = nullptr;  ///< Just past its last byte, if all are in memory that `owner` keeps.
  Owner owner;
};

ByteSource source_in_memory(std::string name, std::string_view bytes, Owner owner);

/// An array whose values are yet to be read, which can be done once.
struct StoredArray {
  std::string type;  ///< NumPy's code, such as "f4" or "U12".
  bool big_endian = false;
  bool column_major = false;
  std::vector<std::int64_t> shape;
  ByteSource data;

  bool is_text() const { return type.starts_with('U') || type.starts_with('S'); }
};

/// A vector of that type, or one text.
template <class T>
StoredArray array_of(std::string type, std::vector<T> values, std::string name = "an attribute") {
  const auto held = std::make_shared<const std::vector<T>>(std::move(values));
  const std::string_view bytes(reinterpret_cast<const char*>(held->data()), held->size() * sizeof(T));
  const std::int64_t count = type[0] == 'S' ? 1 : std::ssize(*held);
  return {.type = std::move(type), .shape = {count}, .data = source_in_memory(std::move(name), bytes, held)};
}

bool is_npy(std::string_view bytes);
/// Reads the header.
StoredArray open_npy(ByteSource source);

template <class T>
struct Array {
  std::span<const T> values;  ///< Row-major, however they were stored.
  Owner owner;
};

/// Converts any boolean, integer or real type to T (float, double, int32_t or int64_t); values in memory that need no
/// change are not copied. Throws InputError for a shape that disagrees with the data's length, before allocating, and
/// for a value that an integer T cannot hold.
template <class T>
Array<T> read_values(const StoredArray& array);

/// The same conversion a piece at a time, in the order in which the values are stored.
void read_in_pieces(const StoredArray& array, const std::function<void(std::span<const std::int64_t>)>& take);

/// Text as UTF-8, or whole numbers as their digits.
std::vector<std::string> read_texts(const StoredArray& array);

/// The bytes before the values of a row-major array of T.
template <class T>
std::string npy_header(std::span<const std::int64_t> shape);

template <class T>
void write_array(std::ostream& out, std::span<const T> values, std::span<const std::int64_t> shape) {
  out << npy_header<T>(shape);
  // In pieces, as no page of a mapped array can be given up during one write.
  constexpr size_t kPiece = (size_t{1} << 20U) / sizeof(T);
  for (size_t at = 0; at < values.size() && out; at += kPiece) {
    out.write(reinterpret_cast<const char*>(&values[at]),
              static_cast<std::streamsize>(std::min(kPiece, values.size() - at) * sizeof(T)));
  }
}

}  // namespace smoothcut::io
