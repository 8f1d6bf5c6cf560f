// One edge a row: two ids, and perhaps a weight.
#include <algorithm>

#include <cmath>

#include "host/core/refuse.hpp"
#include "host/io/kinds.hpp"
#include "host/io/numbering.hpp"
#include "host/io/text/columns.hpp"
#include "host/io/text/readers.hpp"
#include "host/io/words.hpp"

namespace smoothcut::io {
namespace {

constexpr std::string_view kSources =
    "source src from u start head origin fromnodeid fromnode fromid sourceid sourcenode srcid startid citing subject";
constexpr std::string_view kTargets =
    "target tgt dst dest destination to v end tail tonodeid tonode toid targetid targetnode dstid endid cited object";
constexpr std::string_view kWeights = "weight weights edgeweight w";
constexpr std::string_view kRelations = "relation relationship relationtype rel predicate interaction edgetype";
// More columns than this, none of them known by name, are likelier a matrix than a list.
constexpr size_t kMostUnknownColumns = 8;

std::optional<size_t> column_named(const Cells& cells, std::string_view names) {
  const auto found =
      std::ranges::find_if(cells, [&](const std::string& cell) { return is_among(simple(cell), names); });
  return found == cells.end() ? std::nullopt : std::optional<size_t>(found - cells.begin());
}

bool names_ends(const Table& table, const SampleRow& row) {
  const std::optional<size_t> source = column_named(row.cells, kSources);
  const std::optional<size_t> target = column_named(row.cells, kTargets);
  if (!source || !target) return false;
  // In a graph of letters, "u v" can be an edge.
  return row.cells[*source].size() > 1 ||
         !(table.recurs(row, row.cells[*source]) || table.recurs(row, row.cells[*target]));
}

std::string without_digits(std::string text) {
  std::erase_if(text, [](char c) { return c >= '0' && c <= '9'; });
  return text;
}

// Such as from_user.
bool starts_with_word(const std::string& name, std::string_view words) {
  const size_t end = name.find_first_of("_ .");
  return end != std::string::npos && end > 1 && is_among(lower(name.substr(0, end)), words);
}

// Such as id_1 and id_2, or geneA and geneB.
bool are_twins(const std::string& first, const std::string& second) {
  const std::string one = simple(first);
  const std::string two = simple(second);
  return one.size() > 2 && one.size() == two.size() && one.compare(0, one.size() - 1, two, 0, two.size() - 1) == 0 &&
         is_among(std::string{one.back(), two.back()}, "12 01 ab ij xy");
}

std::optional<bool> is_edge_header(const Table& table, const SampleRow& row, const Reading& reading) {
  const Cells& cells = row.cells;
  if (table.needed < 2) return false;
  if (cells[0].empty() && table.needed > 2 && !table.is_void(0)) return true;  // The index of pandas.
  for (size_t column = 2; column < table.needed; ++column) {
    if (table.is_numeric(column) && !table.value(cells[column])) return true;
  }
  if (cells[0] == "0" && cells[1] == "1" && !table.is_numeric(0) && !table.is_numeric(1))  // pandas numbers columns.
    return !table.recurs(row, "0") && !table.recurs(row, "1");
  for (const std::string& id : {cells[0], cells[1]}) {
    if (id.empty() || to_number(id) || table.recurs(row, id)) return false;
  }
  if (is_id_name(cells[0]) && is_id_name(cells[1]) && table.is_numeric(0) && table.is_numeric(1)) return true;
  // The first line of another file may be a header with the same word.
  const auto is_a_node = [&](const std::string& id, bool with_first_line) {
    return std::ranges::any_of(reading.node_texts, [&](std::string_view text) {
      return mentions(text.substr(with_first_line ? 0 : std::min(text.size(), text.find_first_of("\r\n"))), id);
    });
  };
  if (is_a_node(cells[0], true) && is_a_node(cells[1], true)) return false;
  if (table.is_numeric(0) && table.is_numeric(1)) return true;
  const std::string pattern = without_digits(cells[0]);
  const bool like_others = std::ranges::any_of(table.sample, [&](const SampleRow& other) {
    return &other != &row && pattern != cells[0] && without_digits(other.cells[0]) == pattern;
  });
  if (like_others || cells[0].find_first_of("/@") != std::string::npos) return false;
  if (are_twins(cells[0], cells[1]) || (is_id_name(cells[0]) && is_id_name(cells[1]))) return true;
  if ((table.needed > 2 && are_twins(cells[0], cells[2])) || name_two_kinds(cells[0], cells[1]) == true) return true;
  if (starts_with_word(cells[0], kSources) && starts_with_word(cells[1], kTargets)) return true;
  if (is_a_node(table.sample.back().cells[0], true) && !is_a_node(cells[0], false) && !is_a_node(cells[1], false))
    return true;
  return {};
}

struct EdgeColumns {
  std::array<size_t, 2> ends{};
  std::optional<size_t> weight;
  bool are_named = false;  ///< Whether the ends are more than the first columns that could be.
};

// The ends of a table that does not name them: twins, or else the first two that are known to be nothing else.
std::array<size_t, 2> unnamed_ends(const Table& table, std::vector<size_t> open) {
  if (!table.header.empty()) {
    for (const std::string_view other :
         std::array<std::string_view, 3>{"unnamed0 index", "id edgeid time timestamp date year type", kRelations}) {
      std::vector<size_t> kept = open;
      std::erase_if(kept, [&](size_t column) {
        return table.header[column].empty() || is_among(simple(table.header[column]), other);
      });
      if (kept.size() >= 2) open = kept;
    }
    // Side by side, or with something between them. But in "gene1,score1,gene2,score2" the first pair is meant.
    for (const size_t gap : {1, 2}) {
      for (size_t at = 0; at + gap < open.size() && (gap == 1 || at == 0); ++at) {
        if (are_twins(table.header[open[at]], table.header[open[at + gap]])) return {open[at], open[at + gap]};
      }
    }
  }
  if (open.size() < 2) refuse("line {} has no two ids, so it is not a list of edges", table.line(table.sample.front()));
  if (open.size() > kMostUnknownColumns) {
    refuse("it has {} columns; if it is a list of edges, name their ends with --source-column and --target-column",
           table.needed);
  }
  return {open[0], open[1]};
}

EdgeColumns choose_columns(const Table& table, const Sources& sources) {
  const auto choose = [&](const Given& given, std::string_view names) {
    return given.value.empty() ? column_named(table.header, names) : table.require(given);
  };
  if (sources.source_column.empty() != sources.target_column.empty())
    refuse("--source-column and --target-column go together");
  EdgeColumns columns{.weight = choose({sources.weight_column, "--weight-column"}, kWeights)};
  const std::optional<size_t> source = choose({sources.source_column, "--source-column"}, kSources);
  const std::optional<size_t> target = choose({sources.target_column, "--target-column"}, kTargets);
  std::vector<size_t> open;
  for (size_t column = 0; column < table.width; ++column) {
    if (column != columns.weight && !table.is_void(column)) open.push_back(column);
  }
  columns.ends = source && target ? std::array{*source, *target} : unnamed_ends(table, open);
  const auto [from, to] = columns.ends;
  columns.are_named =
      (source && target) || (!table.header.empty() && (are_twins(table.header[from], table.header[to]) ||
                                                       name_two_kinds(table.header[from], table.header[to]) == true));
  if (source && target && sources.source_column.empty() && is_among(simple(table.header[from]), "from start")) {
    // After two other columns, these are likely the times between which an edge lasted.
    const std::array<size_t, 2> first =
        unnamed_ends(table, {open.begin(), open.begin() + std::min<ptrdiff_t>(std::ssize(open), kMostUnknownColumns)});
    if (first[1] < std::min(from, to)) {
      refuse("the ends may be {} and {}, or {} and {}; say which with --source-column and --target-column",
             table.title(first[0]), table.title(first[1]), table.title(from), table.title(to));
    }
  }
  if (from == to || from == columns.weight || to == columns.weight)
    refuse("{} is given two roles", table.title(to == columns.weight ? to : from));
  if (!table.header.empty() || !sources.weight_column.empty()) return columns;

  for (const size_t column : open) {
    if (column == from || column == to) continue;
    for (const SampleRow& row : table.sample) {
      const std::string& cell = row.cells[column];
      if (cell.starts_with("{'")) {
        refuse(
            "line {} has NetworkX's edge data; save weights with write_weighted_edgelist, or say --weight-column none",
            table.line(row));
      }
      if (to_number(cell, table.decimal) || looks_numeric(cell)) {
        refuse(
            "line {0} has {1} in column {2}, which may be a weight or not; say which with --weight-column {2} or "
            "--weight-column none, or name it as an end with --source-column and --target-column",
            table.line(row), shown(cell), column + 1);
      }
    }
  }
  return columns;
}

void check_rows(const Table& table, const EdgeColumns& chosen, const Columns& columns) {
  if (const auto empty = std::ranges::find(columns.keys, kNoKey); empty != columns.keys.end()) {
    const int64_t at = empty - columns.keys.begin();
    refuse("line {} has no id in {}", line_of_row(table, at / 2), table.title(chosen.ends[at % 2]));
  }
  const auto bad = std::ranges::find_if(columns.numbers, [](float weight) { return weight < 0; });
  if (bad != columns.numbers.end()) {
    refuse("line {} has the negative weight {}; --weight-column none ignores weights",
           line_of_row(table, bad - columns.numbers.begin()), *bad);
  }
}

// Where all other ids are numbers, NaN or a dash stands for an id that is missing, and would become a hub.
void refuse_placeholders(const Table& table, const GraphPart& graph, const IdTable& ids) {
  std::optional<Key> found;
  bool has_numbers = false;
  for (const Key key : graph.ids.keys()) {
    const std::string id = key >= 0 ? "" : ids.text(key);
    if (key >= 0 || to_number(id)) {
      has_numbers = true;
    } else if (is_missing(id) || is_spreadsheet_error(id) || is_among(id, "- ? None")) {
      found = found.value_or(key);
    } else {
      return;
    }
  }
  if (!found || !has_numbers) return;
  refuse("line {} has {} in place of a node's number",
         line_of_row(table, (std::ranges::find(graph.ends, *found) - graph.ends.begin()) / 2), shown(ids.text(*found)));
}

// Files that were put end to end repeat their header. And in a graph of words, "from to" can be an edge.
void refuse_header_as_ids(const Table& table, const EdgeColumns& chosen, const GraphPart& graph,
                          const Reading& reading) {
  if (table.typed || table.header.empty() || !reading.sources.graph_header.empty()) return;
  const Key from = reading.ids.find(table.header[chosen.ends[0]]);
  const Key to = reading.ids.find(table.header[chosen.ends[1]]);
  if (from >= 0 || !graph.ids.has(from) || !graph.ids.has(to)) return;
  refuse("the header's {} is also an id in line {}; delete a repeated header, or settle the first with --graph-header",
         shown(reading.ids.text(from)),
         line_of_row(table, (std::ranges::find(graph.ends, from) - graph.ends.begin()) / 2));
}

// In triples, as in "TP53 binds MDM2", the ends are not the first two columns. They are the two that share ids.
void reconsider_ends(const Table& table, EdgeColumns& chosen, Columns& columns, Reading& reading) {
  size_t third = chosen.ends[1] + 1;
  while (third < table.needed && (third == chosen.weight || table.is_void(third))) ++third;
  if (chosen.are_named || third >= table.needed || ends_share_ids(columns.keys)) return;
  const bool is_between_numbers =
      table.is_numeric(chosen.ends[0]) && !table.is_numeric(chosen.ends[1]) && table.header.empty();
  if (table.is_numeric(third) && !is_between_numbers) return;  // Amounts coincide with ids by chance.
  const std::vector<Key> last = read_columns(table, {&third, 1}, {}, reading.ids).keys;
  const auto count_distinct = [&](size_t side) {
    IdList distinct;
    for (size_t at = side; at < columns.keys.size(); at += 2) {
      if (columns.keys[at] != kNoKey) distinct.add(columns.keys[at]);
    }
    return distinct.size();
  };
  const int64_t others = IdList(last).size();
  for (const size_t dropped : {1, 0}) {
    std::vector<Key> ends(columns.keys.size());
    for (size_t row = 0; row < last.size(); ++row) {
      ends[2 * row] = columns.keys[2 * row + 1 - dropped];
      ends[2 * row + 1] = last[row];
    }
    const bool is_linked = ends_share_ids(ends);
    const int64_t values = count_distinct(dropped);
    const bool is_relation = values < others && 2 * values <= columns.rows;
    if (is_linked && (is_relation || table.is_numeric(chosen.ends[dropped]))) {
      chosen.ends = {chosen.ends[1 - dropped], third};
      columns.keys = std::move(ends);
      return;
    }
    if (is_linked || (dropped == 0 && count_distinct(1) < others && 2 * count_distinct(1) <= columns.rows)) {
      refuse("the ends may be {} and {}, or {} may be one of them; say which with --source-column and --target-column",
             table.title(chosen.ends[0]), table.title(chosen.ends[1]), table.title(third));
    }
  }
}

// Floats that are this large have lost their last digits.
void refuse_float_ids(const Table& table, const EdgeColumns& chosen) {
  for (const size_t end : chosen.ends) {
    const Column& column = table.typed->columns[end];
    const double exact = std::holds_alternative<Column::Floats>(column.cells) ? 0x1p24 : 0x1p53;
    if (exact > 0x1p24 && !std::holds_alternative<Column::Doubles>(column.cells)) continue;
    for (int64_t row = 0, rows = column.rows(); row < rows; ++row) {
      if (std::abs(column.number(row)) > exact)
        refuse("{} holds ids as floats, which round those such as {}; save them as integers or text", table.title(end),
               column.text(row));
    }
  }
}

// KONECT's first line says whether the graph is bipartite.
std::optional<bool> stated_kinds(const Table& table) {
  if (!table.text.starts_with('%')) return {};
  const std::string_view words = table.text.substr(std::min(table.text.size(), table.text.find_first_not_of("% ")), 4);
  return words.substr(0, words.find_first_of(" \t\r\n")) == "bip" ? std::optional(true) : std::nullopt;
}

void find_edge_header(Table& table, const File& file, Reading& reading) {
  const Sources& sources = reading.sources;
  const bool is_linqs = file.extension() == ".cites" && sources.graph_header.empty() && table.width == 2 &&
                        !names_ends(table, table.sample.front());
  find_header(table,
              {{is_linqs ? "none" : sources.graph_header, "--graph-header"},
               names_ends,
               [&](const Table& open, const SampleRow& row) { return is_edge_header(open, row, reading); }},
              reading);
}

bool may_be_matrix(const Table& table, const Sources& sources) {
  if (table.needed < 3 || !(sources.source_column + sources.target_column + sources.weight_column).empty())
    return false;
  // The nodes of a matrix may be called u and v.
  const Cells& first = table.typed ? table.header : table.sample.front().cells;
  const std::optional<size_t> source = column_named(first, kSources);
  return !source || !column_named(first, kTargets) || first[*source].size() == 1;
}

}  // namespace

GraphPart read_edge_list(const File& file, Reading& reading) {
  const Sources& sources = reading.sources;
  if (file.extension() == ".content") refuse("it holds features; give it as --features, and the .cites file as GRAPH");
  Table table = file.table ? typed_table(file.table) : find_dialect(as_text(file.bytes), sources, false);
  if (may_be_matrix(table, sources)) {
    if (std::optional<GraphPart> matrix = read_adjacency_table(table, reading)) return std::move(*matrix);
  }
  if (!table.typed) find_edge_header(table, file, reading);
  EdgeColumns chosen = choose_columns(table, sources);
  if (table.typed) refuse_float_ids(table, chosen);
  reading.options_read.insert("--source-column");
  reading.read_edge_columns = true;

  std::vector<size_t> weight;
  if (chosen.weight) weight.push_back(*chosen.weight);
  Columns columns = read_columns(table, chosen.ends, weight, reading.ids, "; --weight-column none ignores weights");
  reconsider_ends(table, chosen, columns, reading);
  check_rows(table, chosen, columns);
  const int64_t missing = fill_with_medians(columns.numbers, weight.size());
  reading.count("missing_weights", missing,
                fmt::format("{}: {} edges have no weight, and take the median", file.path.string(), missing));

  reading.file().format = "edge list, " + table.layout;
  Cells ignored;
  for (size_t column = 0; column < table.width; ++column) {
    const std::string role = column == chosen.ends[0]   ? "source"
                             : column == chosen.ends[1] ? "target"
                             : column == chosen.weight  ? "weight"
                                                        : "ignored";
    if (role == "ignored" && table.is_void(column)) continue;
    if (role == "ignored" && (table.header.empty() || !table.header[column].empty()))
      ignored.push_back(table.name(column));
    reading.file().parts.push_back({table.name(column), role});
  }
  reading.count("ignored_columns", std::ssize(ignored),
                fmt::format("{}: left out {}{}", file.path.string(), listed(ignored),
                            chosen.weight || !sources.weight_column.empty() ? "" : "; --weight-column names a weight"));

  GraphPart graph{.ends = std::move(columns.keys), .weights = std::move(columns.numbers)};
  graph.ids = distinct_ids(graph.ends, reading.ids);
  refuse_placeholders(table, graph, reading.ids);
  refuse_header_as_ids(table, chosen, graph, reading);
  refuse_rounded_ids(graph.ids, reading);
  const auto name = [&](size_t end) { return table.header.empty() ? "" : table.header[chosen.ends[end]]; };
  separate_kinds(graph, {name(0), name(1)}, stated_kinds(table), reading);
  return graph;
}

}  // namespace smoothcut::io
