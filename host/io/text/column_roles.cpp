#include "host/io/text/column_roles.hpp"

#include <map>

#include "host/core/refuse.hpp"
#include "host/io/words.hpp"

namespace smoothcut::io {
namespace {

// LINQS's layout, whatever the file is called: numbers, and a word at the end.
bool ends_with_class(const Table& table) {
  if (!table.header.empty() || table.needed < 3 || table.is_numeric(table.needed - 1)) return false;
  for (size_t column = 1; column + 1 < table.needed; ++column) {
    if (!table.is_numeric(column)) return false;
  }
  return std::ranges::none_of(table.sample,
                              [&](const SampleRow& row) { return to_number(row.cells[table.needed - 1]).has_value(); });
}

}  // namespace

std::vector<StatedKind> stated_kinds(const Table& table, const Sources& sources) {
  std::vector<StatedKind> stated;
  for (const std::string& entry : sources.kinds) {
    const size_t sign = std::min(entry.rfind('='), entry.size());
    const std::string name = entry.substr(0, sign);
    const bool is_column = sign < entry.size() && (!name.ends_with('*') || table.find(name));
    stated.push_back({is_column ? table.require({name, "--kind"}) : std::nullopt, name, entry.substr(sign)});
  }
  for (const std::string& name : sources.categorical)
    stated.push_back({table.require({name, "--categorical"}), name, "=category"});
  for (const std::string& name : sources.text) stated.push_back({table.require({name, "--text"}), name, "=text"});
  std::erase_if(stated, [](const StatedKind& entry) { return entry.name == "none"; });
  return stated;
}

Uses stated_uses(const File& file, const Table& table, std::span<const std::string> names, const Reading& reading) {
  const Sources& sources = reading.sources;
  Uses uses(table.width, Use::open);
  const auto give = [&](std::optional<size_t> column, Use use) {
    if (!column) return;
    if (uses[*column] != Use::open && uses[*column] != use) refuse("{} is given two roles", table.title(*column));
    uses[*column] = use;
  };
  const auto offer = [&](size_t column, Use use) { uses[column] = uses[column] == Use::open ? use : uses[column]; };
  if (!sources.id_column.empty()) give(table.require({sources.id_column, "--id-column"}), Use::id);
  for (const StatedKind& stated : stated_kinds(table, sources)) give(stated.column, Use::spelled);
  for (const std::string& name : sources.ignore) give(table.require({name, "--ignore"}), Use::ignored);
  if (sources.encoding) {
    std::map<std::string_view, bool> is_spelled;
    for (const ColumnEncoding& column : sources.encoding->columns)
      is_spelled[column.name] = column.form != ColumnEncoding::Form::numbers || column.decimal != table.decimal;
    for (size_t column = 0; column < table.width; ++column) {
      if (const auto found = is_spelled.find(names[column]); found != is_spelled.end())
        offer(column, found->second ? Use::spelled : Use::feature);
    }
  }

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

}  // namespace smoothcut::io
