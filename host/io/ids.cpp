#include "host/io/ids.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <unordered_map>

#include "host/core/refuse.hpp"
#include "host/io/file.hpp"
#include "host/io/limits.hpp"
#include "host/io/words.hpp"

namespace smoothcut::io {
namespace {

uint32_t hash_of(std::string_view text) { return static_cast<uint32_t>(std::hash<std::string_view>{}(text)); }

template <class Rank>
std::vector<Key> sorted_by(std::vector<Key> keys, const Rank& rank) {
  std::vector<std::pair<decltype(rank(0)), Key>> ranked;
  ranked.reserve(keys.size());
  for (const Key key : keys) ranked.emplace_back(rank(key), key);
  std::sort(ranked.begin(), ranked.end());
  for (size_t i = 0; i < keys.size(); ++i) keys[i] = ranked[i].second;
  return keys;
}

// Distinct keys that are numbers. Marks for all up to the largest take a thirty-second of what an IdList of them does.
std::vector<Key> direct_sorted(std::vector<Key> keys) {
  std::vector<uint64_t> marks(keys.empty() ? 0 : std::ranges::max(keys) / 64 + 1);
  for (const Key key : keys) marks[key / 64] |= uint64_t{1} << (key % 64);
  keys.clear();
  for (size_t word = 0; word < marks.size(); ++word) {
    for (uint64_t left = marks[word]; left != 0; left &= left - 1)
      keys.push_back(static_cast<Key>(64 * word + std::countr_zero(left)));
  }
  return keys;
}

// A whole number as a program that holds it as a float writes it: 1.23457E+17, or 123456789012345680.0.
struct Spelling {
  int64_t digits = 0;  // That the number has.
  int64_t given = 0;   // Those that are written.
  bool is_float = true;
  bool is_round = false;  // Such as 1e+05, which is how R writes 100000.
};

std::optional<Spelling> spelling_of(std::string text) {
  if (text.empty() || text[0] < '1' || text[0] > '9') return {};
  const size_t end = text.find_first_not_of("0123456789");
  if (end == std::string::npos) return Spelling{std::ssize(text), std::ssize(text), false};
  if (text.substr(end) == ".0") return Spelling{static_cast<int64_t>(end), static_cast<int64_t>(end)};
  const size_t letter = text.find_first_of("eE");
  std::ranges::replace(text, ',', '.');
  if (end != 1 || letter == std::string::npos || text.find_first_of(".+") == std::string::npos || !to_number(text))
    return {};
  const auto exponent = to_digits(text.substr(letter + (text[letter + 1] == '+' ? 2 : 1)));
  if (!exponent || *exponent > 308) return {};
  return Spelling{*exponent + 1, std::max<int64_t>(1, static_cast<int64_t>(letter) - 1), true,
                  text.find_first_not_of(".0", 1) == letter};
}

}  // namespace

std::optional<Key> rounded_id(const IdList& ids, const IdTable& table) {
  constexpr int64_t kSureDigits = 15;     // Of a double, and all that a spreadsheet keeps.
  constexpr int64_t kWrittenDigits = 11;  // A spreadsheet writes more with an exponent.
  constexpr int64_t kTellingZeros = 9;    // So many do not come by chance.
  std::optional<Key> shortened;
  std::optional<Key> padded;
  int64_t most_shortened = 0;
  int64_t most_whole = 0;
  int64_t zeros = 0;
  Key largest = 0;
  for (const Key key : ids.keys()) {
    largest = std::max(largest, key);
    const std::string text = key < 0 ? table.text(key) : "";
    const std::optional<Spelling> spelling = spelling_of(text);
    if (!spelling) continue;
    if (spelling->is_float && spelling->digits > kSureDigits && !to_whole(text)) return key;
    if (spelling->given >= spelling->digits) {
      most_whole = std::max(most_whole, spelling->digits);
    } else if (spelling->digits > most_shortened && !(spelling->is_round && spelling->digits <= kWrittenDigits)) {
      most_shortened = spelling->digits;
      shortened = key;
    }
    if (spelling->is_float || spelling->digits <= kSureDigits || zeros < 0) continue;
    zeros = text.find_first_not_of('0', kSureDigits) == std::string::npos ? zeros + spelling->digits - kSureDigits : -1;
    // 1000000000000000000 was typed, not rounded.
    if (text.find_last_not_of('0') >= kWrittenDigits) padded = key;
  }
  // A writer that spells other ids of that length in full has only left zeros out.
  if (most_shortened > std::max(most_whole, std::ssize(std::to_string(largest)))) return shortened;
  return zeros >= kTellingZeros ? padded : std::nullopt;
}

std::string_view IdTable::text_at(size_t begin) const {
  uint32_t length = 0;
  std::memcpy(&length, letters_.data() + begin, sizeof length);
  return {letters_.data() + begin + sizeof length, length};
}

size_t IdTable::place_of(std::string_view text, uint32_t hash) const {
  const size_t mask = slots_.size() - 1;
  size_t at = hash & mask;
  while (slots_[at].key != kNoKey && (slots_[at].hash != hash || text_at(slots_[at].begin) != text))
    at = (at + 1) & mask;
  return at;
}

Key IdTable::insert(std::string_view text, uint32_t hash) {
  Slot& slot = slots_[place_of(text, hash)];
  if (slot.key != kNoKey) return slot.key;
  if (text_count() == kMaxExtent) refuse("it has more than {} distinct ids", kMaxExtent);
  const Key key = ~static_cast<Key>(begins_.size());
  slot = {hash, key, letters_.size()};
  begins_.push_back(letters_.size());
  const auto length = static_cast<uint32_t>(text.size());
  if (const size_t needed = letters_.size() + sizeof length + length; needed > letters_.capacity()) {
    Letters grown;
    reserve_huge(grown, 2 * needed);
    letters_.swap(grown.append(letters_));
  }
  letters_.append(reinterpret_cast<const char*>(&length), sizeof length).append(text);

  if (2 * begins_.size() > slots_.size()) {
    const ResidentVector<Slot> old = std::exchange(slots_, {});
    reserve_huge(slots_, 2 * old.size());
    slots_.resize(2 * old.size());
    for (const Slot& moved : old) {
      if (moved.key == kNoKey) continue;
      size_t at = moved.hash & (slots_.size() - 1);
      while (slots_[at].key != kNoKey) at = (at + 1) & (slots_.size() - 1);
      slots_[at] = moved;
    }
  }
  return key;
}

Key IdTable::add(std::string_view text) {
  const std::optional<Key> key = direct_key(text);
  return key ? *key : insert(text, hash_of(text));
}

void IdTable::add_all(std::span<const std::string_view> texts, std::span<Key> keys) {
  std::array<uint32_t, 64> hashes{};
  for (size_t first = 0; first < texts.size(); first += hashes.size()) {
    const size_t count = std::min(hashes.size(), texts.size() - first);
    const size_t mask = slots_.size() - 1;
    for (size_t i = 0; i < count; ++i) {
      hashes[i] = hash_of(texts[first + i]);
      __builtin_prefetch(&slots_[hashes[i] & mask]);
    }
    for (size_t i = 0; i < count; ++i) {
      size_t at = hashes[i] & mask;
      while (slots_[at].key != kNoKey && slots_[at].hash != hashes[i]) at = (at + 1) & mask;
      __builtin_prefetch(letters_.data() + slots_[at].begin);
      // memcmp loads whole vectors, which may reach into the next cache line.
      __builtin_prefetch(letters_.data() + std::min(letters_.size(), slots_[at].begin + texts[first + i].size() + 32));
    }
    for (size_t i = 0; i < count; ++i) keys[first + i] = insert(texts[first + i], hashes[i]);
  }
}

std::vector<Key> IdTable::add_all(const IdTable& other) {
  std::vector<std::string_view> texts;
  texts.reserve(other.begins_.size());
  for (const size_t begin : other.begins_) texts.push_back(other.text_at(begin));
  std::vector<Key> keys(texts.size());
  add_all(texts, keys);
  return keys;
}

Key IdTable::find(std::string_view text) const {
  const std::optional<Key> key = direct_key(text);
  return key ? *key : slots_[place_of(text, hash_of(text))].key;
}

std::string IdTable::text(Key key) const {
  if (key == kNoKey) return {};
  return key >= 0 ? std::to_string(key) : std::string(text_at(begins_[~key]));
}

std::optional<int64_t> IdTable::number(Key key) const {
  if (key == kNoKey) return {};
  return key >= 0 ? key : to_digits(text_at(begins_[~key]));
}

IdList distinct_ids(std::span<Key> keys, IdTable& table) {
  IdList ids(keys);
  std::vector<std::pair<Key, int64_t>> pointed;
  for (const Key key : ids.keys()) {
    if (key >= 0) continue;
    const std::string text = table.text(key);
    const std::optional<int64_t> value = to_whole(text);
    if (!value || (text[0] == '0' && text[1] >= '0' && text[1] <= '9')) return ids;
    if (text.find_first_of(".eE") != std::string::npos) pointed.emplace_back(key, *value);
  }
  if (pointed.empty() || rounded_id(ids, table)) return ids;
  std::vector<Key> plain = ids.keys();
  for (const auto& [key, value] : pointed) plain[ids.find(key)] = table.add(value);
  for (Key& key : keys) key = key == kNoKey ? key : plain[ids.find(key)];
  return IdList(plain);
}

IdList numbered_ids(int64_t first, int64_t count, IdTable& table) {
  IdList ids;
  for (int64_t i = 0; i < count; ++i) ids.add(table.add(first + i));
  return ids;
}

std::optional<NumberRange> number_range(std::span<const Key> keys, const IdTable& table) {
  if (keys.empty()) return {};
  NumberRange range{std::numeric_limits<int64_t>::max(), 0};
  for (const Key key : keys) {
    const std::optional<int64_t> value = table.number(key);
    if (!value) return {};
    range = {std::min(range.least, *value), std::max(range.most, *value)};
  }
  return range;
}

std::vector<Key> numbers_sorted(std::vector<Key> keys, const IdTable& table) {
  if (std::ranges::all_of(keys, [](Key key) { return key >= 0; })) return direct_sorted(std::move(keys));
  if (!number_range(keys, table)) return keys;
  return sorted_by(std::move(keys), [&](Key key) { return *table.number(key); });
}

std::vector<Key> all_sorted(std::vector<Key> keys, const IdTable& table) {
  if (number_range(keys, table)) return numbers_sorted(std::move(keys), table);
  return sorted_by(std::move(keys), [&](Key key) { return table.text(key); });
}

std::string examples(std::span<const Key> keys, const IdTable& table) {
  constexpr size_t kShown = 3;
  std::string text;
  for (size_t i = 0; i < std::min(kShown, keys.size()); ++i) text += (i > 0 ? ", " : "") + shown(table.text(keys[i]));
  return keys.size() > kShown ? text + ", ..." : text;
}

std::string lookalikes(const IdList& ids, const IdTable& table) {
  constexpr size_t kMostCompared = 20'000;
  std::unordered_map<std::string, Key> cores;
  for (const Key key : ids.keys()) {
    if (key >= 0) continue;
    const std::string core = core_of(table.text(key));
    const Key plain = table.direct_key(core).value_or(kNoKey);
    const Key twin = ids.has(plain) ? plain : cores.emplace(core, key).first->second;
    if (twin != key)
      return fmt::format("{} and {} look alike, and are kept apart", shown(table.text(twin)), shown(table.text(key)));
    if (cores.size() == kMostCompared) break;
  }
  return {};
}

void check_utf8(const IdList& ids, const IdTable& table) {
  for (const Key key : ids.keys()) {
    if (key < 0 && printable(table.text(key)) != table.text(key))
      refuse("the id {} is not UTF-8; save the file in that encoding", shown(table.text(key)));
  }
}

}  // namespace smoothcut::io
