// The Open Graph Benchmark's raw folder: CSV files without headers, in which nodes are rows from 0.
#include <numeric>

#include "host/core/refuse.hpp"
#include "host/io/limits.hpp"
#include "host/io/numbering.hpp"
#include "host/io/text/node_table.hpp"
#include "host/io/text/readers.hpp"

namespace smoothcut::io {
namespace {

namespace fs = std::filesystem;

std::optional<fs::path> member(const fs::path& folder, const std::string& name) {
  for (const fs::path& path : {folder / (name + ".csv.gz"), folder / (name + ".csv")}) {
    if (std::error_code unknown; fs::exists(path, unknown)) return path;
  }
  return {};
}

std::vector<size_t> all_columns(const Table& table) {
  std::vector<size_t> columns(table.needed);
  std::iota(columns.begin(), columns.end(), 0);
  return columns;
}

// Calls `read` with the member's table, if there is such a member.
void with_member(const fs::path& folder, const std::string& name, const char* role, Reading& reading,
                 const std::function<void(const Table&)>& read) {
  const std::optional<fs::path> path = member(folder, name);
  if (!path) return;
  try {
    const File file = load_file(*path);
    read(bare_table(file.bytes, reading));
  } catch (const InputError& error) {
    refuse("{}: {}", path->filename().string(), error.what());
  }
  reading.file().parts.push_back({path->filename(), role});
}

}  // namespace

bool is_ogb_folder(const fs::path& folder) { return member(folder, "num-node-list") && member(folder, "edge"); }

Parts read_ogb_folder(const fs::path& folder, Role role, Reading& reading) {
  reading.file().format = "Open Graph Benchmark folder";
  int64_t nodes = 0;
  with_member(folder, "num-node-list", "the number of nodes", reading, [&](const Table& table) {
    const Columns counts = read_columns(table, all_columns(table), {}, reading.ids);
    if (counts.keys.size() != 1) refuse("it lists {} separate graphs, and one graph is needed", counts.rows);
    nodes = reading.ids.number(counts.keys[0]).value_or(-1);
  });

  Parts parts;
  if (role == Role::graph) {
    with_member(folder, "edge", "graph", reading, [&](const Table& table) {
      if (table.needed != 2) refuse("it has {} columns, not 2", table.needed);
      GraphPart edges{.ends = read_columns(table, all_columns(table), {}, reading.ids).keys, .base = 0};
      if (std::ranges::count(edges.ends, kNoKey) > 0) refuse("an edge has only one end");
      edges.ids = IdList(edges.ends);
      check_claim(nodes, nodes, std::ssize(edges.ends));
      parts.graph = {.matrix = edges_as_rows(edges, nodes, reading).matrix, .base = 0};
    });
  }
  if (wants(role, Role::features, reading.sources)) {
    with_member(folder, "node-feat", "features", reading, [&](const Table& table) {
      Columns values = read_columns(table, {}, all_columns(table), reading.ids);
      const int64_t missing = fill_with_medians(values.numbers, table.needed);
      reading.count("missing_values", missing,
                    fmt::format("{} feature values are missing, and take the median", missing));
      parts.features = {held(DenseMatrix{values.rows, static_cast<int64_t>(table.needed), std::move(values.numbers)})};
    });
  }
  if (wants(role, Role::labels, reading.sources)) {
    with_member(folder, "node-label", "labels", reading, [&](const Table& table) {
      if (table.needed > 1) {
        reading.notes.push_back(
            fmt::format("{}: each node has {} labels, so none is used", folder.string(), table.needed));
        return;
      }
      const Columns classes = read_columns(table, all_columns(table), {}, reading.ids);
      parts.labels = labels_in(table, key_columns(classes, all_columns(table), reading.ids)[0], {}, reading.ids);
      parts.labels->gaps = classes.gaps;
    });
  }
  return parts;
}

}  // namespace smoothcut::io
