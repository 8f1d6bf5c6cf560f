#include "tools/cli/result_tables.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <numeric>

namespace smoothcut::cli {
namespace {

// A sign, then digits with perhaps a point and an exponent.
bool is_signed_number(std::string_view id) {
  if (id.size() < 2 || (id[0] != '+' && id[0] != '-') || id.find_first_of("0123456789.") != 1) return false;
  double ignored = 0;
  return std::from_chars(id.data() + 1, id.data() + id.size(), ignored).ptr == id.data() + id.size();
}

// A spreadsheet would run such an id, unless an apostrophe comes first. An id that already has apostrophes there gets
// one more, so that taking one away always gives the original.
bool needs_apostrophe(std::string_view id) {
  const size_t first = id.find_first_not_of('\'');
  return first != std::string_view::npos && std::string_view("=+-@\t\r").find(id[first]) != std::string_view::npos &&
         !is_signed_number(id);
}

// Beyond RFC 4180's characters, those at which some readers split a line, trim a cell or begin a comment.
bool needs_quotes(std::string_view id) {
  const auto is_special = [](char c) {
    return c == ',' || c == '"' || c == '\n' || c == '\r' || c == ';' || c == '\t';
  };
  return id.empty() || id.front() == ' ' || id.back() == ' ' || id.front() == '#' || id.front() == '%' ||
         std::ranges::any_of(id, is_special);
}

// Collects cells, and hands them to the stream in large pieces.
class Table {
 public:
  Table(std::ostream& out, const Names& names, std::string header)
      : out_(out), names_(names), text_(std::move(header) + '\n') {}

  void add_number(int64_t value) {
    std::array<char, 20> digits{};
    text_.append(digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), value).ptr);
    text_ += ',';
  }

  // From 0 to 1, with four decimals.
  void add_share(float value) {
    const int64_t scaled = std::lrint(value * 1e4);
    text_ += static_cast<char>('0' + scaled / 10'000);
    text_ += '.';
    for (const int unit : {1000, 100, 10, 1}) text_ += static_cast<char>('0' + scaled / unit % 10);
    text_ += ',';
  }

  void add_node(int64_t node) {
    if (names_.nodes.empty()) {
      add_number(names_.first_node + node);
      return;
    }
    add_text(names_.nodes[node]);
  }

  void add_nothing() { text_ += ','; }

  void add_text(const std::string& id) {
    const bool is_quoted = needs_quotes(id);
    if (is_quoted) text_ += '"';
    if (needs_apostrophe(id)) text_ += '\'';
    if (is_quoted) {
      for (const char c : id) text_.append(c == '"' ? 2 : 1, c);
      text_ += '"';
    } else {
      text_ += id;
    }
    text_ += ',';
  }

  void end_row() {
    constexpr size_t kPieceBytes = 1 << 16;
    text_.back() = '\n';
    if (text_.size() >= kPieceBytes) flush();
  }

  void flush() {
    out_ << text_;
    text_.clear();
  }

 private:
  std::ostream& out_;
  const Names& names_;
  std::string text_;
};

}  // namespace

void write_clusters(std::ostream& out, const Run& run, const Names& names) {
  const bool has_misfits = run.diagnosis && !run.diagnosis->misfits.empty();
  Table table(out, names,
              std::string("node,cluster") + (run.orders.empty() ? "" : ",order") +
                  (run.diagnosis ? ",confidence,second" : "") + (has_misfits ? ",misfit" : ""));
  for (int64_t node = 0; node < std::ssize(run.clusters); ++node) {
    table.add_node(node);
    table.add_number(run.number(run.clusters[node]));
    if (!run.orders.empty()) table.add_number(run.orders[node]);
    if (run.diagnosis) table.add_share(run.diagnosis->confidence[node]);
    if (run.diagnosis) table.add_number(run.number(run.diagnosis->second[node]));
    if (has_misfits) table.add_number(run.diagnosis->misfits[node]);
    table.end_row();
  }
  table.flush();
}

smoothcut::Table clusters_table(const Run& run, const Names& names) {
  const auto widened = [](const auto& cells) {
    return Column::Integers(std::vector<int64_t>(cells.begin(), cells.end()));
  };
  std::vector<int32_t> rows(run.clusters.size());
  std::iota(rows.begin(), rows.end(), 0);
  std::vector<int64_t> numbers(names.nodes.empty() ? rows.size() : 0);
  std::iota(numbers.begin(), numbers.end(), names.first_node);
  smoothcut::Table table{
      {{"node", Column::Integers(std::move(numbers))}, {"cluster", widened(run.numbered(run.clusters))}}};
  if (!names.nodes.empty()) table.columns[0].cells = Column::Texts{std::move(rows), {names.nodes, nullptr}};
  if (!run.orders.empty()) table.columns.push_back({"order", widened(run.orders)});
  if (!run.diagnosis) return table;
  table.columns.push_back({"confidence", Column::Floats(run.diagnosis->confidence, nullptr)});
  table.columns.push_back({"second", widened(run.numbered(run.diagnosis->second))});
  if (!run.diagnosis->misfits.empty()) table.columns.push_back({"misfit", widened(run.diagnosis->misfits)});
  return table;
}

void write_table(std::ostream& out, const smoothcut::Table& cells) {
  std::string header;
  for (const Column& column : cells.columns) header += (header.empty() ? "" : ",") + column.name;
  const Names none;
  Table table(out, none, header);
  for (int64_t row = 0; row < cells.rows(); ++row) {
    for (const Column& column : cells.columns) {
      if (const std::string text = column.text(row); text.empty()) {
        table.add_nothing();
      } else if (std::holds_alternative<Column::Doubles>(column.cells)) {
        table.add_share(static_cast<float>(column.number(row)));
      } else {
        table.add_text(text);
      }
    }
    table.end_row();
  }
  table.flush();
}

void write_levels(std::ostream& out, const Run& run, const Names& names) {
  const Tree& tree = run.diagnosis.value().tree;
  std::string header = "node";
  for (size_t level = 0; level < tree.levels.size(); ++level) header += ",level_" + std::to_string(level);
  Table table(out, names, header);
  for (int64_t node = 0; node < std::ssize(tree.leaves); ++node) {
    table.add_node(node);
    for (size_t level = 0; level < tree.levels.size(); ++level) {
      const int32_t cluster = tree.levels[level].of_leaves[tree.leaves[node]];
      table.add_number(level == tree.chosen ? run.number(cluster) : cluster);
    }
    table.end_row();
  }
  table.flush();
}

void write_edges(std::ostream& out, std::span<const Edge> edges, const Names& names) {
  Table table(out, names, "source,target");
  for (const auto& [source, target] : edges) {
    table.add_node(source);
    table.add_node(target);
    table.end_row();
  }
  table.flush();
}

}  // namespace smoothcut::cli
