// A row for each node. Each column is given a role first: id, label, feature, or none. What the features
// hold is then for encoding.hpp to say.
#include <algorithm>
#include <cmath>
#include <map>

#include "host/core/refuse.hpp"
#include "host/io/captions.hpp"
#include "host/io/columns/values.hpp"
#include "host/io/layout_sources.hpp"
#include "host/io/text/column_roles.hpp"
#include "host/io/text/listed_features.hpp"
#include "host/io/text/node_table.hpp"
#include "host/io/text/readers.hpp"
#include "host/io/words.hpp"

namespace smoothcut::io {
namespace {

constexpr std::string_view kNotANumber = "; correct it, or name the column in --categorical or --ignore";
constexpr std::string_view kTriplets = "if each row is a node, a feature and a value, say --feature-format triplets";

// Whether the sample has plain numbers in this column, and nothing else. Other columns are read as text.
bool is_plain(const Table& table, size_t column) {
  bool has_value = false;
  for (const SampleRow& row : table.sample) {
    const std::string& cell = row.cells[column];
    const std::optional<double> value = table.value(cell);
    if (!value || (cell.size() > 2 && cell[0] == '0' && to_digits(cell))) return false;
    has_value = has_value || !std::isnan(*value);
  }
  return has_value;
}

bool names_things(const Table& table, size_t column) {
  return is_named_id(table, column) || (!table.header.empty() && is_code_name(table.header[column]));
}

// Rows that the edges never name are ordinary. But several times as many, in three columns, are likely triplets.
void refuse_likely_triplets(const Table& table, const std::vector<KeyColumn>& columns, const Reading& reading) {
  if (!reading.has_edges || table.needed > 3 || table.needed < 2 || columns.empty() || columns[0].column != 0) return;
  const KeyColumn& first = columns[0];
  const int64_t known = std::ranges::count_if(first.distinct.keys(), [&](Key key) { return reading.in_graph(key); });
  if (2 * known >= reading.graph_ids->size() && 2 * std::ssize(first.keys) >= 3 * reading.graph_ids->size())
    refuse("the graph's ids repeat in {}; {}, and otherwise --feature-format table", table.title(0), kTriplets);
}

// A header such as "name,2019,2020" reads as a row of numbers, for a node that no edge names.
bool may_be_header(const Table& table, const KeyColumn& ids, const Reading& reading) {
  const Cells& cells = table.sample.front().cells;
  if (reading.in_graph(ids.keys[0]) || to_number(cells[ids.column])) return false;
  std::vector<int64_t> numbers;
  for (const std::string& cell : cells) {
    if (const auto number = to_digits(cell)) numbers.push_back(*number);
  }
  return numbers.size() > 1 && std::ranges::adjacent_find(numbers, std::greater_equal()) == numbers.end();
}

// So does "0,1" from pandas. Then there is one row more than the edges name.
bool may_be_header(const Table& table, int64_t rows, const Reading& reading) {
  for (size_t column = 0; column < table.needed; ++column) {
    if (table.sample.front().cells[column] != std::to_string(column)) return false;
  }
  if (!reading.has_edges) return true;
  const std::optional<NumberRange> range = number_range(reading.graph_ids->keys(), reading.ids);
  return range && !reading.graph_rows && range->most - range->least == rows - 2;
}

void describe(const Table& table, std::span<const std::string> names, const Uses& uses, const Encoding& encoding,
              Reading& reading) {
  FileAccount& account = reading.file();
  account.format = "table, " + table.layout;
  const std::map<std::string_view, std::string_view> reasons(encoding.left_out.begin(), encoding.left_out.end());
  std::map<std::string_view, Kind> kinds;
  for (const ColumnEncoding& column : encoding.columns) kinds[column.name] = column.kind;
  std::map<std::string, Cells> left_out;
  for (size_t column = 0; column < table.width; ++column) {
    const std::string& name = names[column];
    const bool is_offered = is_feature(uses[column]);
    const bool is_kept = is_offered ? kinds.contains(name) : uses[column] < Use::ignored;
    const std::string role(!is_offered              ? kUseNames[static_cast<size_t>(uses[column])]
                           : is_kept                ? name_of(kinds[name])
                           : reasons.contains(name) ? reasons.at(name)
                                                    : "not in the fit");
    if (is_offered && !is_kept && table.is_void(column)) continue;
    account.parts.push_back({name, is_kept || uses[column] == Use::ignored ? role : "left out: " + role});
    if (!is_kept) left_out[role].push_back(name);
  }
  for (const auto& [reason, columns] : left_out) {
    reading.count("ignored_columns", std::ssize(columns),
                  fmt::format("{}: left out {} ({})", account.path, listed(columns), reason));
  }
  if (const auto label = column_used(uses, Use::label); label && reading.sources.label_column.empty()) {
    reading.notes.push_back(fmt::format("{}: {} is taken for the labels; --label-column none makes it a feature",
                                        account.path, table.title(*label)));
  }
}

// A column that a fit had takes the spelling that it had there.
Cells names_of(const Table& table, const Sources& sources) {
  Cells names;
  for (size_t column = 0; column < table.width; ++column) names.push_back(table.name(column));
  names = distinct_names(std::move(names));
  if (!sources.encoding) return names;
  Cells fitted(sources.encoding->columns.size());
  std::ranges::transform(sources.encoding->columns, fitted.begin(), &ColumnEncoding::name);
  for (const std::string* name = fitted.data(); const int32_t place : match_names(fitted, names)) {
    if (place >= 0) names[place] = *name;
    ++name;
  }
  return names;
}

class FeatureTable {
 public:
  FeatureTable(const File& file, const Table& table, Reading& reading)
      : table_(table),
        reading_(reading),
        names_(names_of(table, reading.sources)),
        uses_(stated_uses(file, table, names_, reading)) {}

  Parts read() {
    LayoutPart layout = read_layout_columns();
    read_cells();
    find_ids();
    settle_uses();
    FeaturePart features = encoded();
    describe(table_, names_, uses_, *features.encoding, reading_);

    std::vector<int32_t> rows;
    const KeyColumn* label = keys_used(Use::label);
    if (const KeyColumn* ids = keys_used(Use::id)) {
      const auto alike = [&](int64_t a, int64_t b) {
        return rows_equal(features.matrix, a, b) && layout.rows_equal(a, b, rows_) &&
               (label == nullptr || label->keys[a] == label->keys[b]);
      };
      rows = first_rows(table_, *ids, alike, table_.needed <= 3 ? fmt::format("; {}", kTriplets) : "", reading_);
      if (std::ssize(rows) < rows_) {
        for (Column& column : columns_) column = column.rows() == 0 ? column : column.take(rows);
        layout.take(rows, rows_);
        rows_ = std::ssize(rows);
        features = encoded();
      }
      features.ids = ids->distinct;
    } else {
      reading_.count("empty_rows", empty_rows_,
                     fmt::format("{}: {} empty rows are not taken for nodes; if they are, write NA in their cells",
                                 reading_.file().path, empty_rows_));
    }
    reading_.count("missing_values", missing_,
                   fmt::format("{}: {} cells are empty or NA; numbers take their column's typical value",
                               reading_.file().path, missing_));
    features.layout = std::move(layout);
    for (size_t column = 0; column < table_.width && features.captions.empty(); ++column) {
      if (may_be_captions(column)) features.captions = captions_in(columns_[column]);
    }
    Parts parts{.features = std::move(features)};
    if (label != nullptr) {
      parts.labels = labels_in(table_, *label, rows, reading_.ids);
      parts.labels->ids = parts.features->ids;
    }
    return parts;
  }

 private:
  KeyColumn* keys_of(std::optional<size_t> column) {
    const auto found = std::ranges::find(keyed_, column.value_or(table_.width), &KeyColumn::column);
    return found == keyed_.end() ? nullptr : &*found;
  }
  KeyColumn* keys_used(Use use) { return keys_of(column_used(uses_, use)); }
  bool may_be_captions(size_t column) const {
    const Use use = uses_[column];
    return (is_feature(use) || use == Use::other_id || use == Use::other_label) &&
           is_caption_name(names_[column], use == Use::other_label);
  }

  LayoutPart read_layout_columns() {
    LayoutSource source = layout_source(table_);
    for (size_t column = 0; column < table_.width; ++column) {
      source.entries[column].is_open = uses_[column] == Use::open;
      if (uses_[column] == Use::id || uses_[column] == Use::label) source.entries[column].may_be_batch = false;
    }
    LayoutChoice choice = read_layout(source, reading_);
    constexpr std::array kUses{Use::open, Use::coordinate, Use::batch, Use::other_coordinate};
    for (size_t column = 0; column < table_.width; ++column) {
      if (choice.roles[column] != LayoutRole::none) uses_[column] = kUses[static_cast<size_t>(choice.roles[column])];
    }
    return std::move(choice.part);
  }

  // Fills `columns_` with all that may be wanted, and `keyed_` with those that may be ids or labels.
  void read_cells() {
    const bool seek_ids = reading_.sources.id_column.empty() && !column_used(uses_, Use::id);
    std::vector<size_t> as_keys;
    std::vector<size_t> as_numbers;
    std::vector<size_t> keyed;  // Places in `as_keys`.
    for (size_t column = 0; column < table_.width; ++column) {
      const Use use = uses_[column];
      if (use > Use::spelled) continue;
      const bool is_candidate = use == Use::open && seek_ids && may_hold_ids(table_, column, reading_);
      if (is_candidate) candidates_.push_back(keyed.size());
      if (is_candidate || use == Use::id || use == Use::label || (use == Use::open && names_things(table_, column))) {
        keyed.push_back(as_keys.size());
        as_keys.push_back(column);
      } else if (!table_.typed) {
        (use <= Use::feature && is_plain(table_, column) ? as_numbers : as_keys).push_back(column);
      }
    }
    Columns read = read_columns(table_, as_keys, as_numbers, reading_.ids, kNotANumber);
    rows_ = read.rows;
    if (rows_ > kMaxExtent) refuse("it has more than {} rows", kMaxExtent);
    empty_rows_ = std::ranges::count_if(read.gaps, [&](int64_t gap) { return gap > 0 && gap < rows_; });
    for (const size_t at : keyed) keyed_.push_back(key_column(read, as_keys, at, reading_.ids));

    columns_ = table_.typed ? table_.typed->columns : std::vector<Column>(table_.width);
    if (table_.typed) return;
    const std::shared_ptr<char> memory = allocate_bytes(read.numbers.size() * sizeof(float));
    keep_pages_small(memory.get());
    auto* const numbers = reinterpret_cast<float*>(memory.get());
    transpose(std::exchange(read.numbers, {}).data(), rows_, std::ssize(as_numbers), numbers);
    for (size_t at = 0; at < as_numbers.size(); ++at)
      columns_[as_numbers[at]].cells = Column::Floats(std::span(numbers + at * rows_, rows_), memory);
    spelled_ = std::move(read);
    as_keys_ = std::move(as_keys);
  }

  void find_ids() {
    std::vector<KeyColumn*> candidates;
    candidates.reserve(candidates_.size());
    for (const size_t index : candidates_) candidates.push_back(&keyed_[index]);
    if (const KeyColumn* found = find_id_column(table_, candidates, "--id-column", reading_))
      uses_[found->column] = Use::id;
    const Sources& sources = reading_.sources;
    const KeyColumn* ids = keys_used(Use::id);
    if (table_.header.empty() && sources.features_header.empty() &&
        (ids != nullptr ? may_be_header(table_, *ids, reading_) : may_be_header(table_, rows_, reading_)))
      refuse_unclear_header(table_, table_.sample.front(), "--features-header");
    if (ids == nullptr && sources.feature_format.empty() && sources.id_column.empty())
      refuse_likely_triplets(table_, keyed_, reading_);
  }

  void settle_uses() {
    const KeyColumn* ids = keys_used(Use::id);
    for (const KeyColumn& column : keyed_) {
      Use& use = uses_[column.column];
      // Gephi calls a node's caption its label, and a target may be a measure. Neither has classes.
      if (use == Use::label && reading_.sources.label_column.empty() && column.distinct.size() > 9 &&
          column.nearly_unique())
        use = Use::other_label;
      if (use != Use::open) continue;
      const bool is_named = names_things(table_, column.column);
      if ((is_named && column.nearly_unique()) || (ids != nullptr && column.keys == ids->keys)) {
        use = Use::other_id;
      } else if (is_named && column.distinct.size() > 1) {
        kinds_.push_back(names_[column.column] + "=category");
      }
    }
    std::ranges::replace(uses_, Use::open, Use::feature);
    for (const StatedKind& stated : stated_kinds(table_, reading_.sources))
      kinds_.push_back((stated.column ? names_[*stated.column] : stated.name) + stated.kind);
    for (size_t at = 0; at < as_keys_.size(); ++at) {
      if (is_feature(uses_[as_keys_[at]]) || may_be_captions(as_keys_[at]))
        columns_[as_keys_[at]].cells = texts_of(spelled_, at, as_keys_.size(), reading_.ids);
    }
    spelled_ = {};
  }

  FeaturePart encoded() {
    const Sources& sources = reading_.sources;
    smoothcut::Table offered;
    for (size_t column = 0; column < table_.width; ++column) {
      if (is_feature(uses_[column])) offered.columns.push_back({names_[column], columns_[column].cells});
    }
    EncodingOptions options = cell_options(table_);
    options.decimal = sources.decimal;
    options.kinds = kinds_;
    options.date_order = sources.date_order;
    auto [encoding, result] = sources.encoding
                                  ? std::pair(*sources.encoding, apply_encoding(*sources.encoding, offered, options))
                                  : encode(offered, options);
    if (encoding.columns.empty()) result.matrix = DenseMatrix{.rows = rows_};
    missing_ = result.missing_values;

    FeaturePart features{std::visit([](auto& matrix) { return held(std::move(matrix)); }, result.matrix)};
    if (!table_.header.empty() || std::ranges::any_of(encoding.columns, &ColumnEncoding::has_terms))
      features.names = encoding.feature_names();
    features.description = std::move(result.description);
    features.encoding = std::make_shared<Encoding>(std::move(encoding));
    return features;
  }

  const Table& table_;
  Reading& reading_;
  Cells names_;
  Uses uses_;
  int64_t rows_ = 0;
  std::vector<Column> columns_;  // One for each of the table's.
  Columns spelled_;              // Those of `as_keys_`, until it is known which are wanted as text.
  std::vector<size_t> as_keys_;
  std::vector<KeyColumn> keyed_;
  std::vector<size_t> candidates_;  // Those of `keyed_` that may hold the ids.
  std::vector<std::string> kinds_;
  int64_t empty_rows_ = 0;  // Between others.
  int64_t missing_ = 0;
};

}  // namespace

Parts read_feature_text(const File& file, Reading& reading) {
  const Sources& sources = reading.sources;
  const Table table = open_node_table(file, {sources.features_header, "--features-header"}, false, reading);
  if (sources.feature_format == "triplets" || (sources.feature_format.empty() && is_headed_as_triplets(table)))
    return {.features = read_triplets(table, reading)};
  reading.read_feature_table = true;
  return FeatureTable(file, table, reading).read();
}

}  // namespace smoothcut::io
