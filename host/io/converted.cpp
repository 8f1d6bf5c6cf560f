#include "host/io/converted.hpp"

#include <nlohmann/json.hpp>

#include "host/core/refuse.hpp"
#include "host/io/columns/saved.hpp"
#include "host/io/input.hpp"
#include "host/io/layout.hpp"
#include "host/io/limits.hpp"
#include "host/nodes/mapped.hpp"
#include "smoothcut/ranks.hpp"

namespace smoothcut {
namespace {

using Json = nlohmann::ordered_json;

// Version 1 had no kinds, missing cells, absent rows, coordinates or batches, and counted repeated entries once if all
// were 1.
constexpr int kFormatVersion = 2;
constexpr const char* kManifest = "smoothcut.json";
constexpr const char* kGraph = "smoothcut_graph";
constexpr const char* kMissing = "smoothcut_missing_cells";
constexpr const char* kAbsent = "smoothcut_absent_rows";
constexpr std::array<const char*, 4> kSparseFiles{"_indptr.npy", "_indices.npy", "_data.npy", "_shape.npy"};

template <class T>
OutputFile array_file(std::string name, std::span<const T> values, std::vector<int64_t> shape = {}) {
  if (shape.empty()) shape = {std::ssize(values)};
  return {std::move(name), [=](std::ostream& out) { io::write_array<T>(out, values, shape); }};
}

void add_sparse(std::vector<OutputFile>& files, const std::string& name, const SparseView& matrix) {
  files.push_back(array_file(name + kSparseFiles[0], matrix.offsets));
  files.push_back(array_file(name + kSparseFiles[1], matrix.indices));
  files.push_back(array_file(name + kSparseFiles[2], matrix.values));
  files.push_back({name + kSparseFiles[3], [matrix](std::ostream& out) {
                     io::write_array<int64_t>(out, std::array{matrix.rows, matrix.cols}, std::array<int64_t, 1>{2});
                   }});
}

struct Manifest {
  Names names;
  bool has_edges = true;
  std::optional<bool> graph_is_pattern;
  std::optional<bool> features_are_pattern;
  std::vector<Block> blocks;
  std::shared_ptr<const Encoding> encoding;
};

Json manifest_of(const Input& input) {
  const auto* sparse = std::get_if<SparseView>(&input.features);
  return {{"format_version", kFormatVersion},
          {"has_edges", input.layout.adjacency || !input.adjacency.indices.empty()},
          {"first_node", input.names.first_node},
          {"graph_is_pattern", input.adjacency.pattern},
          {"features_are_pattern", sparse != nullptr && sparse->pattern},
          {"blocks", io::saved(description_of(input.features).blocks)},
          {"encoding", input.encoding ? io::saved(*input.encoding) : Json()},
          {"class_names", input.names.classes},
          {"feature_names", input.names.features},
          {"batch_names", input.names.batches}};
}

// What has an entry for each node is written one at a time, since a tree of it would take several times the memory.
void write_manifest(std::ostream& out, const Input& input) {
  const std::string rest = manifest_of(input).dump();
  out << std::string_view(rest).substr(0, rest.size() - 1);
  for (const auto& [key, texts] : {std::pair{"captions", &input.names.captions}, {"node_names", &input.names.nodes}}) {
    out << ',' << Json(key) << ":[";
    for (const char* separator = ""; const std::string& text : *texts)
      out << std::exchange(separator, ",") << Json(text);
    out << ']';
  }
  out << "}\n";
}

Manifest read_manifest(const std::filesystem::path& folder) {
  if (!std::filesystem::exists(folder / kManifest)) refuse("it has no {}, so its conversion did not finish", kManifest);
  try {
    const io::File file = io::load_file(folder / kManifest);
    const Json json = Json::parse(file.bytes);
    const Json& version = json.at("format_version");
    if (version != 1 && version != kFormatVersion) {
      refuse("it is of format version {}, and this program reads up to version {}; convert it again", version.dump(),
             kFormatVersion);
    }
    Manifest manifest{{json.at("node_names"), json.at("feature_names"), json.at("class_names"), json.at("first_node")}};
    if (version == 1) return manifest;
    manifest.names.captions = json.value("captions", manifest.names.captions);
    manifest.names.batches = json.value("batch_names", manifest.names.batches);
    manifest.has_edges = json.at("has_edges");
    manifest.graph_is_pattern = json.at("graph_is_pattern").get<bool>();
    manifest.features_are_pattern = json.at("features_are_pattern").get<bool>();
    manifest.blocks = io::load_blocks(json.at("blocks"));
    if (!json.at("encoding").is_null())
      manifest.encoding = std::make_shared<Encoding>(io::load_encoding(json.at("encoding")));
    return manifest;
  } catch (const Json::exception&) {
    refuse("{} is damaged", kManifest);
  }
}

bool holds_only_marks(const SparseView& matrix) {
  constexpr size_t kPiece = size_t{1} << 20U;
  for (std::span left = matrix.values; !left.empty(); release_pages(matrix)) {
    const std::span piece = left.first(std::min(kPiece, left.size()));
    if (std::ranges::any_of(piece, [](float value) { return value != 0 && value != 1; })) return false;
    left = left.subspan(piece.size());
  }
  return true;
}

io::Matrix with_pattern(io::Matrix matrix, std::optional<bool> is_pattern) {
  if (auto* sparse = std::get_if<SparseView>(&matrix.view))
    sparse->pattern = is_pattern ? *is_pattern : holds_only_marks(*sparse);
  return matrix;
}

template <class T>
std::vector<T> listed_in(const io::ArrayStore& store, const char* name) {
  if (!store.find(name)) return {};
  const io::Array<T> array = io::read_values<T>(store.require(name));
  return {array.values.begin(), array.values.end()};
}

io::IdList node_ids(const Names& names, int64_t nodes, io::IdTable& table) {
  if (names.first_node < 0 || names.first_node > kMaxExtent) refuse("{} is damaged", kManifest);
  if (names.nodes.empty()) return io::numbered_ids(names.first_node, names.first_node > 1 ? nodes : 0, table);
  io::IdList ids;
  for (const std::string& name : names.nodes) {
    if (!name.empty()) ids.add(table.add(name));
  }
  if (ids.size() != nodes || std::ssize(names.nodes) != nodes) refuse("{} does not name {} nodes", kManifest, nodes);
  return ids;
}

// The options can only leave out what the conversion has settled.
template <class T>
std::vector<T> read_settled(const io::ArrayStore& store, const std::string& name, const std::vector<std::string>& given,
                            std::string_view option, int64_t rows) {
  if (io::says_none(given)) return {};
  if (!given.empty() && (given != std::vector{name} || !store.find(name)))
    refuse("it keeps the {} that it was converted with; convert it again with {}", name, option);
  if (!store.find(name)) return {};
  const io::StoredArray array = store.require(name);
  if (array.shape.empty() || array.shape[0] != rows || array.shape.size() != (std::is_integral_v<T> ? 1 : 2))
    refuse("its {} are not those of its graph", name);
  const io::Array<T> read = io::read_values<T>(array);
  return {read.values.begin(), read.values.end()};
}

}  // namespace

std::vector<OutputFile> converted_files(const Input& input) {
  std::vector<OutputFile> files;
  add_sparse(files, kGraph, input.adjacency);
  if (const auto* sparse = std::get_if<SparseView>(&input.features)) {
    add_sparse(files, "features", *sparse);
  } else if (const auto& dense = std::get<DenseView>(input.features);
             dense.cols > 0 || !input.layout.coordinates.empty()) {
    files.push_back(array_file("features.npy", dense.values, {dense.rows, dense.cols}));
  }
  if (!input.labels.empty()) files.push_back(array_file("labels.npy", input.labels));
  const Layout& layout = input.layout;
  if (const int64_t nodes = input.adjacency.rows; !layout.coordinates.empty())
    files.push_back(array_file("coordinates.npy", layout.coordinates, {nodes, std::ssize(layout.coordinates) / nodes}));
  if (!layout.batches.empty()) files.push_back(array_file("batches.npy", layout.batches));
  const FeatureDescription& description = description_of(input.features);
  if (!description.missing_cells.empty())
    files.push_back(array_file<int64_t>(kMissing + std::string(".npy"), description.missing_cells));
  if (!description.absent_rows.empty())
    files.push_back(array_file<int32_t>(kAbsent + std::string(".npy"), description.absent_rows));
  files.push_back({kManifest, [&input](std::ostream& out) { write_manifest(out, input); }});
  return files;
}

std::vector<std::string> converted_file_names() {
  std::vector<std::string> names;
  for (const std::string matrix : {kGraph, "features"}) {
    for (const char* part : kSparseFiles) names.push_back(matrix + part);
  }
  names.insert(names.end(), {"features.npy", "labels.npy", "coordinates.npy", "batches.npy",
                             kMissing + std::string(".npy"), kAbsent + std::string(".npy"), kManifest});
  return names;
}

Input map_converted(const Sources& sources) {
  std::error_code unknown;
  const bool is_folder = std::filesystem::exists(sources.graph / (kGraph + std::string(kSparseFiles[0])), unknown);
  // A path that is not there at all gets the usual message.
  if (sources.graph.empty() || !sources.features.empty() ||
      (!is_folder && std::filesystem::exists(sources.graph, unknown))) {
    refuse(
        "ranks read their rows from one converted folder; make it with smoothcut convert GRAPH [--features FILE] --out "
        "FOLDER, and name only that folder");
  }
  if (!sources.kinds.empty()) refuse("--kind would make every rank read all features; give it to smoothcut convert");
  return io::read_all(sources, nullptr, io::open_source, io::Checked::offsets).input;
}

bool io::is_converted(const ArrayStore& store) { return store.find(std::string(kGraph) + "_indptr").has_value(); }

io::Parts io::read_converted(const std::filesystem::path& folder, const ArrayStore& store, Role role,
                             Reading& reading) {
  reading.file().format = "converted folder";
  Manifest manifest = read_manifest(folder);
  Names& names = manifest.names;
  const Matrix adjacency =
      with_pattern(read_matrix(store, {kGraph, std::string(kGraph) + '_'}), manifest.graph_is_pattern);
  const IdList ids = node_ids(names, adjacency.rows(), reading.ids);
  Parts parts;
  if (role == Role::graph) {
    parts.graph = graph_of(adjacency);
    parts.graph->ids = ids;
    parts.graph->is_absent = !manifest.has_edges;
    if (ids.empty()) parts.graph->base = static_cast<int>(names.first_node);
  }
  const bool is_sparse = store.find("features_indptr").has_value();
  if (wants(role, Role::features, reading.sources) && (is_sparse || store.find("features"))) {
    const Matrix matrix =
        read_matrix(store, {"features", is_sparse ? std::optional<std::string>("features_") : std::nullopt});
    parts.features = {.matrix = with_pattern(matrix, manifest.features_are_pattern),
                      .ids = role == Role::graph ? IdList() : ids,
                      .names = std::move(names.features),
                      .description = {std::move(manifest.blocks), listed_in<int64_t>(store, kMissing),
                                      listed_in<int32_t>(store, kAbsent)},
                      .encoding = manifest.encoding,
                      .captions = std::move(names.captions)};
    validate(parts.features->description, matrix.rows(), matrix.cols());
    const std::vector<std::string>& named = parts.features->names;
    if (matrix.rows() != adjacency.rows() || (!named.empty() && std::ssize(named) != matrix.cols()))
      refuse("its features are not those of its graph");
    const Sources& sources = reading.sources;
    parts.features->layout = {
        read_settled<double>(store, "coordinates", sources.coordinates, "--coordinates", matrix.rows()),
        read_settled<int32_t>(store, "batches", sources.batch, "--batch", matrix.rows()), std::move(names.batches)};
    reading.read_layout = true;
  }
  if (wants(role, Role::labels, reading.sources) && store.find("labels")) {
    const Array<int32_t> labels = read_values<int32_t>(store.require("labels"));
    if (std::ssize(labels.values) != adjacency.rows()) refuse("its labels are not those of its graph");
    parts.labels = {.ids = ids, .names = std::move(names.classes)};
    const std::vector<std::string>& named = parts.labels->names;
    for (const int64_t label : labels.values) {
      if (!named.empty() && label >= std::ssize(named)) refuse("its labels are not those of its graph");
      parts.labels->classes.push_back(label < 0 ? kNoKey : reading.ids.add(label));
    }
  }
  return parts;
}

}  // namespace smoothcut
