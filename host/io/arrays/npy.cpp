#include "host/io/arrays/npy.hpp"

#include <fmt/ranges.h>
#include <utf8proc.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstring>
#include <limits>

#include "host/core/refuse.hpp"
#include "host/io/limits.hpp"
#include "host/io/matrix.hpp"
#include "host/io/spilling.hpp"
#include "host/io/words.hpp"
#include "smoothcut/io.hpp"

namespace smoothcut::io {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr int64_t kLongestHeader = 65'536;

// The text after 'key': in the header's dictionary, from its first character that is not a space.
std::string_view entry(std::string_view text, std::string_view key, const ByteSource& source) {
  const size_t colon = text.find(':', text.find(key));
  const size_t start = colon == std::string_view::npos ? colon : text.find_first_not_of(' ', colon + 1);
  if (start == std::string_view::npos) refuse("the header of {} has no {}", source.name, key);
  return text.substr(start);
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

int64_t checked_count(const StoredArray& array, int64_t item_bytes) {
  int64_t bytes = item_bytes;
  bool overflows = false;
  for (const int64_t extent : array.shape) overflows = __builtin_mul_overflow(bytes, extent, &bytes) || overflows;
  if (overflows || bytes != array.data.size) {
    refuse("{} has {} bytes of data, which does not match its shape ({})", array.data.name, array.data.size,
           fmt::join(array.shape, ", "));
  }
  return bytes / item_bytes;
}

template <class Stored>
void read_items(const StoredArray& array, std::span<Stored> items) {
  const std::span raw(reinterpret_cast<char*>(items.data()), items.size_bytes());
  array.data.read(raw);
  for (size_t at = 0; array.big_endian && at < raw.size(); at += sizeof(Stored))
    std::ranges::reverse(raw.subspan(at, sizeof(Stored)));
}

template <class T>
std::pair<std::span<T>, Owner> allocate(int64_t count) {
  const std::shared_ptr<char> memory = allocate_bytes(count * sizeof(T));
  return {std::span(reinterpret_cast<T*>(memory.get()), count), memory};
}

template <class T, class Stored>
Array<T> read_as(const StoredArray& array) {
  constexpr int64_t kChunk = 1 << 16;
  const int64_t count = checked_count(array, sizeof(Stored));
  // Columns are read side by side, for which a mapped file's large pages would not fit a memory limit.
  const bool is_copied = array.big_endian || (array.column_major && is_memory_limited());
  if (std::is_same_v<T, Stored> && array.data.end != nullptr && !is_copied &&
      reinterpret_cast<uintptr_t>(array.data.end) % alignof(T) == 0) {
    return {std::span(reinterpret_cast<const T*>(array.data.end - array.data.size), count), array.data.owner};
  }
  const auto [values, owner] = allocate<T>(count);
  if (array.column_major) keep_pages_small(values.data());
  if constexpr (std::is_same_v<T, Stored>) {
    read_items(array, values);
  } else {
    std::vector<Stored> chunk;
    for (int64_t done = 0; done < count; done += kChunk) {
      chunk.resize(std::min(kChunk, count - done));
      read_items(array, std::span(chunk));
      for (size_t i = 0; i < chunk.size(); ++i) values[done + i] = convert<T>(chunk[i], array.data);
    }
  }
  return {values, owner};
}

template <class T>
Array<T> read_any(const StoredArray& array) {
  const std::string& type = array.type;
  if (type == "b1" || type == "u1") return read_as<T, uint8_t>(array);
  if (type == "u2") return read_as<T, uint16_t>(array);
  if (type == "u4") return read_as<T, uint32_t>(array);
  if (type == "u8") return read_as<T, uint64_t>(array);
  if (type == "i1") return read_as<T, int8_t>(array);
  if (type == "i2") return read_as<T, int16_t>(array);
  if (type == "i4") return read_as<T, int32_t>(array);
  if (type == "i8") return read_as<T, int64_t>(array);
  if (type == "f2") return read_as<T, _Float16>(array);
  if (type == "f4") return read_as<T, float>(array);
  if (type == "f8") return read_as<T, double>(array);
  if (type == "f16") return read_as<T, long double>(array);
  refuse("{} holds {}, not real numbers", array.data.name,
         type == "O"       ? "pickled objects"
         : array.is_text() ? "text"
                           : "values of another kind");
}

// Items of a fixed length, padded with zeros: bytes, or UTF-32.
template <class Letter>
std::vector<std::string> read_padded(const StoredArray& array) {
  const int64_t length = to_digits(array.type.substr(1)).value_or(0);
  if (length < 1 || std::cmp_greater(length, kLongestLine))
    refuse("{} holds text of no usable length", array.data.name);
  const int64_t count = checked_count(array, length * static_cast<int64_t>(sizeof(Letter)));
  std::vector<std::string> texts;
  std::vector<Letter> item(count > 0 ? length : 0);
  while (std::ssize(texts) < count) {
    read_items(array, std::span(item));
    const auto end = std::ranges::find(item, 0);
    if constexpr (sizeof(Letter) == 1) {
      texts.emplace_back(item.begin(), end);
    } else {
      std::string& text = texts.emplace_back();
      for (const Letter letter : std::span(item.begin(), end)) {
        std::array<utf8proc_uint8_t, 4> bytes{};
        if (!utf8proc_codepoint_valid(letter)) refuse("{} holds text that is not Unicode", array.data.name);
        text.append(bytes.begin(), bytes.begin() + utf8proc_encode_char(letter, bytes.data()));
      }
    }
  }
  return texts;
}

}  // namespace

ByteSource source_in_memory(std::string name, std::string_view bytes, Owner owner) {
  const auto read = [left = bytes](std::span<char> out) mutable {
    left.remove_prefix(left.copy(out.data(), out.size()));
  };
  return {std::move(name), std::ssize(bytes), read, bytes.data() + bytes.size(), std::move(owner)};
}

bool is_npy(std::string_view bytes) { return bytes.starts_with(kMagic); }

StoredArray open_npy(ByteSource source) {
  const auto take = [&](int64_t count) {
    if (count > std::min(source.size, kLongestHeader)) refuse("{} is cut off inside its header", source.name);
    std::string bytes(count, '\0');
    source.read(bytes);
    source.size -= count;
    return bytes;
  };
  const std::string start = take(8);
  if (!is_npy(start)) refuse("{} is not a NumPy array", source.name);
  const std::string length_bytes = take(start[6] == 1 ? 2 : 4);
  uint32_t length = 0;
  std::memcpy(&length, length_bytes.data(), length_bytes.size());
  const std::string text = take(length);

  StoredArray header{.column_major = entry(text, "fortran_order", source).starts_with("True")};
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
  if (header.shape.size() > 2)
    refuse("{} has {} dimensions, and at most 2 can be used", source.name, header.shape.size());
  header.data = std::move(source);
  return header;
}

template <class T>
Array<T> read_values(const StoredArray& array) {
  Array<T> stored = read_any<T>(array);
  if (!array.column_major || array.shape.size() != 2) return stored;
  const auto [values, owner] = allocate<T>(std::ssize(stored.values));
  transpose(stored.values.data(), array.shape[1], array.shape[0], values.data());
  return {values, owner};
}

void read_in_pieces(const StoredArray& array, const std::function<void(std::span<const int64_t>)>& take) {
  constexpr int64_t kPiece = 1 << 13;
  const int64_t item_bytes = to_digits(std::string_view(array.type).substr(array.type.empty() ? 0 : 1)).value_or(0);
  if (array.is_text() || item_bytes < 1 || item_bytes > 16) {
    take(read_any<int64_t>(array).values);
    return;
  }
  const int64_t count = checked_count(array, item_bytes);
  StoredArray piece{array.type, array.big_endian, false, {0}, {array.data.name, 0, std::cref(array.data.read)}};
  for (int64_t done = 0; done < count; done += kPiece) {
    piece.shape[0] = std::min(kPiece, count - done);
    piece.data.size = piece.shape[0] * item_bytes;
    take(read_any<int64_t>(piece).values);
  }
}

std::vector<std::string> read_texts(const StoredArray& array) {
  if (array.is_text()) return array.type[0] == 'S' ? read_padded<char>(array) : read_padded<int32_t>(array);
  const Array<int64_t> numbers = read_values<int64_t>(array);
  std::vector<std::string> texts;
  texts.reserve(numbers.values.size());
  for (const int64_t number : numbers.values) texts.push_back(std::to_string(number));
  return texts;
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

template Array<float> read_values(const StoredArray&);
template Array<double> read_values(const StoredArray&);
template Array<int32_t> read_values(const StoredArray&);
template Array<int64_t> read_values(const StoredArray&);
template std::string npy_header<float>(std::span<const int64_t>);
template std::string npy_header<double>(std::span<const int64_t>);
template std::string npy_header<int32_t>(std::span<const int64_t>);
template std::string npy_header<int64_t>(std::span<const int64_t>);

}  // namespace smoothcut::io

void smoothcut::write_npy(std::ostream& out, const DenseView& matrix) {
  io::write_array(out, matrix.values, std::array{matrix.rows, matrix.cols});
}
