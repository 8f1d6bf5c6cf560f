#include "host/io/join.hpp"

#include <algorithm>
#include <numeric>
#include <ranges>
#include <unordered_map>

#include "host/core/refuse.hpp"
#include "host/core/threads.hpp"
#include "host/io/numbering.hpp"
#include "host/io/words.hpp"

namespace smoothcut::io {
namespace {

std::vector<Key> only_in(const IdList& these, const IdList& others) {
  std::vector<Key> keys = these.keys();
  std::erase_if(keys, [&](Key key) { return others.has(key); });
  return keys;
}

// Ids that fail to match by accident would silently part nodes from their features.
void check_match(const IdList& graph, const IdList& other, const std::string& what, const Reading& reading) {
  const std::vector<Key> graph_only = only_in(graph, other);
  const std::vector<Key> other_only = only_in(other, graph);
  reading.options_read.insert("--allow-unmatched");
  if (reading.sources.allow_unmatched || graph_only.empty() || other_only.empty()) return;
  const IdTable& ids = reading.ids;
  const int64_t matched = graph.size() - std::ssize(graph_only);
  if (2 * matched < std::min(graph.size(), other.size())) {
    refuse(
        "only {} ids match: the nodes are {} and the {} are for {}; name another id column or none, or say "
        "--allow-unmatched",
        matched, examples(graph_only, ids), what, examples(other_only, ids));
  }
  std::unordered_map<std::string, Key> cores;
  for (const Key key : graph_only) cores.emplace(core_of(ids.text(key)), key);
  for (const Key key : other_only) {
    if (const auto twin = cores.find(core_of(ids.text(key))); twin != cores.end()) {
      refuse("the graph has the id {} and the {} have {}; spell them alike, or say --allow-unmatched if they differ",
             shown(ids.text(twin->second)), what, shown(ids.text(key)));
    }
  }
  const std::optional<NumberRange> ours = number_range(graph.keys(), ids);
  const std::optional<NumberRange> theirs = number_range(other.keys(), ids);
  if (ours && theirs && ours->least + theirs->least == 1 && ours->most - ours->least == theirs->most - theirs->least) {
    refuse(
        "the graph's ids run from {} to {} and those of the {} from {} to {}; number them alike, or say "
        "--allow-unmatched",
        ours->least, ours->most, what, theirs->least, theirs->most);
  }
}

Matrix on_nodes(GraphPart& graph, Nodes& nodes) {
  std::vector<int32_t> places = std::move(graph.ends);
  if (!graph.matrix) {
    if (!std::ranges::equal(nodes.ids.keys(), std::views::iota(0, static_cast<Key>(nodes.count)))) {
#pragma omp parallel for if (std::ssize(places) > 10 * kParallelItems)
      for (int32_t& end : places) end = nodes.ids.find(end);
    }
    return from_entries(nodes.count, nodes.count, places, graph.weights);
  }
  if (graph.ids.keys() == nodes.ids.keys()) return *graph.matrix;
  for (const Key key : graph.ids.keys()) nodes.of_row.push_back(nodes.ids.find(key));
  const auto& matrix = std::get<SparseView>(graph.matrix->view);
  places = places_of(matrix);
  for (int32_t& end : places) end = nodes.of_row[end];
  return from_entries(nodes.count, nodes.count, places, values_to_add(matrix));
}

// Gives the rows of a matrix without names the ids by which the features know them.
void name_rows(GraphPart& graph, const FeaturePart& features, Reading& reading) {
  const int64_t rows = graph.matrix->rows();
  const std::optional<NumberRange> range = number_range(features.ids.keys(), reading.ids);
  if ((range && range->most <= rows) || features.ids.size() != rows || !features.ordered) {
    graph.ids = numbered_ids(index_base(features.ids.keys(), rows, graph.base, reading), rows, reading.ids);
    if (features.ids.size() != rows || !range) return;
    std::vector<Key> spelled = numbers_sorted(features.ids.keys(), reading.ids);  // They may be padded with zeros.
    graph.ids = IdList(spelled);
  } else {
    graph.ids = features.ids;
    reading.notes.emplace_back("the graph's rows have no ids, so they take those of the feature rows, in order");
  }
}

Joined join_by_ids(GraphPart& graph, const FeaturePart& features, Reading& reading) {
  if (graph.matrix && graph.ids.empty()) name_rows(graph, features, reading);
  check_match(graph.ids, features.ids, "features", reading);
  Joined joined{{.ids = features.ids, .ordered = features.ordered ? features.ids.size() : 0}, {}, features.matrix};
  Nodes& nodes = joined.nodes;
  const std::vector<Key> extra = numbers_sorted(only_in(graph.ids, features.ids), reading.ids);
  for (const Key key : extra) nodes.ids.add(key);
  nodes.count = nodes.ids.size();
  reading.count("nodes_without_features", std::ssize(extra),
                fmt::format("{} nodes of the graph have no features, and are kept: {}", extra.size(),
                            examples(extra, reading.ids)));
  if (!extra.empty()) {
    std::vector<int32_t> rows(nodes.count, -1);
    std::iota(rows.begin(), rows.begin() + features.ids.size(), 0);
    joined.features = take_rows(features.matrix, rows);
  }
  joined.adjacency = on_nodes(graph, nodes);
  return joined;
}

// Row numbers come back as the edges spelled them. Rows that no edge names are padded alike.
IdList padded_numbers(const IdList& named, int base, int64_t rows, IdTable& ids) {
  size_t width = 0;
  for (const Key key : named.keys()) {
    if (key < 0 && ids.text(key).starts_with('0')) width = ids.text(key).size();
  }
  IdList padded;
  for (int64_t row = 0; row < rows && width > 0; ++row) padded.add(ids.add(fmt::format("{:0{}}", base + row, width)));
  return padded;
}

Joined join_by_rows(GraphPart& graph, const Matrix& features, Reading& reading) {
  const int64_t rows = features.rows();
  if (graph.matrix && graph.matrix->rows() != rows) {
    refuse("the graph has {} nodes but the feature matrix has {} rows{}", graph.matrix->rows(), rows,
           features.cols() == graph.matrix->rows() ? "; if its columns are the nodes, say --transpose-features" : "");
  }
  if (!reading.kinds.empty())
    refuse("the graph has two kinds of node, so the features need ids; or say --bipartite no");
  if (graph.matrix) {
    if (graph.ids.empty() && !graph.base) reading.options_read.insert("--index-base");
    return {{rows, std::move(graph.ids), graph.base ? graph.base : reading.sources.index_base, rows},
            *graph.matrix,
            features};
  }
  const auto [adjacency, base] = edges_as_rows(graph, rows, reading);
  return {{rows, padded_numbers(graph.ids, base, rows, reading.ids), base, rows}, adjacency, features};
}

// The ids of nodes that are rows, as a file of labels knows them.
IdList row_ids(const Nodes& nodes, const IdList& labelled, Reading& reading) {
  const std::optional<NumberRange> range = number_range(labelled.keys(), reading.ids);
  if (!range || (labelled.size() == nodes.count && range->most > nodes.count))
    refuse("the nodes are rows without ids, and it has ids such as {}", examples(labelled.keys(), reading.ids));
  const int base = nodes.base ? *nodes.base : index_base(labelled.keys(), nodes.count, {}, reading);
  return numbered_ids(base, nodes.count, reading.ids);
}

// For each node, its row among labels that have no ids.
std::vector<int32_t> rows_without_ids(int64_t rows, LabelOrigin origin, const Nodes& nodes, const std::string& what,
                                      const Reading& reading) {
  std::vector<int32_t> found(nodes.count, -1);
  if (origin == LabelOrigin::graph && std::ssize(nodes.of_row) == rows && rows > 0) {
    for (int32_t row = 0; row < rows; ++row) found[nodes.of_row[row]] = row;
    return found;
  }
  const std::optional<NumberRange> range = number_range(nodes.ids.keys(), reading.ids);
  const bool by_number = range && range->most <= rows;
  const bool in_order = rows == nodes.ordered || (rows == nodes.count && !by_number && nodes.ordered > 0);
  if (in_order && by_number && origin == LabelOrigin::own_file && !reading.sources.index_base &&
      numbers_sorted(nodes.ids.keys(), reading.ids) != nodes.ids.keys()) {
    refuse(
        "the {} have no ids, and may follow the feature rows or the ids' numbers; give them ids, or say --index-base "
        "for the latter",
        what);
  }
  if (in_order && !(by_number && reading.sources.index_base)) {
    std::iota(found.begin(), found.begin() + rows, 0);
    return found;
  }
  if (nodes.ids.empty() || (!by_number && rows != nodes.count))
    refuse("the graph has {} nodes but there are {} {}", nodes.count, rows, what);
  const int base = index_base(nodes.ids.keys(), rows, nodes.base, reading);
  for (int64_t node = 0; node < nodes.count; ++node)
    found[node] = static_cast<int32_t>(*reading.ids.number(nodes.ids.keys()[node]) - base);
  return found;
}

// Empty rows count as nodes without a label if just that makes the rows as many as are needed.
std::vector<Key> with_gaps(const LabelPart& labels, const Nodes& nodes, const IdTable& ids) {
  const int64_t count = std::ssize(labels.classes);
  const std::optional<NumberRange> range = number_range(nodes.ids.keys(), ids);
  int64_t needed = nodes.ordered > 0 ? nodes.ordered : nodes.count;
  if (nodes.ordered == 0 && range && range->most < kMaxExtent) needed = range->most + (range->least == 0 ? 1 : 0);
  const int64_t inside = std::ssize(labels.gaps) - std::ranges::count(labels.gaps, count);
  if (count + inside > needed || count + std::ssize(labels.gaps) < needed) return labels.classes;
  std::vector<Key> classes(needed, kNoKey);
  for (int64_t row = 0, above = 0; row < count; ++row) {
    while (above < inside && labels.gaps[above] <= row) ++above;
    classes[row + above] = labels.classes[row];
  }
  return classes;
}

std::vector<int32_t> rows_by_ids(const IdList& labelled, const Nodes& nodes, const std::string& what,
                                 Reading& reading) {
  const IdList numbered = nodes.ids.empty() ? row_ids(nodes, labelled, reading) : IdList();
  const IdList& ids = nodes.ids.empty() ? numbered : nodes.ids;
  check_match(ids, labelled, what, reading);
  std::vector<int32_t> found;
  found.reserve(nodes.count);
  for (const Key key : ids.keys()) found.push_back(labelled.find(key));
  return found;
}

}  // namespace

Joined join(GraphPart graph, const std::optional<FeaturePart>& features, Reading& reading) {
  if (features && !features->ids.empty()) return join_by_ids(graph, *features, reading);
  if (features) return join_by_rows(graph, features->matrix, reading);
  if (graph.matrix) return join_by_rows(graph, held(DenseMatrix{.rows = graph.matrix->rows()}), reading);
  Nodes nodes{graph.ids.size(), IdList(numbers_sorted(graph.ids.keys(), reading.ids)), graph.base};
  Matrix adjacency = on_nodes(graph, nodes);
  return {std::move(nodes), std::move(adjacency), held(DenseMatrix{.rows = graph.ids.size()})};
}

NodeLabels join_labels(const LabelPart& labels, LabelOrigin origin, const Nodes& nodes, const std::string& what,
                       Reading& reading) {
  const std::vector<Key> keys = labels.gaps.empty() ? labels.classes : with_gaps(labels, nodes, reading.ids);
  const int64_t count = std::ssize(keys);
  const std::vector<int32_t> rows = labels.ids.empty() ? rows_without_ids(count, origin, nodes, what, reading)
                                                       : rows_by_ids(labels.ids, nodes, what, reading);
  const int64_t unused = count - (nodes.count - std::ranges::count(rows, -1));
  reading.count("unused_" + what, unused, fmt::format("{} {} are for ids that are not nodes", unused, what));

  NodeLabels joined;
  joined.classes.reserve(rows.size());
  for (const int32_t row : rows) joined.classes.push_back(row < 0 ? kNoKey : keys[row]);
  const IdList classes(all_sorted(IdList(joined.classes).keys(), reading.ids));
  for (int32_t& label : joined.classes) label = classes.find(label);
  bool are_numbers = labels.names.empty();
  for (const Key key : classes.keys()) {
    are_numbers = are_numbers && key == std::ssize(joined.names);
    joined.names.push_back(
        printable(labels.names.empty() ? reading.ids.text(key) : labels.names[*reading.ids.number(key)]));
  }
  if (are_numbers) joined.names.clear();
  return joined;
}

void name_nodes(Names& names, const Nodes& nodes, const IdTable& ids) {
  const std::vector<Key>& keys = nodes.ids.keys();
  const auto is_break = [&](Key before, Key after) {
    if (before >= 0 && after >= 0) return after != before + 1;
    const std::optional<int64_t> number = ids.number(before);
    return !number || *number == std::numeric_limits<int64_t>::max() || ids.text(after) != std::to_string(*number + 1);
  };
  const int64_t first = keys.empty() ? nodes.base.value_or(0) : keys[0];
  if (first >= 0 && std::ranges::adjacent_find(keys, is_break) == keys.end()) {
    names.first_node = first;
    names.numbers_are_ids = !keys.empty();
    return;
  }
  names.nodes.reserve(keys.size());
  for (const Key key : keys) names.nodes.push_back(ids.text(key));
}

}  // namespace smoothcut::io
