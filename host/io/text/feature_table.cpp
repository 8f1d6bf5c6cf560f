// A row for each node. Each column is given a role first: id, label, number, category, or none.
#include <algorithm>
#include <cmath>
#include <map>

#include "host/core/refuse.hpp"
#include "host/io/layout_sources.hpp"
#include "host/io/text/feature_columns.hpp"
#include "host/io/text/listed_features.hpp"
#include "host/io/text/readers.hpp"
#include "host/io/words.hpp"

namespace smoothcut::io {
namespace {

constexpr std::string_view kNotANumber = "; correct it, or name the column in --categorical or --ignore";
constexpr std::string_view kTriplets = "if each row is a node, a feature and a value, say --feature-format triplets";

enum class Use : std::uint8_t {
  open,
  id,
  label,
  number,
  category,
  // The rest are left out.
  ignored,
  empty,
  constant,
  unique,
  other_id,
  other_label,
  other_coordinate,
  // These are read apart.
  coordinate,
  batch
};
constexpr std::array<std::string_view, 14> kUseNames{
    "",           "id",       "label",         "number",     "category", "ignored",
    "empty",      "constant", "nearly unique", "another id", "a label",  "other coordinates",
    "coordinate", "batch"};

using Uses = std::vector<Use>;

std::optional<size_t> column_used(const Uses& uses, Use use) {
  const auto found = std::ranges::find(uses, use);
  return found == uses.end() ? std::nullopt : std::optional<size_t>(found - uses.begin());
}

// LINQS's layout, whatever the file is called: numbers, and a word at the end.
bool ends_with_class(const Table& table) {
  if (!table.header.empty() || table.needed < 3 || table.is_numeric(table.needed - 1)) return false;
  for (size_t column = 1; column + 1 < table.needed; ++column) {
    if (!table.is_numeric(column)) return false;
  }
  return std::ranges::none_of(table.sample,
                              [&](const SampleRow& row) { return to_number(row.cells[table.needed - 1]).has_value(); });
}

// The roles that options, names and the format give.
Uses stated_uses(const File& file, const Table& table, const Reading& reading) {
  const Sources& sources = reading.sources;
  Uses uses(table.width, Use::open);
  const auto give = [&](std::optional<size_t> column, Use use) {
    if (!column) return;
    if (uses[*column] != Use::open && uses[*column] != use) refuse("{} is given two roles", table.title(*column));
    uses[*column] = use;
  };
  const auto offer = [&](size_t column, Use use) { uses[column] = uses[column] == Use::open ? use : uses[column]; };
  if (!sources.id_column.empty()) give(table.require({sources.id_column, "--id-column"}), Use::id);
  for (const std::string& name : sources.categorical) give(table.require({name, "--categorical"}), Use::category);
  for (const std::string& name : sources.ignore) give(table.require({name, "--ignore"}), Use::ignored);

  const bool labels_elsewhere = !sources.labels.empty();
  const bool is_linqs = file.extension() == ".content";
  if (is_linqs && sources.id_column.empty()) offer(0, Use::id);
  if (!sources.label_column.empty() && !labels_elsewhere)
    give(table.require({sources.label_column, "--label-column"}), Use::label);
  if (sources.label_column == "none") return uses;

  std::vector<size_t> labels = named_label_columns(table);
  if (is_linqs || ends_with_class(table)) labels = {table.needed - 1};
  std::error_code unknown;
  const bool is_labels_file = std::filesystem::equivalent(file.path, sources.labels, unknown);
  const std::string& twin = is_labels_file && table.header.empty() ? sources.label_column : reading.labels_column;
  if (is_labels_file || !to_digits(twin)) {
    if (const auto column = table.find(twin)) labels.push_back(*column);
  }
  const bool take = labels.size() == 1 && !labels_elsewhere && sources.label_column.empty();
  for (const size_t column : labels) offer(column, take ? Use::label : Use::other_label);
  return uses;
}

bool has_words(const Table& table, size_t column) {
  size_t filled = 0;
  for (const SampleRow& row : table.sample) {
    const std::optional<double> value = table.value(row.cells[column]);
    if (!value) return true;
    filled += std::isnan(*value) ? 0 : 1;
  }
  return filled == 0;  // Later rows will tell.
}

// The role of a column that was read as text and is neither the id nor the label.
Use use_of(const Table& table, const KeyColumn& column, const KeyColumn* ids, const Reading& reading) {
  if (column.distinct.empty()) return Use::empty;
  if (is_named_id(table, column.column) && column.nearly_unique()) return Use::other_id;
  if (ids != nullptr && column.keys == ids->keys) return Use::other_id;
  std::vector<bool> is_number;
  for (const Key key : column.distinct.keys()) {
    const std::string cell = reading.ids.text(key);
    is_number.push_back(key >= 0 || table.value(cell) || to_number(cell, ',') || looks_numeric(cell));
  }
  int64_t balance = 0;  // One word among numbers is a slip, and must not turn them into categories.
  for (const Key key : column.keys) balance += key == kNoKey ? 0 : is_number[column.distinct.find(key)] ? 1 : -1;
  if (balance >= 0 && !is_named_id(table, column.column)) return Use::number;
  if (column.distinct.size() == 1) return Use::constant;
  return column.nearly_unique() ? Use::unique : Use::category;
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

void describe(const Table& table, const Uses& uses, Reading& reading) {
  FileAccount& account = reading.file();
  account.format = "table, " + table.layout;
  std::map<Use, Cells> left_out;
  for (size_t column = 0; column < table.width; ++column) {
    if (uses[column] == Use::empty && table.is_void(column)) continue;
    const std::string name(kUseNames[static_cast<size_t>(uses[column])]);
    const bool is_left_out = uses[column] >= Use::ignored && uses[column] < Use::coordinate;
    account.parts.push_back(
        {table.name(column), is_left_out && uses[column] != Use::ignored ? "left out: " + name : name});
    if (is_left_out) left_out[uses[column]].push_back(table.name(column));
  }
  for (const auto& [use, names] : left_out) {
    reading.count(
        "ignored_columns", std::ssize(names),
        fmt::format("{}: left out {} ({})", account.path, listed(names), kUseNames[static_cast<size_t>(use)]));
  }
  if (const auto label = column_used(uses, Use::label); label && reading.sources.label_column.empty()) {
    reading.notes.push_back(fmt::format("{}: {} is taken for the labels; --label-column none makes it a feature",
                                        account.path, table.title(*label)));
  }
}

class FeatureTable {
 public:
  FeatureTable(const File& file, const Table& table, Reading& reading)
      : file_(file), table_(table), reading_(reading), uses_(stated_uses(file, table, reading)) {}

  Parts read() {
    read_layout_columns();
    read_cells();
    find_ids();
    settle_text_columns();
    describe(table_, uses_, reading_);
    return assemble_parts();
  }

 private:
  KeyColumn* text_used(Use use) {
    const std::optional<size_t> column = column_used(uses_, use);
    return column ? &*std::ranges::find(texts_, *column, &KeyColumn::column) : nullptr;
  }

  void read_layout_columns() {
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
    layout_ = std::move(choice.part);
  }

  void read_cells() {
    const bool seek_ids = reading_.sources.id_column.empty() && !column_used(uses_, Use::id);
    std::vector<size_t> as_keys;
    for (size_t column = 0; column < table_.width; ++column) {
      Use& use = uses_[column];
      if (use >= Use::ignored) continue;
      const bool is_candidate = use == Use::open && seek_ids && may_hold_ids(table_, column, reading_);
      if (is_candidate) candidates_.push_back(as_keys.size());
      if (use == Use::open && !is_candidate && !is_named_id(table_, column) && !has_words(table_, column))
        use = Use::number;
      (use == Use::number ? features_.numeric : as_keys).push_back(column);
    }
    Columns columns = read_columns(table_, as_keys, features_.numeric, reading_.ids, kNotANumber);
    if (columns.rows > kMaxExtent) refuse("it has more than {} rows", kMaxExtent);
    if (file_.fill_numbers) file_.fill_numbers(features_.numeric, columns.numbers);
    texts_ = key_columns(columns, as_keys, reading_.ids);
    empty_rows_ = std::ranges::count_if(columns.gaps, [&](int64_t gap) { return gap > 0 && gap < columns.rows; });
    features_.rows = columns.rows;
    features_.numbers = std::move(columns.numbers);
  }

  void find_ids() {
    std::vector<KeyColumn*> candidates;
    candidates.reserve(candidates_.size());
    for (const size_t index : candidates_) candidates.push_back(&texts_[index]);
    if (const KeyColumn* found = find_id_column(table_, candidates, "--id-column", reading_))
      uses_[found->column] = Use::id;
    const Sources& sources = reading_.sources;
    const KeyColumn* ids = text_used(Use::id);
    if (table_.header.empty() && sources.features_header.empty() &&
        (ids != nullptr ? may_be_header(table_, *ids, reading_) : may_be_header(table_, features_.rows, reading_)))
      refuse_unclear_header(table_, table_.sample.front(), "--features-header");
    if (ids == nullptr && sources.feature_format.empty() && sources.id_column.empty())
      refuse_likely_triplets(table_, texts_, reading_);
  }

  void settle_text_columns() {
    const KeyColumn* ids = text_used(Use::id);
    std::vector<const KeyColumn*> numeric;
    for (KeyColumn& column : texts_) {
      Use& use = uses_[column.column];
      // Gephi calls a node's caption its label, and a target may be a measure. Neither has classes.
      if (use == Use::label && reading_.sources.label_column.empty() && column.distinct.size() > 9 &&
          column.nearly_unique())
        use = Use::other_label;
      if (use == Use::id || use == Use::label || use == Use::other_label) continue;
      drop_gaps(column, is_missing, reading_.ids);
      if (use == Use::open || column.distinct.empty()) use = use_of(table_, column, ids, reading_);
      if (use == Use::number) numeric.push_back(&column);
      if (use == Use::category) features_.categories.push_back(&column);
    }
    add_numeric(features_, table_, numeric, reading_.ids, kNotANumber);
  }

  Parts assemble_parts() {
    std::vector<int32_t> rows;
    Parts parts{.features = assemble(std::move(features_), table_, reading_)};
    Matrix& matrix = parts.features->matrix;
    const KeyColumn* label = text_used(Use::label);
    if (const KeyColumn* ids = text_used(Use::id)) {
      const auto alike = [&](int64_t a, int64_t b) {
        return rows_equal(matrix, a, b) && layout_.rows_equal(a, b, matrix.rows()) &&
               (label == nullptr || label->keys[a] == label->keys[b]);
      };
      rows = first_rows(table_, *ids, alike, table_.needed <= 3 ? fmt::format("; {}", kTriplets) : "", reading_);
      if (std::ssize(rows) < matrix.rows()) layout_.take(rows, matrix.rows());
      if (std::ssize(rows) < matrix.rows()) matrix = take_rows(matrix, rows);
      parts.features->ids = ids->distinct;
    } else {
      reading_.count("empty_rows", empty_rows_,
                     fmt::format("{}: {} empty rows are not taken for nodes; if they are, write NA in their cells",
                                 reading_.file().path, empty_rows_));
    }
    parts.features->layout = std::move(layout_);
    if (label != nullptr) {
      parts.labels = labels_in(table_, *label, rows, reading_.ids);
      parts.labels->ids = parts.features->ids;
    }
    return parts;
  }

  const File& file_;
  const Table& table_;
  Reading& reading_;
  Uses uses_;
  std::vector<KeyColumn> texts_;
  std::vector<size_t> candidates_;  // Those of `texts_` that may hold the ids.
  FeatureColumns features_;
  LayoutPart layout_;
  int64_t empty_rows_ = 0;  // Between others.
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
