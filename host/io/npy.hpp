// NumPy's .npy format, versions 1 to 3. Only numbers are read; pickles never are.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

namespace smoothcut {

/// A stream of known length. `read` fills the whole span or throws.
struct ByteSource {
  std::string name;
  std::int64_t size = 0;
  std::function<void(std::span<char>)> read;
};

template <class T>
struct Array {
  std::vector<std::int64_t> shape;
  std::vector<T> values;  ///< Row-major, however they were stored.
};

/// Converts any boolean, integer or real type to T (float, int32_t or int64_t). Throws InputError for a header that
/// disagrees with the stream's length, before allocating, and for a value that an integer T cannot hold.
template <class T>
Array<T> read_npy(const ByteSource& source);

/// The bytes before the values of a row-major array of T.
template <class T>
std::string npy_header(std::span<const std::int64_t> shape);

}  // namespace smoothcut
