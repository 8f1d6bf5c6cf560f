// The Open Graph Benchmark's raw folder: CSV files without headers, in which nodes are rows from 0. Its largest
// graphs have two .npz files in their place.
#include <numeric>

#include "host/core/refuse.hpp"
#include "host/io/arrays/npz.hpp"
#include "host/io/limits.hpp"
#include "host/io/numbering.hpp"
#include "host/io/text/node_table.hpp"
#include "host/io/text/readers.hpp"
#include "host/io/words.hpp"

namespace smoothcut::io {
namespace {

std::optional<std::string> member(const Folder& folder, const std::string& name) {
  const std::optional<std::string> found = folder.find(name);
  return found ? found : folder.find("raw/" + name);
}

std::vector<size_t> all_columns(const Table& table) {
  std::vector<size_t> columns(table.needed);
  std::iota(columns.begin(), columns.end(), 0);
  return columns;
}

// Calls `read` with the member's table, if there is such a member.
void with_member(const Folder& folder, const std::string& name, const char* role, Reading& reading,
                 const std::function<void(const Table&)>& read) {
  const std::optional<std::string> path = member(folder, name + ".csv");
  if (!path) return;
  const std::string file_name = std::filesystem::path(*path).filename();
  try {
    const File file = folder.open(*path);
    read(bare_table(file.bytes, reading));
  } catch (const InputError& error) {
    refuse("{}: {}", file_name, error.what());
  }
  reading.file().parts.push_back({file_name, role});
}

std::vector<float> read_weights(const Folder& folder, size_t edges, Reading& reading) {
  const std::string& given = reading.sources.weight_column;
  reading.read_edge_columns = true;
  std::vector<float> weights;
  if (given == "none") return weights;
  const std::string name = !given.empty() ? given : member(folder, "edge-weight.csv") ? "edge-weight" : "edge_weight";
  if (!given.empty() && !member(folder, name + ".csv"))
    refuse("--weight-column is {0}, but it has no {0}.csv", printable(given));
  with_member(folder, name, "weight", reading, [&](const Table& table) {
    if (table.needed != 1)
      refuse("it has {} columns, and weights are one; --weight-column none ignores it", table.needed);
    weights = read_columns(table, {}, all_columns(table), reading.ids).numbers;
    if (weights.size() != edges) refuse("it has {} weights for {} edges", weights.size(), edges);
  });
  if (weights.empty() && member(folder, "edge-feat.csv")) {
    reading.count(
        "ignored_arrays", 1,
        reading.file().path + ": left out edge-feat; if it is one column of weights, say --weight-column edge-feat");
  }
  return weights;
}

ArrayStore open_binary_layout(const Folder& folder) {
  ArrayStore store = open_npz(folder.open(*member(folder, "data.npz")));
  store.format = "Open Graph Benchmark folder";
  const std::optional<std::string> path = member(folder, "node-label.npz");
  if (!path) return store;
  const ArrayStore labels = open_npz(folder.open(*path));
  store.names.insert(store.names.end(), labels.names.begin(), labels.names.end());
  store.open = [labels, open = store.open](const std::string& name) {
    return labels.find(name) ? labels.open(name) : open(name);
  };
  return store;
}

}  // namespace

bool is_ogb_folder(const Folder& folder) {
  return (member(folder, "num-node-list.csv") && member(folder, "edge.csv")) || folder.find("raw/data.npz") ||
         (folder.find("data.npz") && folder.find("node-label.npz"));
}

Parts read_ogb_folder(const Folder& folder, Role role, Reading& reading) {
  if (member(folder, "data.npz")) return read_arrays(open_binary_layout(folder), role, reading);
  reading.options_read.insert({"--separator", "--decimal", "--comments"});
  reading.file().format = "Open Graph Benchmark folder";
  int64_t nodes = 0;
  with_member(folder, "num-node-list", "the number of nodes", reading, [&](const Table& table) {
    const Columns counts = read_columns(table, all_columns(table), {}, reading.ids);
    if (counts.keys.size() != 1) refuse("it lists {} separate graphs, and one graph is needed", counts.rows);
    nodes = reading.ids.number(counts.keys[0]).value_or(-1);
  });

  Parts parts;
  if (role == Role::graph) {
    GraphPart edges{.base = 0};
    with_member(folder, "edge", "graph", reading, [&](const Table& table) {
      if (table.needed != 2) refuse("it has {} columns, not 2", table.needed);
      edges.ends = read_columns(table, all_columns(table), {}, reading.ids).keys;
      if (std::ranges::count(edges.ends, kNoKey) > 0) refuse("an edge has only one end");
    });
    edges.weights = read_weights(folder, edges.ends.size() / 2, reading);
    edges.ids = IdList(edges.ends);
    check_claim(nodes, nodes, std::ssize(edges.ends));
    parts.graph = {.matrix = edges_as_rows(edges, nodes, reading).matrix, .base = 0};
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
            fmt::format("{}: each node has {} labels, so none is used", reading.file().path, table.needed));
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
