// JSON with an entry for each node: a list of features, or a label. It is read as a stream, so an id that comes twice
// is seen, and memory holds no tree.
#include <cmath>
#include <nlohmann/json.hpp>
#include <set>

#include "host/core/refuse.hpp"
#include "host/io/text/listed_features.hpp"
#include "host/io/text/readers.hpp"
#include "host/io/words.hpp"

namespace smoothcut::io {
namespace {

using Json = nlohmann::json;

struct Lists {
  std::vector<Key> ids;  // Empty if the whole is an array.
  std::vector<int64_t> offsets{0};
  std::vector<double> items;  // A word is there as its key.
  int64_t words = 0;
  int64_t scalars = 0;  // Entries that are not lists.

  int64_t size() const { return std::ssize(offsets) - 1; }
  std::span<const double> list(int64_t entry) const {
    return std::span(items).subspan(offsets[entry], offsets[entry + 1] - offsets[entry]);
  }
};

class Collector final : public nlohmann::json_sax<Json> {
 public:
  Collector(Lists& lists, IdTable& ids) : lists_(lists), ids_(ids) {}

  bool null() override {
    if (depth_ != 1) refuse_shape();
    return close_entry();
  }
  bool boolean(bool value) override { return item(value ? 1 : 0); }
  bool number_integer(number_integer_t value) override { return item(static_cast<double>(value)); }
  bool number_unsigned(number_unsigned_t value) override { return item(static_cast<double>(value)); }
  bool number_float(number_float_t value, const string_t& /*text*/) override { return item(value); }
  bool string(string_t& value) override {
    ++lists_.words;
    return item(ids_.add(value));
  }
  bool binary(binary_t& /*value*/) override { refuse_shape(); }
  bool key(string_t& value) override {
    if (value.empty()) refuse("entry {} has an empty id", lists_.size() + 1);
    lists_.ids.push_back(ids_.add(value));
    return true;
  }
  bool start_object(size_t /*size*/) override { return open(0); }
  bool start_array(size_t /*size*/) override { return open(1); }
  bool end_object() override { return true; }
  bool end_array() override { return --depth_ != 1 || close_entry(); }
  bool parse_error(size_t /*at*/, const std::string& /*token*/, const Json::exception& error) override {
    const std::string_view message = error.what();
    refuse("it is not valid JSON: {}", printable(message.substr(message.find("] ") + 2, 200)));
  }

 private:
  [[noreturn]] void refuse_shape() const {
    refuse("entry {} is neither a list of numbers or words nor a label", lists_.size() + 1);
  }
  bool open(int deepest) {
    if (depth_++ > deepest) refuse_shape();
    return true;
  }
  bool close_entry() {
    lists_.offsets.push_back(std::ssize(lists_.items));
    return true;
  }
  bool item(double value) {
    if (depth_ == 0) refuse_shape();
    lists_.items.push_back(value);
    lists_.scalars += depth_ == 1 ? 1 : 0;
    return depth_ > 1 || close_entry();
  }

  Lists& lists_;
  IdTable& ids_;
  int depth_ = 0;
};

// Each id once. An object has no order, so ids that are numbers are put in theirs.
Lists read_lists(const File& file, Reading& reading) {
  Lists lists;
  Collector collector(lists, reading.ids);
  const std::string_view text = as_text(file.bytes);
  Json::sax_parse(text.begin(), text.end(), &collector, Json::input_format_t::json, true, true);
  if (lists.size() == 0) refuse("it has no entries");
  if (lists.words != 0 && lists.words != std::ssize(lists.items)) refuse("it mixes numbers and words");
  if (lists.ids.empty()) return lists;

  const IdList distinct = distinct_ids(lists.ids, reading.ids);
  std::vector<int64_t> first;
  for (int64_t entry = 0; entry < lists.size(); ++entry) {
    const int32_t place = distinct.find(lists.ids[entry]);
    if (place == std::ssize(first)) first.push_back(entry);
    if (!std::ranges::equal(lists.list(first[place]), lists.list(entry))) {
      refuse("entries {} and {} differ, and both have the id {}", first[place] + 1, entry + 1,
             shown(reading.ids.text(lists.ids[entry])));
    }
  }
  Lists ordered{.ids = numbers_sorted(distinct.keys(), reading.ids), .words = lists.words, .scalars = lists.scalars};
  for (const Key id : ordered.ids) {
    std::ranges::copy(lists.list(first[distinct.find(id)]), std::back_inserter(ordered.items));
    ordered.offsets.push_back(std::ssize(ordered.items));
  }
  return ordered;
}

bool is_index(double item) { return item >= 0 && item == std::trunc(item) && item <= 0x1p53; }

// Lists of one length may be the features' values, not their indices.
bool holds_values(const Lists& lists, const std::string& format) {
  const auto width = static_cast<size_t>(lists.offsets[1]);
  bool even = lists.words == 0;
  for (int64_t entry = 0; entry < lists.size(); ++entry) even = even && lists.list(entry).size() == width;
  if (format == "table" && !even) refuse("its lists are not all numbers, or not of one length, so it is no table");
  if (!format.empty() || !even) return format == "table";
  if (!std::ranges::all_of(lists.items, is_index)) return true;
  int64_t repeating = 0;
  for (int64_t entry = 0; entry < lists.size(); ++entry)
    repeating += std::set(lists.list(entry).begin(), lists.list(entry).end()).size() < width ? 1 : 0;
  if (repeating == 0 && lists.scalars == 0) return false;
  refuse(
      "each list has {} whole numbers, which may be values or indices; say which with --feature-format table or "
      "--feature-format triplets",
      width);
}

Key key_of(const Lists& lists, double item, IdTable& ids) {
  if (lists.words > 0) return static_cast<Key>(item);
  if (!is_index(item)) refuse("it has {} where a whole number from 0 is needed", item);
  return ids.add(static_cast<int64_t>(item));
}

}  // namespace

FeaturePart read_json_features(const File& file, Reading& reading) {
  const Lists lists = read_lists(file, reading);
  FeaturePart features;
  if (holds_values(lists, reading.sources.feature_format)) {
    reading.file().format = "JSON, a list of values for each node";
    features.matrix = held(DenseMatrix{lists.size(), lists.offsets[1], {lists.items.begin(), lists.items.end()}});
  } else {
    reading.file().format = "JSON, a list of features for each node";
    std::vector<Key> entries;
    for (int32_t row = 0; row < lists.size(); ++row) {
      for (const double item : lists.list(row)) {
        const Key key = key_of(lists, item, reading.ids);
        if (key != kNoKey) entries.insert(entries.end(), {row, key});
      }
    }
    features = from_listed(lists.size(), std::move(entries), {}, reading.ids);
  }
  features.ids = IdList(lists.ids);
  features.ordered = lists.ids.empty();
  return features;
}

LabelPart read_json_labels(const File& file, Reading& reading) {
  const Lists lists = read_lists(file, reading);
  reading.file().format = "JSON, a label for each node";
  LabelPart labels{.ids = IdList(lists.ids)};
  for (int64_t entry = 0; entry < lists.size(); ++entry) {
    const std::span<const double> list = lists.list(entry);
    if (list.size() > 1) refuse("an entry has {} labels, and a node can have only one", list.size());
    const bool none = list.empty() || (lists.words == 0 && list[0] == -1);
    const Key key = none ? kNoKey : key_of(lists, list[0], reading.ids);
    labels.classes.push_back(is_unlabelled(reading.ids.text(key)) ? kNoKey : key);
  }
  return labels;
}

}  // namespace smoothcut::io
