#include "host/io/text/listed_features.hpp"

#include <cmath>

#include "host/core/refuse.hpp"
#include "host/io/limits.hpp"
#include "host/io/text/node_table.hpp"
#include "host/io/words.hpp"

namespace smoothcut::io {
namespace {

constexpr std::string_view kFeatures =
    "feature featureid featureindex featurename feat featid word wordid term termid token attribute attr col column j";
constexpr std::string_view kValues = "value values val data count weight frequency freq tf tfidf v x";

// The node's, the feature's and the value's columns: by their names where they have known ones, or else in that order.
std::vector<size_t> triplet_columns(const Table& table) {
  std::vector<size_t> columns;
  for (size_t column = 0; column < table.width; ++column) {
    if (!table.is_void(column)) columns.push_back(column);
  }
  if (table.header.empty()) return columns;
  if (columns.size() > 2 && table.header[columns[0]].empty()) columns.erase(columns.begin());
  std::ranges::sort(columns, {}, [&](size_t column) {
    const std::string name = simple(table.header[column]);
    return std::pair(is_among(name, kValues) ? 2 : is_among(name, kFeatures) ? 1 : 0, column);
  });
  return columns;
}

}  // namespace

FeaturePart from_listed(int64_t rows, std::vector<Key> entries, std::span<const float> values, IdTable& ids) {
  const int64_t count = std::ssize(entries) / 2;
  std::vector<Key> keys(count);
  for (int64_t e = 0; e < count; ++e) keys[e] = entries[2 * e + 1];
  const IdList distinct = distinct_ids(keys, ids);
  const std::optional<NumberRange> range = number_range(distinct.keys(), ids);

  FeaturePart features;
  int64_t cols = 0;
  // Hashes and database keys are names: as column numbers they would leave nearly all columns empty.
  if (range && range->most < (int64_t{1} << 16U) + 4 * distinct.size()) {
    cols = range->most + 1;
    for (int64_t e = 0; e < count; ++e) entries[2 * e + 1] = static_cast<int32_t>(*ids.number(keys[e]));
  } else {
    const IdList sorted(all_sorted(distinct.keys(), ids));
    cols = sorted.size();
    for (const Key key : sorted.keys()) features.names.push_back(printable(ids.text(key)));
    for (int64_t e = 0; e < count; ++e) entries[2 * e + 1] = sorted.find(keys[e]);
  }
  features.matrix = from_entries(rows, cols, entries, values);
  return features;
}

bool is_headed_as_triplets(const Table& table) {
  const std::vector<size_t> columns = triplet_columns(table);
  if (table.header.empty() || columns.size() < 2 || columns.size() > 3) return false;
  if (!is_among(simple(table.header[columns[1]]), kFeatures)) return false;
  if (columns.size() == 3) return is_among(simple(table.header[columns[2]]), kValues);
  return simple(table.header[columns[1]]).ends_with("id") ||
         table.recurs(table.sample[0], table.sample[0].cells[columns[0]]);
}

FeaturePart read_triplets(const Table& table, Reading& reading) {
  const std::vector<size_t> which = triplet_columns(table);
  if (which.size() < 2 || which.size() > 3)
    refuse("it has {} columns, where triplets have a node, a feature and perhaps a value", which.size());
  const std::span<const size_t> places = std::span(which).first(2);
  Columns columns = read_columns(table, places, std::span(which).subspan(2), reading.ids);
  const auto gap = std::ranges::find(columns.keys, kNoKey) - columns.keys.begin();
  const auto nan = std::ranges::find_if(columns.numbers, [](float value) { return std::isnan(value); });
  if (gap < std::ssize(columns.keys))
    refuse("line {} has nothing in {}", line_of_row(table, gap / 2), table.title(which[gap % 2]));
  if (nan != columns.numbers.end())
    refuse("line {} has no value in {}", line_of_row(table, nan - columns.numbers.begin()), table.title(which[2]));

  std::vector<Key> nodes(columns.rows);
  for (int64_t e = 0; e < columns.rows; ++e) nodes[e] = columns.keys[2 * e];
  IdList ids(numbers_sorted(distinct_ids(nodes, reading.ids).keys(), reading.ids));
  for (int64_t e = 0; e < columns.rows; ++e) columns.keys[2 * e] = ids.find(nodes[e]);
  FeaturePart features = from_listed(ids.size(), std::move(columns.keys), columns.numbers, reading.ids);
  features.ids = std::move(ids);
  features.ordered = false;

  reading.file().format = "triplets, " + table.layout;
  for (size_t at = 0; at < which.size(); ++at)
    reading.file().parts.push_back({table.name(which[at]), std::array{"id", "feature", "value"}[at]});
  return features;
}

}  // namespace smoothcut::io
