// The order of reading: the graph, whose ids find the id columns of the others; the labels, whose column must not be
// taken for a feature; the features. Then they are joined.
#include "host/io/input.hpp"

#include "host/core/refuse.hpp"
#include "host/core/threads.hpp"
#include "host/io/described.hpp"
#include "host/io/idle_options.hpp"
#include "host/io/join.hpp"
#include "host/io/layout.hpp"
#include "host/io/words.hpp"

namespace smoothcut::io {
namespace {

namespace fs = std::filesystem;

void check_options(const Sources& sources) {
  if (sources.index_base && *sources.index_base != 0 && *sources.index_base != 1)
    refuse("--index-base is {}, and must be 0 or 1", *sources.index_base);
  if (!sources.feature_format.empty() && !is_among(sources.feature_format, "table triplets"))
    refuse("--feature-format is {}, and must be table or triplets", shown(sources.feature_format));
}

bool names_some(const std::vector<std::string>& option) { return !option.empty() && !says_none(option); }

// An option that nothing read is a mistake: the user expects it to have changed the clusters.
void refuse_idle_options(const Sources& sources, const Reading& reading) {
  if (!reading.read_edge_columns && !(sources.source_column + sources.target_column + sources.weight_column).empty())
    refuse("--source-column, --target-column and --weight-column need a graph that is a list of edges");
  if (!reading.read_feature_table && !(sources.categorical.empty() && sources.ignore.empty()))
    refuse("--categorical and --ignore need features that are a table");
  if (!reading.options_read.contains("--label-column") && sources.labels.empty() && !sources.label_column.empty())
    refuse("--label-column needs labels or features that are a table");
  if (!reading.read_layout && (names_some(sources.coordinates) || names_some(sources.batch)))
    refuse("--coordinates and --batch need features that are a table, or a file of named arrays");
}

// A file that has coordinates as well as edges is read as features. Its edges then go unused.
Sources with_graph_from_coordinates(Sources sources) {
  if (!names_some(sources.coordinates) || sources.graph.empty()) return sources;
  if (!sources.features.empty()) refuse("--coordinates builds the graph; leave out either it or GRAPH");
  sources.features = std::exchange(sources.graph, {});
  return sources;
}

// Numbers up to this are keys without hashing. The lists that they index then stay smaller than the files, and
// than an eighth of a memory limit.
int64_t direct_limit(std::initializer_list<const Source*> sources) {
  int64_t bytes = 0;
  for (const Source* source : sources) {
    if (source->file) bytes += std::ssize(source->file->bytes);
    std::error_code unknown;
    for (auto entry = fs::recursive_directory_iterator(source->path, unknown); entry != end(entry) && entry.depth() < 2;
         entry.increment(unknown)) {
      if (entry->is_regular_file(unknown)) bytes += static_cast<int64_t>(entry->file_size(unknown));
    }
  }
  return std::clamp<int64_t>(std::min(bytes / 4, is_memory_limited() ? spilling_window() / 2 : kMaxExtent), 1 << 21,
                             kMaxExtent);
}

template <class Step>
auto in_both(const fs::path& first, const fs::path& second, const Step& step) {
  return in_file(second.empty() || second == first ? first : fs::path(first.string() + " with " + second.string()),
                 step);
}

class Reader {
 public:
  Reader(const Sources& sources, const ClusteringSource* clustering, const Opener& open, Checked checked)
      : sources_(sources),
        checked_(checked),
        clustering_(clustering),
        graph_(sources.graph.empty() ? Source{} : open(sources.graph)),
        features_(sources.features.empty() ? graph_.own_features() : open(sources.features)),
        labels_(sources.labels.empty() ? Source{} : open(sources.labels)),
        clusters_(clustering == nullptr ? Source{} : open(clustering->path)),
        reading_(sources, direct_limit({&graph_, &features_, &labels_, &clusters_})) {}

  Clustering read() {
    if (!graph_.path.empty()) {
      read_graph();
    } else if (!features_.path.empty()) {
      reading_.has_edges = false;
    } else if (clustering_ != nullptr) {
      read_clusters_as_graph();
    } else {
      refuse("GRAPH or --features is required (see --help)");
    }
    if (!labels_.path.empty()) read_labels();
    if (!features_.path.empty()) read_features();
    if (!parts_.graph) stand_in_for_graph();
    if (clustering_ != nullptr && !clusters_read_) clusters_read_ = read_clusters();
    refuse_idle_options(sources_, reading_);
    return join_all();
  }

 private:
  void read_graph() {
    for (const Source* source : {&features_, &labels_, &clusters_}) {
      if (const auto text = source->text()) reading_.node_texts.push_back(*text);
    }
    parts_ = read_source(graph_, Role::graph, {}, reading_);
    graph_.file.reset();
    if (!reading_.node_texts.empty()) offer_graph_ids();
  }

  void stand_in_for_graph() {
    const int64_t nodes = parts_.features->matrix.rows();
    parts_.graph = {.matrix = from_entries(nodes, nodes, {}, {}), .ids = parts_.features->ids, .is_absent = true};
    offer_graph_ids();
  }

  void offer_graph_ids() {
    const GraphPart& graph = *parts_.graph;
    reading_.graph_ids = &graph.ids;
    if (!graph.matrix) return;
    reading_.graph_rows = graph.matrix->rows();
    if (!graph.ids.empty()) return;
    row_numbers_ = numbered_ids(0, graph.matrix->rows() + 1, reading_.ids);
    reading_.graph_ids = &row_numbers_;
  }

  LabelPart read_clusters() {
    const LabelOptions options{{clustering_->cluster_column, "--cluster-column"},
                               {clustering_->id_column, "--cluster-id-column"},
                               {clustering_->header, "--clusters-header"},
                               true};
    return *read_source(clusters_, Role::labels, options, reading_).labels;
  }

  void read_clusters_as_graph() {
    clusters_read_ = read_clusters();
    const int64_t nodes = std::ssize(clusters_read_->classes);
    parts_.graph = {.matrix = from_entries(nodes, nodes, {}, {}), .ids = clusters_read_->ids};
    offer_graph_ids();
  }

  void read_labels() {
    // Without features, --id-column can only mean the labels' file.
    const bool shares_option = sources_.label_id_column.empty() && features_.path.empty();
    const LabelOptions options{{sources_.label_column, "--label-column"},
                               shares_option && !sources_.id_column.empty()
                                   ? Given{sources_.id_column, "--id-column"}
                                   : Given{sources_.label_id_column, "--label-id-column"},
                               {sources_.labels_header, "--labels-header"}};
    parts_.labels = read_source(labels_, Role::labels, options, reading_).labels;
    origin_ = LabelOrigin::own_file;
    reading_.labels_column = parts_.labels->column;
  }

  void read_features() {
    Parts parts = read_source(features_, Role::features, {}, reading_);
    features_.file.reset();
    parts_.features = std::move(parts.features);
    if (parts.labels && labels_.path.empty()) {
      parts_.labels = std::move(parts.labels);
      origin_ = LabelOrigin::features;
    }
  }

  Clustering join_all() {
    struct Storage {
      Matrix adjacency;
      Matrix features;
      std::vector<int32_t> labels;
      LayoutPart layout;
    };
    const fs::path& first = !graph_.path.empty()      ? graph_.path
                            : !features_.path.empty() ? features_.path
                                                      : clusters_.path;
    const bool has_edges = !parts_.graph->is_absent;
    const Joined joined = in_both(first, features_.path, [&] {
      Joined result = join(std::move(*parts_.graph), parts_.features, reading_);
      if (checked_ == Checked::all) validate(std::get<SparseView>(result.adjacency.view), result.features.view);
      for (const Matrix* matrix : {&result.adjacency, &result.features}) {
        if (const auto* sparse = std::get_if<SparseView>(&matrix->view); sparse != nullptr && checked_ != Checked::all)
          check_offsets(*sparse);
      }
      return result;
    });
    const auto storage = std::make_shared<Storage>(joined.adjacency, joined.features);
    Clustering result{{.adjacency = std::get<SparseView>(joined.adjacency.view), .features = joined.features.view}};
    Input& input = result.input;
    name_nodes(input.names, joined.nodes, reading_.ids);
    if (parts_.features) storage->layout = std::move(parts_.features->layout);
    input.names.batches = std::move(storage->layout.batch_names);
    std::vector<int32_t>& batches = storage->layout.batches;
    if (!batches.empty()) batches.resize(joined.nodes.count, -1);  // The nodes without features come last.
    input.layout = has_edges ? Layout{input.adjacency, {}, batches} : Layout{{}, storage->layout.coordinates, batches};

    const auto on_nodes = [&](const LabelPart& part, LabelOrigin origin, const fs::path& path, const char* what) {
      return in_both(first, path, [&] { return join_labels(part, origin, joined.nodes, what, reading_); });
    };
    if (parts_.labels) {
      NodeLabels labels =
          on_nodes(*parts_.labels, origin_, origin_ == LabelOrigin::features ? features_.path : labels_.path, "labels");
      storage->labels = std::move(labels.classes);
      input.labels = storage->labels;
      input.names.classes = std::move(labels.names);
    }
    if (clusters_read_) {
      NodeLabels clusters = on_nodes(*clusters_read_, LabelOrigin::own_file, clusters_.path, "clusters");
      result.clusters = std::move(clusters.classes);
      result.names = std::move(clusters.names);
    }
    note_idle_options(reading_);
    input.storage = storage;
    input.counts = std::move(reading_.counts);
    describe_features(input, std::move(parts_.features), reading_);
    input.files = std::move(reading_.files);
    for (const std::string& note : reading_.notes) input.notes.push_back(printable(note));
    return result;
  }

  const Sources& sources_;
  Checked checked_;
  const ClusteringSource* clustering_;
  Source graph_;
  Source features_;
  Source labels_;
  Source clusters_;
  Reading reading_;
  Parts parts_;
  LabelOrigin origin_ = LabelOrigin::graph;
  std::optional<LabelPart> clusters_read_;
  IdList row_numbers_;
};

}  // namespace

Clustering read_all(const Sources& sources, const ClusteringSource* clustering, const Opener& open, Checked checked) {
  check_options(sources);
  const ThreadLimit limit(sources.threads);
  const Sources settled = with_graph_from_coordinates(sources);
  return Reader(settled, clustering, open, checked).read();
}

}  // namespace smoothcut::io

smoothcut::Input smoothcut::read_input(const Sources& sources) {
  return io::read_all(sources, nullptr, io::open_source).input;
}

smoothcut::Clustering smoothcut::read_clustering(const ClusteringSource& clustering, const Sources& sources) {
  return io::read_all(sources, &clustering, io::open_source);
}
