// Ids are text. Each distinct text gets a 32-bit key, by which files are then joined.
#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "host/io/spilling.hpp"

namespace smoothcut::io {

/// A small number in its plain spelling is its own key, so the usual edge list needs no hashing. Other keys are
/// negative: the complement of the text's place in an IdTable.
using Key = int32_t;
/// The key of the empty text.
inline constexpr Key kNoKey = std::numeric_limits<Key>::min();

class IdTable {
 public:
  /// Numbers below `direct` are their own keys. It bounds the memory of an IdList.
  explicit IdTable(int64_t direct) : direct_(direct), slots_(64) {}

  int64_t direct() const { return direct_; }
  int64_t text_count() const { return std::ssize(begins_); }

  /// The key, if it needs no table.
  std::optional<Key> direct_key(std::string_view text) const {
    if (text.empty()) return kNoKey;
    if (text.size() > 10 || (text[0] == '0' && text.size() > 1)) return {};
    int64_t value = 0;
    for (const char c : text) {
      if (c < '0' || c > '9') return {};
      value = 10 * value + (c - '0');
    }
    return value < direct_ ? std::optional(static_cast<Key>(value)) : std::nullopt;
  }
  Key add(std::string_view text);
  Key add(int64_t number) {
    return number >= 0 && number < direct_ ? static_cast<Key>(number) : add(std::to_string(number));
  }
  /// Adds texts that have no direct key. Their cache misses overlap, which makes it several times as fast as `add`.
  void add_all(std::span<const std::string_view> texts, std::span<Key> keys);
  /// The keys that the texts of another table have here.
  std::vector<Key> add_all(const IdTable& other);
  /// kNoKey if it was never added.
  Key find(std::string_view text) const;

  std::string text(Key key) const;
  /// The value of an id that is all digits.
  std::optional<int64_t> number(Key key) const;

 private:
  using Letters = std::basic_string<char, std::char_traits<char>, Resident<char>>;
  struct Slot {
    uint32_t hash = 0;
    Key key = kNoKey;
    size_t begin = 0;  // In `letters_`, where each text follows its length.
  };

  std::string_view text_at(size_t begin) const;
  size_t place_of(std::string_view text, uint32_t hash) const;
  Key insert(std::string_view text, uint32_t hash);

  int64_t direct_;
  ResidentVector<Slot> slots_;  // Open addressing, at most half full.
  Letters letters_;
  std::vector<size_t> begins_;
};

/// Distinct keys, in the order in which they were added.
class IdList {
 public:
  IdList() = default;
  /// Leaves kNoKey out.
  explicit IdList(std::span<const Key> keys) {
    for (const Key key : keys) {
      if (key != kNoKey) add(key);
    }
  }

  /// Returns the key's position.
  int32_t add(Key key) {
    ResidentVector<int32_t>& places = key >= 0 ? numbers_ : texts_;
    const size_t at = key >= 0 ? key : ~key;
    if (at >= places.size()) places.resize(at + 1, -1);
    if (places[at] < 0) {
      places[at] = static_cast<int32_t>(keys_.size());
      keys_.push_back(key);
    }
    return places[at];
  }
  /// The key's position, or -1.
  int32_t find(Key key) const {
    const ResidentVector<int32_t>& places = key >= 0 ? numbers_ : texts_;
    const size_t at = key >= 0 ? key : ~key;
    return at < places.size() ? places[at] : -1;
  }
  bool has(Key key) const { return find(key) >= 0; }

  const std::vector<Key>& keys() const { return keys_; }
  int64_t size() const { return std::ssize(keys_); }
  bool empty() const { return keys_.empty(); }

 private:
  std::vector<Key> keys_;
  ResidentVector<int32_t> numbers_;
  ResidentVector<int32_t> texts_;
};

/// The distinct ids of a column. If all are whole numbers, 12.0 first becomes 12: tables of floats write them so.
IdList distinct_ids(std::span<Key> keys, IdTable& table);

/// An id that has lost digits, as 1.23457E+17 has in a spreadsheet, so that it may stand for several.
std::optional<Key> rounded_id(const IdList& ids, const IdTable& table);

/// The ids `first`, `first + 1` and so on.
IdList numbered_ids(int64_t first, int64_t count, IdTable& table);

struct NumberRange {
  int64_t least = 0;
  int64_t most = 0;
};
/// Nothing unless there are ids and all are digits.
std::optional<NumberRange> number_range(std::span<const Key> keys, const IdTable& table);

/// Distinct keys: ascending if all are numbers, and otherwise as they are.
std::vector<Key> numbers_sorted(std::vector<Key> keys, const IdTable& table);
/// Ascending if all are numbers, and otherwise by their bytes.
std::vector<Key> all_sorted(std::vector<Key> keys, const IdTable& table);

/// The first few, for a message.
std::string examples(std::span<const Key> keys, const IdTable& table);

/// A remark on two of the first ids that have one `core_of`, or nothing.
std::string lookalikes(const IdList& ids, const IdTable& table);

/// Throws InputError for an id that is not UTF-8. Repairing it could make two ids one.
void check_utf8(const IdList& ids, const IdTable& table);

}  // namespace smoothcut::io
