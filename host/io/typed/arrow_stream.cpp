#include "host/io/typed/arrow_stream.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <deque>

#include "host/core/refuse.hpp"
#include "host/io/ids.hpp"
#include "host/io/words.hpp"
#include "host/nodes/validate.hpp"

namespace smoothcut::io {
namespace {

constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();

// Some rows of an array.
struct Piece {
  const ArrowArray* array;
  int64_t first;  // In its buffers.
  int64_t rows;

  Piece(const ArrowArray* whole, int64_t skipped, int64_t count)
      : array(whole), first(whole->offset + skipped), rows(count) {}

  bool bit(int buffer, int64_t row) const {
    return (static_cast<const uint8_t*>(array->buffers[buffer])[(first + row) / 8] >> (first + row) % 8 & 1) != 0;
  }
  bool has_gaps() const { return array->null_count != 0 && array->buffers[0] != nullptr; }
  bool has(int64_t row) const { return !has_gaps() || bit(0, row); }
  const char* bytes(int64_t row, int64_t width) const {
    return static_cast<const char*>(array->buffers[1]) + (first + row) * width;
  }
  template <class T>
  T at(int64_t row) const {
    T value{};
    std::memcpy(&value, bytes(row, sizeof value), sizeof value);
    return value;
  }
  // Where a list or a text starts.
  int64_t offset(int64_t row, bool is_large) const { return is_large ? at<int64_t>(row) : at<int32_t>(row); }
};
using Pieces = std::vector<Piece>;

template <class T, class Read>
std::vector<T> gathered(const Pieces& pieces, const T& missing, const Read& read) {
  size_t rows = 0;
  for (const Piece& piece : pieces) rows += piece.rows;
  std::vector<T> cells;
  reserve_huge(cells, rows);
  for (const Piece& piece : pieces) {
    for (int64_t row = 0; row < piece.rows; ++row) cells.push_back(piece.has(row) ? read(piece, row) : missing);
  }
  return cells;
}

// Keeps each distinct text once.
class Interner {
 public:
  template <class Text>
  void add(int64_t rows, const Text& text) {
    constexpr int64_t kAtOnce = 4096;
    for (int64_t first = 0; first < rows; first += kAtOnce) {
      std::vector<std::string_view> texts;
      for (int64_t row = first; row < std::min(rows, first + kAtOnce); ++row) texts.push_back(text(row));
      keys_.resize(keys_.size() + texts.size());
      table_.add_all(texts, std::span(keys_).last(texts.size()));
    }
  }
  Column::Texts texts() {
    std::vector<std::string> values(table_.text_count());
    for (Key place = 0; place < std::ssize(values); ++place) values[place] = table_.text(~place);
    const auto empty = std::ranges::find(values, "") - values.begin();
    for (Key& key : keys_) key = ~key == empty ? -1 : ~key;
    return {std::move(keys_), std::move(values)};
  }

 private:
  IdTable table_{0};
  std::vector<Key> keys_;
};

std::string_view text_at(const Piece& piece, int64_t row, std::string_view format) {
  if (!piece.has(row)) return "";
  if (format[0] == 'v') {  // A length, and then a short text, or where a long one is.
    const auto view = piece.at<std::array<int32_t, 4>>(row);
    return {view[0] <= 12 ? piece.bytes(row, 16) + 4
                          : static_cast<const char*>(piece.array->buffers[2 + view[2]]) + view[3],
            static_cast<size_t>(view[0])};
  }
  const bool is_large = format == "U" || format == "Z";
  const char* const letters = static_cast<const char*>(piece.array->buffers[2]);
  return letters == nullptr
             ? ""
             : std::string_view(letters + piece.offset(row, is_large), letters + piece.offset(row + 1, is_large));
}

class Converter {
 public:
  using Cells = decltype(Column::cells);

  Converter(Owner owner, size_t most_bytes) : owner_(std::move(owner)), room_(most_bytes) {}

  std::optional<Cells> convert(const ArrowSchema& schema, const Pieces& pieces) {
    for (const Piece& piece : pieces) take_room(piece.rows);
    const std::string_view format = schema.format;
    if (schema.dictionary != nullptr) return levels(schema, pieces);
    if (format == "n") return Column::Floats(std::vector<float>(rows_of(pieces), static_cast<float>(kNaN)));
    if (format == "f") return numbers<float, float>(pieces);
    if (format == "e") return numbers<float, _Float16>(pieces);
    if (format == "g") return numbers<double, double>(pieces);
    if (is_among(format, "u U vu z Z vz")) return texts(format, pieces);
    if (format.starts_with("w:")) return hexadecimal(to_digits(format.substr(2)).value_or(0), pieces);
    if (format.starts_with("d:")) return decimals(format, pieces);
    if (format.starts_with('t')) return times(format, pieces);
    if (is_among(format, "+l +L") || format.starts_with("+w:")) return vectors(schema, pieces);
    if (format == "L") return unsigned_numbers(pieces);
    if (const std::optional<Column::Integers> whole = integers(format, pieces)) return *whole;
    return {};
  }

 private:
  static int64_t rows_of(const Pieces& pieces) {
    int64_t rows = 0;
    for (const Piece& piece : pieces) rows += piece.rows;
    return rows;
  }

  void take_room(int64_t cells) {
    if (std::cmp_greater(cells, room_ / sizeof(float)))
      refuse("its columns unpack to more than the limit for this file");
    room_ -= cells * sizeof(float);
  }

  template <class T, class Stored>
  Shared<T> numbers(const Pieces& pieces) const {
    if constexpr (std::is_same_v<T, Stored>) {
      if (pieces.size() == 1 && !pieces[0].has_gaps() &&
          reinterpret_cast<uintptr_t>(pieces[0].array->buffers[1]) % alignof(T) == 0)
        return {std::span(reinterpret_cast<const T*>(pieces[0].bytes(0, sizeof(T))), pieces[0].rows), owner_};
    }
    const T missing = std::is_integral_v<T> ? static_cast<T>(Column::kNoInteger) : std::numeric_limits<T>::quiet_NaN();
    return gathered(pieces, missing,
                    [](const Piece& piece, int64_t row) { return static_cast<T>(piece.at<Stored>(row)); });
  }

  std::optional<Column::Integers> integers(std::string_view format, const Pieces& pieces) const {
    if (format == "b")
      return gathered(pieces, Column::kNoInteger,
                      [](const Piece& piece, int64_t row) -> int64_t { return piece.bit(1, row) ? 1 : 0; });
    if (format == "c") return numbers<int64_t, int8_t>(pieces);
    if (format == "C") return numbers<int64_t, uint8_t>(pieces);
    if (format == "s") return numbers<int64_t, int16_t>(pieces);
    if (format == "S") return numbers<int64_t, uint16_t>(pieces);
    if (format == "i") return numbers<int64_t, int32_t>(pieces);
    if (format == "I") return numbers<int64_t, uint32_t>(pieces);
    if (format == "l" || format == "L") return numbers<int64_t, int64_t>(pieces);
    return {};
  }

  template <class Spell>
  static Column::Texts spelled(const Pieces& pieces, const Spell& spell) {
    const std::vector<std::string> cells = gathered(pieces, std::string(), spell);
    Interner interner;
    interner.add(std::ssize(cells), [&](int64_t row) -> std::string_view { return cells[row]; });
    return interner.texts();
  }

  // Hashes that serve as ids may not fit a signed number.
  Cells unsigned_numbers(const Pieces& pieces) const {
    for (const Piece& piece : pieces) {
      for (int64_t row = 0; row < piece.rows; ++row) {
        if (piece.has(row) && piece.at<int64_t>(row) < 0)
          return spelled(pieces, [](const Piece& in, int64_t at) { return std::to_string(in.at<uint64_t>(at)); });
      }
    }
    return numbers<int64_t, int64_t>(pieces);
  }

  static Column::Texts texts(std::string_view format, const Pieces& pieces) {
    Interner interner;
    for (const Piece& piece : pieces)
      interner.add(piece.rows, [&](int64_t row) { return text_at(piece, row, format); });
    return interner.texts();
  }

  // With the dashes of a UUID, if it has the length of one.
  static Column::Texts hexadecimal(int64_t width, const Pieces& pieces) {
    return spelled(pieces, [&](const Piece& piece, int64_t row) {
      const std::span bytes(reinterpret_cast<const uint8_t*>(piece.bytes(row, width)), width);
      std::string text = fmt::format("{:02x}", fmt::join(bytes, ""));
      for (const size_t at : {20, 16, 12, 8}) {
        if (width == 16) text.insert(at, 1, '-');
      }
      return text;
    });
  }

  // "d:precision,scale" and perhaps ",bits". Databases export their ids so, and those must stay exact.
  static std::optional<Cells> decimals(std::string_view format, const Pieces& pieces) {
    char* end = nullptr;
    const int64_t scale = std::strtol(format.data() + format.find(',') + 1, &end,
                                      10);  // NOLINT(bugprone-suspicious-stringview-data-usage)
    const int64_t bits = *end == ',' ? to_digits(end + 1).value_or(0) : 128;
    if (bits != 32 && bits != 64 && bits != 128) return {};
    const auto units = [&](const Piece& piece, int64_t row) -> __int128_t {
      return bits == 32 ? piece.at<int32_t>(row) : bits == 64 ? piece.at<int64_t>(row) : piece.at<__int128_t>(row);
    };
    if (scale != 0) {
      return Column::Doubles(gathered(pieces, kNaN, [&, unit = std::pow(10.0, scale)](const Piece& piece, int64_t row) {
        return static_cast<double>(units(piece, row)) / unit;
      }));
    }
    bool all_fit = true;
    Column::Integers whole = gathered(pieces, Column::kNoInteger, [&](const Piece& piece, int64_t row) {
      const auto narrow = static_cast<int64_t>(units(piece, row));
      all_fit = all_fit && narrow == units(piece, row);
      return narrow;
    });
    if (all_fit) return whole;
    return spelled(pieces, [&](const Piece& piece, int64_t row) { return fmt::to_string(units(piece, row)); });
  }

  // Dates (td), times of day (tt), moments (ts) and durations (tD), and then the unit.
  std::optional<Cells> times(std::string_view format, const Pieces& pieces) const {
    const size_t unit = std::string_view("Dsmun").find(format.at(2));
    if (format[1] == 'i' || unit == std::string_view::npos) return {};
    const bool is_narrow = is_among(format, "tdD tts ttm");
    Column::Doubles seconds = gathered(pieces, kNaN, [&](const Piece& piece, int64_t row) {
      return static_cast<double>(piece.offset(row, !is_narrow)) * std::array{86'400.0, 1.0, 1e-3, 1e-6, 1e-9}[unit];
    });
    if (format[1] == 'D') return seconds;
    return Column::Times{seconds};
  }

  // Each piece may have a dictionary of its own.
  std::optional<Cells> levels(const ArrowSchema& schema, const Pieces& pieces) {
    std::vector<int32_t> places;
    std::vector<std::string> values;
    int64_t first = 0;
    const ArrowArray* before = nullptr;
    for (const Piece& piece : pieces) {
      const ArrowArray* dictionary = piece.array->dictionary;
      const auto is_same = [&] {
        return before->length == dictionary->length && before->offset == dictionary->offset &&
               std::ranges::equal(std::span(before->buffers, before->buffer_count),
                                  std::span(dictionary->buffers, dictionary->buffer_count));
      };
      if (before == nullptr || !is_same()) {
        const std::optional<Cells> cells = convert(*schema.dictionary, {{dictionary, 0, dictionary->length}});
        if (!cells) return {};
        first = std::ssize(values);
        const Column words{"", *cells};
        for (int64_t row = 0; row < dictionary->length; ++row) values.push_back(words.text(row));
      }
      before = dictionary;
      const std::optional<Column::Integers> codes = integers(schema.format, {piece});
      if (!codes || std::ssize(values) > kMaxExtent) return {};
      for (const int64_t code : *codes)
        places.push_back(code < 0 || code >= dictionary->length ? -1 : static_cast<int32_t>(first + code));
    }
    return Column::Texts{std::move(places), std::move(values), true};
  }

  std::optional<Cells> vectors(const ArrowSchema& schema, const Pieces& pieces) {
    const std::string_view format = schema.format;
    const ArrowSchema& item = *schema.children[0];
    if (item.dictionary != nullptr || !is_among(item.format, "b c C s S i I l L e f g")) return {};
    const int64_t fixed = format[1] == 'w' ? to_digits(format.substr(3)).value_or(0) : -1;
    const auto start = [&](const Piece& piece, int64_t row) {
      return fixed >= 0 ? (piece.first + row) * fixed : piece.offset(row, format == "+L");
    };
    int64_t width = 0;
    for (const Piece& piece : pieces) {
      for (int64_t row = 0; row < piece.rows; ++row) {
        const int64_t length = piece.has(row) ? start(piece, row + 1) - start(piece, row) : 0;
        if (length > 0 && width > 0 && length != width) return {};
        width = std::max(width, length);
      }
    }
    if (width == 0) return {};
    std::vector<float> values;
    for (const Piece& piece : pieces) {
      take_room(piece.rows * width);
      const Piece items(piece.array->children[0], start(piece, 0), start(piece, piece.rows) - start(piece, 0));
      const Column flat{"", *convert(item, {items})};
      for (int64_t row = 0; row < piece.rows; ++row) {
        const bool is_there = piece.has(row) && start(piece, row + 1) > start(piece, row);
        for (int64_t at = start(piece, row) - start(piece, 0), end = at + width; at < end; ++at)
          values.push_back(static_cast<float>(is_there ? flat.number(at) : kNaN));
      }
    }
    return Column::Vectors{width, std::move(values)};
  }

  Owner owner_;
  size_t room_;
};

template <class T>
struct Released : T {
  Released() : T{} {}
  Released(const Released&) = delete;
  Released& operator=(const Released&) = delete;
  ~Released() {
    if (this->release != nullptr) this->release(this);
  }
};

}  // namespace

StreamedTable read_arrow_stream(ArrowStream& stream, const Owner& memory, size_t most_bytes) {
  const std::unique_ptr<ArrowStream, void (*)(ArrowStream*)> releaser(&stream, stream.release);
  const auto check = [&](int status) {
    const char* reason = status == 0 ? nullptr : stream.get_last_error(&stream);
    if (status != 0)
      refuse("it cannot be read: {}", printable(reason != nullptr ? reason : std::generic_category().message(status)));
  };
  Released<ArrowSchema> schema;
  check(stream.get_schema(&stream, &schema));
  struct Batches {
    Owner memory;
    std::deque<Released<ArrowArray>> arrays;
  };
  const auto batches = std::make_shared<Batches>(memory);
  do {
    check(stream.get_next(&stream, &batches->arrays.emplace_back()));
  } while (batches->arrays.back().release != nullptr);
  batches->arrays.pop_back();

  StreamedTable result;
  Converter converter(batches, most_bytes);
  const bool is_table = std::string_view(schema.format) == "+s";
  for (int64_t at = 0; at < (is_table ? schema.child_count : 1); ++at) {
    const ArrowSchema& field = is_table ? *schema.children[at] : schema;
    Pieces pieces;
    for (const ArrowArray& batch : batches->arrays) {
      if (batch.length > 0)
        pieces.emplace_back(is_table ? batch.children[at] : &batch, is_table ? batch.offset : 0, batch.length);
    }
    std::string name = field.name != nullptr ? field.name : "";
    if (std::optional<Converter::Cells> cells = converter.convert(field, pieces)) {
      result.table.columns.push_back({std::move(name), std::move(*cells)});
    } else {
      result.left_out.push_back(std::move(name));
    }
  }
  return result;
}

}  // namespace smoothcut::io
