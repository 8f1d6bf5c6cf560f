// Which of a file's arrays are the graph, the features and the labels.
#include <fmt/ranges.h>

#include "host/core/refuse.hpp"
#include "host/io/arrays/store.hpp"
#include "host/io/layout_sources.hpp"
#include "host/io/limits.hpp"
#include "host/io/numbering.hpp"
#include "host/io/words.hpp"

namespace smoothcut::io {
namespace {

struct Naming {
  const char* role;
  const char* option;
  std::string Sources::* given;
  std::string_view first;     // gnn-benchmark's names, which win over the others.
  std::string_view others;    // As `simple` gives them.
  std::string_view suffixes;  // After a data set's name, as in dblp_adj.
};
constexpr std::array<Naming, 3> kNamings{
    {{"graph", "--graph-array", &Sources::graph_array, "adj",
      "adjacency adjmatrix adjacencymatrix a w network net graph edges edgeindex edgelist", "adj edges"},
     {"features", "--features-array", &Sources::features_array, "attr attrmatrix",
      "features feature feat feats fea x attributes attrs attrb nodefeatures nodefeat featurematrix", "feat features"},
     {"labels", "--labels-array", &Sources::labels_array, "labels",
      "label y gnd group nodelabels nodelabel target targets classes truth", "label labels"}}};
// Arrays that describe others, or are known to be of no use.
constexpr std::string_view kSideArrays =
    "nodenames attrnames featurenames classnames numnodes numnodeslist numedgeslist metadata";
constexpr std::string_view kWeights = "edgeweight edgeweights weight weights";
// They may as well be the edges' kinds or times.
constexpr std::string_view kEdgeValues = "edgeattr edgeattrs edgefeat edgefeature edgefeatures";

class Picker {
 public:
  Picker(const ArrayStore& store, Reading& reading) : store_(store), reading_(reading), items_(items_of(store)) {}

  Parts read(Role role) {
    reading_.file().format = store_.format;
    Parts parts;
    const Sources& sources = reading_.sources;
    if (role == Role::graph) parts.graph = read_graph(*pick(Role::graph, true));
    if (const Item* item =
            wants(role, Role::features, sources) ? pick(Role::features, role == Role::features) : nullptr)
      parts.features = read_features(*item);
    if (const Item* item = wants(role, Role::labels, sources) ? pick(Role::labels, role == Role::labels) : nullptr) {
      try {
        parts.labels = read_labels(*item, role == Role::labels);
      } catch (const InputError& error) {
        refuse("{}{}", error.what(), role == Role::labels ? "" : "; --labels-array none leaves the labels out");
      }
    }
    name_nodes(parts);
    if (parts.features) parts.features->layout = read_layout(store_, used_, parts.features->matrix.rows(), reading_);
    if (role == Role::graph) note_unused_weights();
    if (role == Role::graph && sources.features.empty() && !parts.features) note_unused();
    return parts;
  }

 private:
  std::vector<const Item*> named_for(const Naming& naming) const {
    std::array<std::vector<const Item*>, 3> ranks;
    for (const Item& item : items_) {
      const std::string name = lower(item.name);
      if (std::ranges::count(used_, &item) > 0) continue;
      if (is_among(simple(name), naming.first)) {
        ranks[0].push_back(&item);
      } else if (is_among(simple(name), naming.others)) {
        ranks[1].push_back(&item);
      } else if (is_among(name.substr(name.rfind('_') + 1), naming.suffixes) &&
                 !is_among(name.substr(0, name.find('_')), "edge train val valid test num")) {
        ranks[2].push_back(&item);
      }
    }
    // Of gnn-benchmark's two forms, the sparse one wins. It is listed first.
    if (ranks[0].size() > 1 && ranks[0][0]->prefix && !ranks[0][1]->prefix) ranks[0].resize(1);
    return !ranks[0].empty() ? ranks[0] : !ranks[1].empty() ? ranks[1] : ranks[2];
  }

  const Item* pick(Role role, bool is_needed) {
    const Naming& naming = kNamings[static_cast<size_t>(role)];
    const std::string& given = reading_.sources.*naming.given;
    std::vector<const Item*> found = named_for(naming);
    if (items_.size() > 1 || is_needed) reading_.options_read.insert(naming.option);
    if (given == "none" && !is_needed) return nullptr;
    if (!given.empty() && (is_needed || items_.size() > 1)) found = {&item_named(items_, {given, naming.option})};
    if (found.empty() && is_needed && items_.size() == 1 && (role != Role::graph || could_be_graph(items_.front())))
      found = {&items_.front()};
    if (found.size() > 1) {
      refuse("both {} and {} may be the {}; say which with {}", found[0]->name, found[1]->name, naming.role,
             naming.option);
    }
    if (found.empty() && is_needed) {
      refuse("no array is named as the {}{}; name one of these with {}: {}", naming.role,
             role == Role::graph ? ", and it has no gnn-benchmark graph (adj_data, adj_indices, adj_indptr, adj_shape)"
                                 : "",
             naming.option, names_of(items_));
    }
    if (found.empty()) return nullptr;
    used_.push_back(found.front());
    reading_.file().parts.push_back({found.front()->name, naming.role});
    return found.front();
  }

  bool could_be_graph(const Item& item) const { return item.prefix || store_.require(item.name).shape.size() == 2; }

  std::optional<StoredArray> side_array(std::string_view names, const char* role) {
    const auto item =
        std::ranges::find_if(items_, [&](const Item& each) { return is_among(simple(each.name), names); });
    if (item == items_.end() || item->prefix) return {};
    reading_.file().parts.push_back({item->name, role});
    return store_.require(item->name);
  }

  // Names only add to a result, so those that cannot be used are no reason to refuse.
  std::vector<std::string> read_names(std::string_view names, const char* role, int64_t least, int64_t most) {
    try {
      const std::optional<StoredArray> array = side_array(names, role);
      if (!array) return {};
      std::vector<std::string> texts = read_texts(*array);
      if (std::ssize(texts) < least || std::ssize(texts) > most) refuse("there are {} of them", texts.size());
      return texts;
    } catch (const InputError& error) {
      leave_out(role, error.what());
      return {};
    }
  }

  void leave_out(const char* role, std::string_view reason) {
    reading_.file().parts.back().role = "left out";
    reading_.count("ignored_arrays", 1, fmt::format("{}: left out the {}: {}", reading_.file().path, role, reason));
  }

  GraphPart read_graph(const Item& item) {
    if (item.prefix) return graph_of(read_matrix(store_, item));
    const StoredArray array = store_.require(item.name);
    const std::vector<int64_t>& shape = array.shape;
    const bool is_named_edges = simple(item.name).find("edge") != std::string::npos;
    if (shape.size() != 2 || (shape[0] == shape[1] && !(is_named_edges && shape[0] <= 3)))
      return graph_of(read_matrix(store_, item));
    const bool is_index = simple(item.name).ends_with("edgeindex");
    const bool by_rows = (shape[1] == 2 || shape[1] == 3) && !(shape[0] == 2 && (is_index || shape[1] == 3));
    if (!by_rows && shape[0] != 2)
      refuse("{} is {} x {}, so it is neither a square matrix nor a list of edges", item.name, shape[0], shape[1]);

    GraphPart graph = by_rows && shape[1] == 3 ? read_triples(array) : read_pairs(array, by_rows);
    if (is_index) graph.base = 0;
    graph.ids = IdList(graph.ends);
    if (const Item* weights = by_rows && shape[1] == 3 ? nullptr : pick_weights()) {
      const Array<float> values = read_values<float>(store_.require(weights->name));
      if (2 * values.values.size() != graph.ends.size()) {
        refuse("{} has {} weights for {} edges; --weight-column none ignores them", weights->name, values.values.size(),
               graph.ends.size() / 2);
      }
      graph.weights.assign(values.values.begin(), values.values.end());
    }
    reading_.read_edge_columns = true;
    return graph;
  }

  const Item* pick_weights() {
    const std::string& given = reading_.sources.weight_column;
    if (given == "none") return nullptr;
    const auto known =
        std::ranges::find_if(items_, [](const Item& item) { return is_among(simple(item.name), kWeights); });
    if (given.empty() && known == items_.end()) return nullptr;
    const Item& item = given.empty() ? *known : item_named(items_, {given, "--weight-column"});
    used_.push_back(&item);
    reading_.file().parts.push_back({item.name, "weight"});
    return &item;
  }

  static bool is_on_edges(const Item& item) {
    return is_among(simple(item.name), kWeights) || is_among(simple(item.name), kEdgeValues);
  }

  void note_unused_weights() {
    for (const Item& item : items_) {
      if (!is_on_edges(item) || std::ranges::count(used_, &item) > 0 || !reading_.sources.weight_column.empty())
        continue;
      reading_.file().parts.push_back({item.name, "left out"});
      reading_.count("ignored_arrays", 1,
                     fmt::format("{}: left out {}; {}", reading_.file().path, item.name,
                                 reading_.read_edge_columns ? "--weight-column can name it as the weights"
                                                            : "a matrix holds its own weights"));
    }
  }

  Key end_of(int64_t number) const {
    if (number < 0) refuse("an edge names the node {}", number);
    return reading_.ids.add(number);
  }

  GraphPart read_pairs(const StoredArray& array, bool by_rows) const {
    const bool side_by_side = by_rows != array.column_major;
    GraphPart graph;
    size_t at = 0;
    read_in_pieces(array, [&](std::span<const int64_t> numbers) {
      graph.ends.resize(array.shape[0] * array.shape[1]);  // Only now is the shape known to be true.
      for (const int64_t number : numbers) {
        graph.ends[at] = end_of(number);
        at = side_by_side ? at + 1 : at + 2 == graph.ends.size() ? 1 : at + 2;
      }
    });
    return graph;
  }

  GraphPart read_triples(const StoredArray& array) const {
    const std::string& weight = reading_.sources.weight_column;
    if (weight != "3" && weight != "none")
      refuse("the edges have a third column, which may be a weight or not; say which with --weight-column 3 or none");
    const Array<double> numbers = read_values<double>(array);
    GraphPart graph;
    for (size_t at = 0; at < numbers.values.size(); ++at) {
      const double value = numbers.values[at];
      if (at % 3 == 2) {
        if (weight == "3") graph.weights.push_back(static_cast<float>(value));
      } else if (value != std::trunc(value) || std::abs(value) > 0x1p53) {
        refuse("an edge names the node {}", value);
      } else {
        graph.ends.push_back(end_of(static_cast<int64_t>(value)));
      }
    }
    return graph;
  }

  FeaturePart read_features(const Item& item) {
    FeaturePart features{read_matrix(store_, item)};
    reading_.options_read.insert("--transpose-features");
    if (reading_.sources.transpose_features) features.matrix = transposed(features.matrix);
    const int64_t cols = features.matrix.cols();
    features.names = read_names("attrnames featurenames", "feature names", cols, cols);
    for (std::string& name : features.names) name = printable(name);
    return features;
  }

  std::optional<LabelPart> read_labels(const Item& item, bool is_needed) {
    const std::optional<StoredArray> array = item.prefix ? std::nullopt : std::optional(store_.require(item.name));
    LabelPart labels;
    if (!array || (array->shape.size() == 2 && std::ranges::min(array->shape) > 1)) {
      const Matrix matrix = read_matrix(store_, item);
      try {
        labels = labels_of(matrix, reading_.ids);
      } catch (const InputError& error) {  // Several labels for a node are common, and clustering needs none.
        if (is_needed) throw;
        leave_out("labels", error.what());
        return {};
      }
    } else if (array->is_text()) {
      for (const std::string& text : read_texts(*array))
        labels.classes.push_back(is_unlabelled(text) ? kNoKey : reading_.ids.add(text));
      return labels;
    } else if (array->type.starts_with('f')) {
      const Array<double> numbers = read_values<double>(*array);
      for (const double number : numbers.values) {
        if (number >= 0 && (number != std::trunc(number) || number > 0x1p53))
          refuse("{} holds {}, where a whole number is needed", item.name, number);
        labels.classes.push_back(number >= 0 ? reading_.ids.add(static_cast<int64_t>(number)) : kNoKey);  // Or NaN.
      }
    } else {
      const Array<int64_t> numbers = read_values<int64_t>(*array);
      for (const int64_t number : numbers.values)
        labels.classes.push_back(number < 0 ? kNoKey : reading_.ids.add(number));
    }
    const auto range = number_range(IdList(labels.classes).keys(), reading_.ids);
    if (range && range->most < reading_.ids.direct())
      labels.names = read_names("classnames", "class names", range->most + 1, kMaxExtent);
    return labels;
  }

  // The number of nodes, if the file states it.
  std::optional<int64_t> node_count(const Parts& parts) {
    if (parts.graph && parts.graph->matrix) return parts.graph->matrix->rows();
    if (const auto array = parts.graph ? side_array("numnodes numnodeslist", "the number of nodes") : std::nullopt) {
      const Array<int64_t> counts = read_values<int64_t>(*array);
      if (counts.values.size() != 1)
        refuse("it lists {} separate graphs, and one graph is needed", counts.values.size());
      check_claim(counts.values[0], 0, std::ssize(parts.graph->ends));
      count_is_stated_ = true;
      return counts.values[0];
    }
    if (parts.features) return parts.features->matrix.rows();
    return parts.labels && !parts.graph ? std::optional(std::ssize(parts.labels->classes)) : std::nullopt;
  }

  void name_nodes(Parts& parts) {
    const std::optional<int64_t> nodes = node_count(parts);
    const bool is_wanted = parts.graph || reading_.sources.id_column != "none";
    if (!is_wanted) reading_.options_read.insert("--id-column");
    IdList ids;
    const std::vector<std::string> names =
        is_wanted ? read_names("nodenames", "node names", nodes.value_or(0), nodes.value_or(kMaxExtent))
                  : std::vector<std::string>();
    for (const std::string& name : names) {
      if (!name.empty() && printable(name) == name) ids.add(reading_.ids.add(name));
    }
    if (ids.size() != std::ssize(names)) {
      leave_out("node names", "some are empty, alike or not UTF-8");
      ids = {};
    }
    if (parts.graph && !parts.graph->matrix && (count_is_stated_ || !ids.empty())) {
      const Numbered numbered = edges_as_rows(*parts.graph, nodes.value_or(ids.size()), reading_);
      parts.graph = {.matrix = numbered.matrix, .base = numbered.base};
    }
    if (ids.empty()) return;
    if (parts.labels && std::ssize(parts.labels->classes) == ids.size()) parts.labels->ids = ids;
    if (parts.features && parts.features->matrix.rows() == ids.size() && !parts.graph) parts.features->ids = ids;
    if (parts.graph) parts.graph->ids = std::move(ids);
  }

  // Features under an unknown name would otherwise be missed in silence.
  void note_unused() {
    std::vector<std::string> unused;
    for (const Item& item : items_) {
      const std::string name = simple(item.name);
      if (std::ranges::count(used_, &item) == 0 && !is_among(name, kSideArrays) && !is_on_edges(item) &&
          name.find("mask") == std::string::npos && name.find("label") == std::string::npos) {
        unused.push_back(item.name);
      }
    }
    reading_.count("ignored_arrays", std::ssize(unused),
                   fmt::format("{}: no array is named as the features; --features-array can name one of: {}",
                               reading_.file().path, fmt::join(unused, ", ")));
  }

  const ArrayStore& store_;
  Reading& reading_;
  std::vector<Item> items_;
  std::vector<const Item*> used_;
  bool count_is_stated_ = false;
};

}  // namespace

Parts read_arrays(const ArrayStore& store, Role role, Reading& reading) { return Picker(store, reading).read(role); }

}  // namespace smoothcut::io
