// AnnData's .h5ad, from version 0.7 on, and 10x Genomics' .h5. The graph is chosen as smoothcut.tl.cluster does.
#include "host/core/refuse.hpp"
#include "host/io/arrays/hdf5_file.hpp"
#include "host/io/cells/readers.hpp"
#include "host/io/layout.hpp"
#include "host/io/words.hpp"

namespace smoothcut::io {
namespace {

// The member of one of these groups that an option names, with or without its group.
std::string member_named(const Hdf5File& file, std::initializer_list<const char*> groups, const Given& given) {
  std::vector<std::string> paths;
  std::vector<std::string> found;
  for (const std::string group : groups) {
    for (const std::string& name : file.children(group)) {
      if (((group.empty() || group == "raw") && name != "X") || name.starts_with('_')) continue;
      paths.push_back(group.empty() ? name : fmt::format("{}/{}", group, name));
      if (paths.back() == given.value) return given.value;
      if (name == given.value) found.push_back(paths.back());
    }
  }
  if (found.size() != 1)
    refuse("{} is {}, and must be one of: {}", given.option, shown(given.value),
           first_few(found.empty() ? paths : found));
  return found.front();
}

std::vector<std::string> index_of(const Hdf5File& file, const std::string& frame) {
  const std::vector<std::string> index = file.attribute(frame, "_index");
  if (index.size() != 1)
    refuse("its {} has no index; if AnnData before 0.7 wrote it, save it again with a newer one", frame);
  return file.texts(frame + '/' + index.front());
}

std::string default_graph(const Hdf5File& file) {
  for (const std::string name : {"obsp/spatial_connectivities", "obsp/spatial_distances"}) {
    if (file.has(name)) return name;
  }
  // A graph of expression only repeats what the features say.
  if (file.has("obsm/spatial")) {
    refuse("it has coordinates and no graph of them; say --coordinates spatial, or name a graph with --graph-array");
  }
  for (const std::string name : {"obsp/connectivities", "obsp/distances"}) {
    if (file.has(name)) return name;
  }
  const std::vector<std::string> others = file.children("obsp");
  if (others.empty()) refuse("it has no graph in obsp; give it as --features");
  refuse("name its graph with --graph-array: {}", first_few(others));
}

GraphPart read_graph(const Hdf5File& file, Reading& reading) {
  const std::string& given = reading.sources.graph_array;
  const std::string name = given.empty() ? default_graph(file) : member_named(file, {"obsp"}, {given, "--graph-array"});
  reading.options_read.insert("--graph-array");
  reading.file().parts.push_back({printable(name), "graph"});
  reading.edges_are_spatial = name.starts_with("obsp/spatial");
  const Matrix matrix = file.matrix(name);
  if (lower(name).find("distance") == std::string::npos) return graph_of(matrix);
  // As weights, distances would make the farthest neighbour count most.
  const auto* sparse = std::get_if<SparseView>(&matrix.view);
  if (sparse == nullptr)
    refuse("{} holds the distances of all pairs; give --graph-array a graph of neighbours", printable(name));
  reading.notes.push_back(
      fmt::format("{}: the graph is the neighbours in {}, without their distances", reading.file().path, name));
  return graph_of(from_entries(sparse->rows, sparse->cols, places_of(*sparse), {}));
}

FeaturePart read_features(const Hdf5File& file, Reading& reading) {
  const std::string& given = reading.sources.features_array;
  const std::string name =
      member_named(file, {"", "layers", "obsm", "raw"}, {given.empty() ? "X" : given, "--features-array"});
  reading.file().parts.push_back({printable(name), "features"});
  FeaturePart features{file.matrix(name)};
  if (name.starts_with("obsm/")) return features;
  features.names = index_of(file, name == "raw/X" ? "raw/var" : "var");
  for (std::string& gene : features.names) gene = printable(gene);
  if (std::ssize(features.names) != features.matrix.cols())
    refuse("{} does not have a column for each gene", printable(name));
  return features;
}

// Only a column that is asked for: obs holds earlier clusterings under names such as "cluster".
std::optional<LabelPart> read_labels(const Hdf5File& file, Role role, const LabelOptions& options, Reading& reading) {
  const Sources& sources = reading.sources;
  Given given = role == Role::labels ? options.column : Given{sources.label_column, "--label-column"};
  if (given.value.empty() && !options.are_clusters && !sources.labels_array.empty())
    given = {sources.labels_array, "--labels-array"};
  reading.options_read.insert(given.option);
  if (role != Role::labels && (given.value.empty() || given.value == "none")) return {};
  if (given.value.empty())
    refuse("name a column of its obs with {}: {}", given.option, first_few(file.attribute("obs", "column-order")));
  const std::string name = member_named(file, {"obs"}, given);
  reading.file().parts.push_back({printable(name), options.are_clusters ? "cluster" : "label"});
  LabelPart labels;
  for (const std::string& text : file.texts(name))
    labels.classes.push_back(is_unlabelled(text) ? kNoKey : reading.ids.add(text));
  return labels;
}

// Coordinates and batches, among the arrays of obsm and the columns of obs.
LayoutPart read_places(const Hdf5File& file, int64_t cells, Reading& reading) {
  LayoutSource source;
  std::vector<std::string> paths;
  for (const std::string group : {"obsm", "obs"}) {
    for (const std::string& name : file.children(group)) {
      const std::string& path = paths.emplace_back(fmt::format("{}/{}", group, name));
      const bool is_in_use = std::ranges::count(reading.file().parts, path, &FileAccount::Part::name) > 0;
      source.entries.push_back({name, !is_in_use, !is_in_use && group == "obs" && file.holds_levels(path)});
    }
  }
  source.require = [&](const Given& given) -> size_t {
    return std::ranges::find(paths, member_named(file, {"obsm", "obs"}, given)) - paths.begin();
  };
  source.read = [&](std::span<const size_t> which) {
    std::vector<Column> columns;
    for (const size_t entry : which) {
      if (columns.emplace_back(file.column(paths[entry])).rows() != cells)
        refuse("{} does not have a row for each cell", printable(paths[entry]));
    }
    return columns;
  };
  LayoutChoice choice = read_layout(source, reading);
  for (size_t entry = 0; entry < paths.size(); ++entry) {
    if (choice.roles[entry] == LayoutRole::coordinate || choice.roles[entry] == LayoutRole::batch)
      reading.file().parts.push_back(
          {printable(paths[entry]), choice.roles[entry] == LayoutRole::batch ? "batch" : "coordinates"});
  }
  return std::move(choice.part);
}

Parts read_anndata(const Hdf5File& file, Role role, const LabelOptions& options, Reading& reading) {
  reading.file().format = "AnnData";
  const std::vector<std::string> names = index_of(file, "obs");
  const int64_t cells = std::ssize(names);
  const IdList ids = cell_ids(names, cells, reading);
  const Sources& sources = reading.sources;
  Parts parts;
  if (role == Role::graph) {
    parts.graph = read_graph(file, reading);
    parts.graph->ids = ids;
  }
  if (wants(role, Role::features, sources)) {
    reading.options_read.insert("--features-array");
    const bool has_none = sources.features_array.empty() ? !file.has("X") : sources.features_array == "none";
    if (role == Role::features || !has_none) parts.features = read_features(file, reading);
    if (parts.features && role != Role::graph && sources.id_column != "none") parts.features->ids = ids;
    if (sources.id_column == "none") reading.options_read.insert("--id-column");
  }
  if (wants(role, Role::labels, sources)) parts.labels = read_labels(file, role, options, reading);
  if (parts.labels && (role != Role::features || sources.id_column != "none")) parts.labels->ids = ids;
  if ((parts.graph && parts.graph->matrix->rows() != cells) ||
      (parts.features && parts.features->matrix.rows() != cells) ||
      (parts.labels && std::ssize(parts.labels->classes) != cells)) {
    refuse("its arrays do not have a row for each of its {} cells", cells);
  }
  if (parts.features) parts.features->layout = read_places(file, cells, reading);
  return parts;
}

// Cell Ranger 3 and later have one group, "matrix". Earlier ones have one for each genome.
Parts read_tenx(const Hdf5File& file, const std::string& group, Role role, Reading& reading) {
  reading.file().format = "10x Genomics HDF5";
  if (role == Role::graph) return parts_of({}, role, reading);
  const bool is_old = file.has(group + "/gene_names");
  TenxCounts counts{file.matrix(group), file.texts(group + "/barcodes"),
                    file.texts(group + (is_old ? "/gene_names" : "/features/name"))};
  for (std::string& gene : counts.genes) gene = printable(gene);
  if (!is_old) counts.types = file.texts(group + "/features/feature_type");
  return parts_of(std::move(counts), role, reading);
}

}  // namespace

Parts read_hdf5(const File& file, Role role, const LabelOptions& labels, Reading& reading) {
  const Hdf5File opened(file);
  if (opened.has("obs") && !opened.has("mod")) return read_anndata(opened, role, labels, reading);
  const std::vector<std::string> groups = opened.children("");
  if (groups.size() == 1 && opened.has(groups[0] + "/barcodes")) return read_tenx(opened, groups[0], role, reading);
  refuse(
      "it is HDF5, but neither AnnData nor one matrix from 10x Genomics; load it in Python, and pass it to the "
      "smoothcut package");
}

}  // namespace smoothcut::io
