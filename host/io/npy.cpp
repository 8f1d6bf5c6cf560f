#include "host/io/npy.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstring>
#include <limits>

#include "host/support.hpp"
#include "smoothcut/io.hpp"

namespace smoothcut {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr int64_t kLongestHeader = 65'536;

struct Header {
  std::string type;  // Such as "f4".
  bool big_endian = false;
  bool column_major = false;
  std::vector<int64_t> shape;
  int64_t data_bytes = 0;
};

// The text after 'key': in the header's dictionary, from its first character that is not a space.
std::string_view entry(std::string_view text, std::string_view key, const ByteSource& source) {
  const size_t colon = text.find(':', text.find(key));
  const size_t start = colon == std::string_view::npos ? colon : text.find_first_not_of(' ', colon + 1);
  if (start == std::string_view::npos) refuse("the header of {} has no {}", source.name, key);
  return text.substr(start);
}

Header read_header(const ByteSource& source) {
  int64_t left = source.size;
  const auto take = [&](int64_t count) {
    if (count > std::min(left, kLongestHeader)) refuse("{} is cut off inside its header", source.name);
    std::string bytes(count, '\0');
    source.read(bytes);
    left -= count;
    return bytes;
  };
  const std::string start = take(8);
  if (!start.starts_with(kMagic)) refuse("{} is not a NumPy array", source.name);
  const std::string length_bytes = take(start[6] == 1 ? 2 : 4);
  uint32_t length = 0;
  std::memcpy(&length, length_bytes.data(), length_bytes.size());
  const std::string text = take(length);

  Header header{.column_major = entry(text, "fortran_order", source).starts_with("True"), .data_bytes = left};
  std::string_view type = entry(text, "descr", source).substr(1);
  type = type.substr(0, type.find_first_of("'\""));
  header.big_endian = type.starts_with('>');
  header.type = type.substr(std::min<size_t>(1, type.size()));

  std::string_view shape = entry(text, "shape", source);
  shape = shape.substr(0, shape.find(')'));
  for (size_t at = 0; (at = shape.find_first_not_of("(, L", at)) != std::string_view::npos;) {
    int64_t extent = 0;
    const auto [end, error] = std::from_chars(shape.data() + at, shape.data() + shape.size(), extent);
    if (error != std::errc{} || extent < 0) refuse("the header of {} has a shape that cannot be read", source.name);
    header.shape.push_back(extent);
    at = end - shape.data();
  }
  return header;
}

template <class T, class Stored>
T convert(Stored stored, const ByteSource& source) {
  if constexpr (std::is_integral_v<T>) {
    bool fits = false;
    if constexpr (std::is_integral_v<Stored>) {
      fits = std::in_range<T>(stored);
    } else {
      const auto wide = static_cast<double>(stored);
      fits = wide == std::trunc(wide) && std::abs(wide) < static_cast<double>(std::numeric_limits<T>::max());
    }
    if (!fits) {
      refuse("{} holds {}, where a whole number up to {} is needed", source.name, static_cast<double>(stored),
             std::numeric_limits<T>::max());
    }
  }
  return static_cast<T>(stored);
}

template <class T, class Stored>
std::vector<T> read_values(const ByteSource& source, const Header& header) {
  constexpr int64_t kSize = sizeof(Stored);
  constexpr int64_t kChunk = 1 << 16;
  int64_t bytes = kSize;
  bool overflows = false;
  for (const int64_t extent : header.shape) overflows = __builtin_mul_overflow(bytes, extent, &bytes) || overflows;
  if (overflows || bytes != header.data_bytes) {
    refuse("{} has {} bytes of data, which does not match its shape ({})", source.name, header.data_bytes,
           fmt::join(header.shape, ", "));
  }
  std::vector<T> values;
  values.reserve(bytes / kSize);
  std::vector<Stored> chunk;
  while (std::ssize(values) < bytes / kSize) {
    chunk.resize(std::min(kChunk, bytes / kSize - std::ssize(values)));
    const std::span raw(reinterpret_cast<char*>(chunk.data()), chunk.size() * kSize);
    source.read(raw);
    for (size_t at = 0; header.big_endian && at < raw.size(); at += kSize) std::ranges::reverse(raw.subspan(at, kSize));
    values.resize(values.size() + chunk.size());
    std::ranges::transform(chunk, values.end() - std::ssize(chunk),
                           [&](Stored stored) { return convert<T>(stored, source); });
  }
  return values;
}

template <class T>
std::vector<T> read_any(const ByteSource& source, const Header& header) {
  const std::string& type = header.type;
  if (type == "b1" || type == "u1") return read_values<T, uint8_t>(source, header);
  if (type == "u2") return read_values<T, uint16_t>(source, header);
  if (type == "u4") return read_values<T, uint32_t>(source, header);
  if (type == "u8") return read_values<T, uint64_t>(source, header);
  if (type == "i1") return read_values<T, int8_t>(source, header);
  if (type == "i2") return read_values<T, int16_t>(source, header);
  if (type == "i4") return read_values<T, int32_t>(source, header);
  if (type == "i8") return read_values<T, int64_t>(source, header);
  if (type == "f2") return read_values<T, _Float16>(source, header);
  if (type == "f4") return read_values<T, float>(source, header);
  if (type == "f8") return read_values<T, double>(source, header);
  refuse("{} holds {}, not real numbers", source.name,
         type == "O"                                      ? "pickled objects"
         : type.starts_with('U') || type.starts_with('S') ? "text"
                                                          : "values of another kind");
}

}  // namespace

template <class T>
Array<T> read_npy(const ByteSource& source) {
  const Header header = read_header(source);
  if (header.shape.size() > 2)
    refuse("{} has {} dimensions, and at most 2 can be used", source.name, header.shape.size());
  Array<T> array{header.shape, read_any<T>(source, header)};
  if (header.column_major && header.shape.size() == 2) {
    const std::vector<T> columns = array.values;
    const int64_t cols = header.shape[1];
    for (int64_t i = 0; i < std::ssize(columns); ++i) array.values[i] = columns[i % cols * header.shape[0] + i / cols];
  }
  return array;
}

template <class T>
std::string npy_header(std::span<const int64_t> shape) {
  std::string text = fmt::format("{{'descr': '<{}{}', 'fortran_order': False, 'shape': ({},), }}",
                                 std::is_integral_v<T> ? 'i' : 'f', sizeof(T), fmt::join(shape, ", "));
  text.resize((text.size() + 11 + 63) / 64 * 64 - 11, ' ');  // The data starts on a multiple of 64 bytes.
  text += '\n';
  return std::string(kMagic) + '\1' + '\0' + static_cast<char>(text.size() % 256) +
         static_cast<char>(text.size() / 256) + text;
}

template Array<float> read_npy(const ByteSource&);
template Array<int32_t> read_npy(const ByteSource&);
template Array<int64_t> read_npy(const ByteSource&);
template std::string npy_header<float>(std::span<const int64_t>);
template std::string npy_header<int32_t>(std::span<const int64_t>);
template std::string npy_header<int64_t>(std::span<const int64_t>);

void write_npy(std::ostream& out, const DenseView& matrix) {
  out << npy_header<float>(std::array{matrix.rows, matrix.cols});
  out.write(reinterpret_cast<const char*>(matrix.values.data()),
            static_cast<std::streamsize>(matrix.values.size_bytes()));
}

}  // namespace smoothcut
